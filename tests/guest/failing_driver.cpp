#include "tests/guest/failing_driver.h"

#include <atomic>
#include <string_view>
#include <utility>

#include "driver/driver.h"

namespace {

size_t calls_until_failure = 0;
std::atomic<size_t> calls_refused{0};

using namespace cudart_lite_impl;

template <FunctionId Id, class Signature>
struct Wrapped;

template <FunctionId Id, class... Parameters>
struct Wrapped<Id, CUresult (*)(Parameters...)> {
  static inline std::atomic<void*> original{nullptr};

  static CUresult call(Parameters... arguments) {
    if (calls_until_failure != 0 && --calls_until_failure == 0) return CUDA_ERROR_OUT_OF_MEMORY;
    const CUresult result = reinterpret_cast<CUresult (*)(Parameters...)>(original.load())(arguments...);
    if (result != CUDA_SUCCESS) ++calls_refused;
    return result;
  }

  static void* wrap(void* function) {
    original = function;
    return reinterpret_cast<void*>(call);
  }
};

struct Function {
  std::string_view name;
  int version;
  bool per_thread;
  void* (*wrap)(void* function);
};

constexpr Function kFunctions[] = {
#define DRIVER_ENTRY(member, name, version, Type, per_thread, ordering) \
  {"cu" #name, version, per_thread, Wrapped<FunctionId::member, Type>::wrap},
#include "driver/functions.def"
};

std::atomic<CUresult (*)(const char*, void**, int, cuuint64_t, void*)> real_look_up{nullptr};

CUresult look_up_and_wrap(const char* name, void** address, int version, cuuint64_t flags, void* status) {
  const CUresult result = real_look_up.load()(name, address, version, flags, status);
  const bool per_thread = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  for (const Function& function : kFunctions) {
    if (function.name != name || function.version != version || function.per_thread != per_thread) continue;
    if (result == CUDA_SUCCESS && *address != nullptr) *address = function.wrap(*address);
    break;
  }
  return result;
}

}  // namespace

// The linker's --wrap sends this program's calls of dlsym here.
extern "C" void* __real_dlsym(void* library, const char* name);
extern "C" void* __wrap_dlsym(void* library, const char* name) {
  void* const found = __real_dlsym(library, name);
  if (found == nullptr || std::string_view(name) != "cuGetProcAddress_v2") return found;
  real_look_up = reinterpret_cast<decltype(real_look_up.load())>(found);
  return reinterpret_cast<void*>(look_up_and_wrap);
}

void fail_driver_call(size_t nth) { calls_until_failure = nth; }

size_t calls_that_the_driver_refused() { return calls_refused; }

bool cancel_driver_failure() { return std::exchange(calls_until_failure, 0) != 0; }
