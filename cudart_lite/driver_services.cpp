// What the runtime passes on from the driver: its entry points, export tables, log and profiler switch.
#include <algorithm>
#include <cstring>
#include <initializer_list>

#include "cudart_lite/driver_bridge.h"
#include "cudart_lite/object_entry.h"
#include "cudart_lite/same_layout.h"
#include "driver/known_values.h"
#include "driver/loader.h"

using namespace cudart_lite_impl;

static_assert(same_value(cudaEnableLegacyStream, CU_GET_PROC_ADDRESS_LEGACY_STREAM) &&
              same_value(cudaEnablePerThreadDefaultStream, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM));

namespace {

unsigned long long per_thread_search(unsigned long long flags) {
  return flags != cudaEnableDefault ? flags : unsigned{cudaEnablePerThreadDefaultStream};
}

// `status` is the result argument that CUDA 12 added, or nothing.
template <class... Status>
cudaError_t find_entry_point(const char* symbol, void** function, unsigned version, unsigned long long flags,
                             Status... status) {
  TRY(require(symbol, "symbol"));
  TRY(require(function, "funcPtr"));
  TRY(check_flags(flags, cudaEnableLegacyStream | cudaEnablePerThreadDefaultStream));
  TRY(cu::GetProcAddress(symbol, function, static_cast<int>(version), flags, status...));
  replace_entry_point({symbol, static_cast<int>(version), function});
  return cudaSuccess;
}

#if CUDART_VERSION >= 12000
static_assert(same_value(cudaDriverEntryPointVersionNotSufficent, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT));

struct SignatureChange {
  char function[48];
  int version;
};

constexpr std::initializer_list<SignatureChange> kSignatureChanges = {
#include "changed_signatures.inc"
};

// The toolkit's version of the function, if the driver has only one with other parameters, and otherwise 0.
int signature_beyond_driver(const char* symbol) {
  for (const SignatureChange& change : kSignatureChanges) {
    if (change.version > driver_version() && strcmp(change.function, symbol) == 0) return change.version;
  }
  return 0;
}

// The driver refuses a version above its own, so an older one is asked for its own.
cudaError_t find_current_entry_point(const char* symbol, void** function, unsigned long long flags,
                                     cudaDriverEntryPointQueryResult* status) {
  const int version = std::min(CUDART_VERSION, driver_version());
  TRY(find_entry_point(symbol, function, version, flags, as_driver<CUdriverProcAddressQueryResult>(status)));
  const int needed = signature_beyond_driver(symbol);
  if (needed == 0 || *function == nullptr) return cudaSuccess;
  *function = nullptr;
  if (status != nullptr) *status = cudaDriverEntryPointVersionNotSufficent;
  return fail(cudaErrorCallRequiresNewerDriver,
              "%s changed its parameters in CUDA %d.%d, and this CUDA %d.%d driver has only the older form; "
              "cudaGetDriverEntryPointByVersion gives that",
              symbol, needed / 1000, needed % 1000 / 10, version / 1000, version % 1000 / 10);
}
#endif

}  // namespace

extern "C" {

#if CUDART_VERSION >= 12000
cudaError_t cudaGetDriverEntryPoint(const char* symbol, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return entry_without_context([&] { return find_current_entry_point(symbol, function, flags, status); });
}
cudaError_t cudaGetDriverEntryPoint_ptsz(const char* symbol, void** function, unsigned long long flags,
                                         cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPoint(symbol, function, per_thread_search(flags), status);
}
#else
cudaError_t cudaGetDriverEntryPoint(const char* symbol, void** function, unsigned long long flags) {
  return entry_without_context([&] { return find_entry_point(symbol, function, CUDART_VERSION, flags); });
}
cudaError_t cudaGetDriverEntryPoint_ptsz(const char* symbol, void** function, unsigned long long flags) {
  return cudaGetDriverEntryPoint(symbol, function, per_thread_search(flags));
}
#endif

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** function, unsigned version,
                                             unsigned long long flags, cudaDriverEntryPointQueryResult* status) {
  return entry_without_context([&] {
    return find_entry_point(symbol, function, version, flags, as_driver<CUdriverProcAddressQueryResult>(status));
  });
}
cudaError_t cudaGetDriverEntryPointByVersion_ptsz(const char* symbol, void** function, unsigned version,
                                                  unsigned long long flags, cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(symbol, function, version, per_thread_search(flags), status);
}
#endif

cudaError_t cudaGetExportTable(const void** table, const cudaUUID_t* id) {
  return entry_without_context([&] {
    TRY(cu::GetExportTable(table, id));
    note_driver_functions_taken("one of NVIDIA's libraries, which has called cudaGetExportTable");
    return cudaSuccess;
  });
}

cudaError_t cudaProfilerStart() {
  return entry([] { return cu::ProfilerStart(); });
}

cudaError_t cudaProfilerStop() {
  return entry_without_context([] {
    CUcontext context = nullptr;
    TRY(cu::CtxGetCurrent(&context));
    return context != nullptr ? cu::ProfilerStop() : cudaSuccess;
  });
}

#if CUDART_VERSION < 12000
cudaError_t cudaProfilerInitialize(const char*, const char*, cudaOutputMode_t) {
  return entry_without_driver(
      [] { return fail(cudaErrorNotSupported, "drivers of CUDA 12 and later have no command-line profiler"); });
}
#endif

#if CUDART_VERSION >= 13000
static_assert(same_value(cudaLogLevelWarning, CU_LOG_LEVEL_WARNING));

cudaError_t cudaLogsRegisterCallback(cudaLogsCallback_t callback, void* user_data, cudaLogsCallbackHandle* handle) {
  return entry([&] { return cu::LogsRegisterCallback(reinterpret_cast<CUlogsCallback>(callback), user_data, handle); });
}

cudaError_t cudaLogsUnregisterCallback(cudaLogsCallbackHandle handle) {
  return entry_on_object([&] { return cu::LogsUnregisterCallback(handle); });
}

cudaError_t cudaLogsCurrent(cudaLogIterator* position, unsigned flags) {
  return entry_on_object([&] { return cu::LogsCurrent(position, flags); });
}

cudaError_t cudaLogsDumpToFile(cudaLogIterator* position, const char* path, unsigned flags) {
  return entry_on_object([&] { return cu::LogsDumpToFile(position, path, flags); });
}

cudaError_t cudaLogsDumpToMemory(cudaLogIterator* position, char* buffer, size_t* size, unsigned flags) {
  return entry_on_object([&] { return cu::LogsDumpToMemory(position, buffer, size, flags); });
}
#endif

}  // extern "C"
