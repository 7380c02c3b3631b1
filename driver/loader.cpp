#include "driver/loader.h"

#include <cstring>

#include "base/error_names.h"
#include "base/exit_gate.h"
#include "base/fork.h"
#include "base/log.h"
#include "base/os.h"
#include "base/settings.h"
#include "driver/driver.h"

namespace cudart_lite_impl {

std::atomic<void*> function_table[static_cast<size_t>(FunctionId::kCount)];

namespace {

constexpr int kOldestDriver = 12000;

struct FunctionRequest {
  uint16_t version;
  bool per_thread;
};

constexpr FunctionRequest kRequests[] = {
#define DRIVER_ENTRY(member, name, version, Type, per_thread, ordering) {version, per_thread},
#include "driver/functions.def"
};

// Back to back, since a pointer to each would add 10 KB of relocations to every program.
constexpr char kFunctionNames[] =
#define DRIVER_ENTRY(member, name, version, Type, per_thread, ordering) "cu" #name "\0"
#include "driver/functions.def"
    ;

const char* next_name(const char* name) { return name + strlen(name) + 1; }

const char* name_of(FunctionId id) {
  const char* name = kFunctionNames;
  for (size_t i = 0; i < static_cast<size_t>(id); ++i) name = next_name(name);
  return name;
}

using GetProcAddress = CUresult (*)(const char*, void**, int, cuuint64_t, void*);
std::atomic<GetProcAddress> get_proc_address{nullptr};  // set once a usable driver is found
std::atomic<void*> driver_library{nullptr};
std::atomic<int> found_version{0};

int major_of(int version) { return version / 1000; }
int minor_of(int version) { return version % 1000 / 10; }

cudaError_t open_driver(const std::string& chosen, void*& library) {
  const char* problem = "";
  library = os::open_library(chosen.empty() ? os::kDriverName : chosen.c_str(), problem);
  if (library != nullptr) return cudaSuccess;
  if (!chosen.empty()) {
    return fail(cudaErrorInsufficientDriver, "the driver that CUDART_LITE_DRIVER names cannot be opened (%s)", problem);
  }
  return fail(cudaErrorInsufficientDriver, "no NVIDIA driver is installed (%s)", problem);
}

cudaError_t check_version(PFN_cuDriverGetVersion_v2020 get_version) {
  const auto file = [&] { return os::file_containing(reinterpret_cast<void*>(get_version)); };
  int version = 0;
  const CUresult result = get_version(&version);
  if (result == CUDA_ERROR_STUB_LIBRARY) {
    return fail(cudaErrorStubLibrary,
                "%s is the toolkit's stub for linking, not a driver; take it off the library path", file().c_str());
  }
  if (result != CUDA_SUCCESS)
    return fail(cudaErrorInsufficientDriver, "%s gave no version (error %d)", file().c_str(), result);
  found_version = version;
  if (version < kOldestDriver) {
    return fail(cudaErrorInsufficientDriver, "%s is a CUDA %d.%d driver, and 12.0 or later is needed", file().c_str(),
                major_of(version), minor_of(version));
  }
  if (log_enabled(cudartLiteLogInfo)) {
    log(cudartLiteLogInfo, "found %s, a CUDA %d.%d driver", file().c_str(), major_of(version), minor_of(version));
  }
  return cudaSuccess;
}

NEVER_INLINE cudaError_t find_driver() {
  const std::string chosen = chosen_driver();
  const char* const path = chosen.empty() ? os::kDriverName : chosen.c_str();
  void* library = nullptr;
  TRY(open_driver(chosen, library));
  void* const get_version = os::find_export(library, "cuDriverGetVersion");
  if (get_version == nullptr) return fail(cudaErrorInsufficientDriver, "%s is not a CUDA driver", path);
  TRY(check_version(reinterpret_cast<PFN_cuDriverGetVersion_v2020>(get_version)));
  void* const look_up = os::find_export(library, "cuGetProcAddress_v2");
  if (look_up == nullptr) return fail(cudaErrorInsufficientDriver, "%s does not export cuGetProcAddress_v2", path);
  driver_library = library;
  get_proc_address = reinterpret_cast<GetProcAddress>(look_up);
  return cudaSuccess;
}

CUresult ask_for(const char* name, int version, bool per_thread, void*& address) {
  const auto flags = per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : CU_GET_PROC_ADDRESS_LEGACY_STREAM;
  const CUresult result = get_proc_address.load()(name, &address, version, flags, nullptr);
  if (result != CUDA_SUCCESS) address = nullptr;
  return result;
}

// Leaves the function's slot null if the driver lacks it.
CUresult look_up(FunctionId id, void*& address) {
  const FunctionRequest& request = kRequests[static_cast<size_t>(id)];
  address = nullptr;
  if (get_proc_address == nullptr || is_forked_child() || request.version > found_version) return CUDA_SUCCESS;
  const CUresult result = ask_for(name_of(id), request.version, request.per_thread, address);
  function_table[static_cast<size_t>(id)].store(address, std::memory_order_release);
  return result != CUDA_ERROR_NOT_FOUND ? result : CUDA_SUCCESS;
}

// With an empty table, every call in the child fails before it reaches the driver.
void enter_forked_child() {
  forked = true;
  open_frame_count = 0;
  for (std::atomic<void*>& slot : function_table) slot = nullptr;
}

// A host that only uses the driver archive ends as it would with -lcuda.
std::atomic<bool> runtime_has_started{false};

void close_gate_if_runtime_has_started() {
  if (runtime_has_started) close_exit_gate();
}

}  // namespace

cudaError_t ensure_driver_library() {
  return get_proc_address.load(std::memory_order_acquire) != nullptr ? cudaSuccess : find_driver();
}

cudaError_t initialise_driver() {
  TRY(ensure_driver_library());
  const cudaError_t error = cu::Init(0);
  if (error == cudaErrorNoDevice) {
    return fail(error, "the driver found no GPU%s", driver_hides_devices() ? " among CUDA_VISIBLE_DEVICES" : "");
  }
  if (error == cudaErrorInitializationError) {
    return fail(error, "the driver cannot start, as happens in a child of fork() once the parent has used CUDA");
  }
  TRY(error);
  runtime_has_started = true;
  note_driver_initialised();
  return cudaSuccess;
}

void note_driver_initialised() {
  static std::atomic<bool> watching{false};
  static constinit os::ExitWatch exit_watch;
  if (watching.exchange(true)) return;
  os::call_in_forked_children(enter_forked_child);
  os::call_at_exit(close_gate_if_runtime_has_started);
  exit_watch.arm();
  if (driver_start_hook != nullptr) driver_start_hook();
}

void* find_driver_export(const char* symbol) { return os::find_export(driver_library, symbol); }

void* find_driver_entry_point(const char* name, int version, bool per_thread) {
  void* address = nullptr;
  (void)ask_for(name, version, per_thread, address);
  return address;
}

const void* address_in_driver() { return reinterpret_cast<const void*>(get_proc_address.load()); }

std::string_view driver_function_names() { return {kFunctionNames, sizeof kFunctionNames}; }

int driver_version() { return found_version; }

bool driver_has(FunctionId id) {
  void* address = nullptr;
  return look_up(id, address) == CUDA_SUCCESS && address != nullptr;
}

cudaError_t find_driver_function(FunctionId id) {
  void* address = nullptr;
  if (const CUresult result = look_up(id, address); result != CUDA_SUCCESS) {
    return fail(static_cast<cudaError_t>(result), "the driver failed to look up %s (error %d)", name_of(id), result);
  }
  if (address != nullptr) return cudaSuccess;
  if (is_forked_child()) return fail_in_forked_child();
  if (get_proc_address == nullptr) return fail(cudaErrorInitializationError, "the driver is not loaded");
  const FunctionRequest& request = kRequests[static_cast<size_t>(id)];
  return fail(cudaErrorCallRequiresNewerDriver, "this needs a newer driver: CUDA %d.%d's lacks %s, from CUDA %d.%d",
              major_of(found_version), minor_of(found_version), name_of(id), major_of(request.version),
              minor_of(request.version));
}

// The two APIs number their errors alike.
cudaError_t fail_in_driver(FunctionId id, CUresult result) {
  const auto error = static_cast<cudaError_t>(result);
  if (error == cudaErrorNotReady) return error;
  return fail(error, "%s (error %d from %s)", error_message(error), result, name_of(id));
}

}  // namespace cudart_lite_impl
