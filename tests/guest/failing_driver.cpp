#include "tests/guest/failing_driver.h"

#include <utility>

#include "driver/driver.h"

namespace {

size_t calls_until_failure = 0;

template <cudart_lite::FunctionId Id, class Signature>
struct Wrapped;

template <cudart_lite::FunctionId Id, class... Parameters>
struct Wrapped<Id, CUresult (*)(Parameters...)> {
  static inline void* original = nullptr;

  static CUresult call(Parameters... arguments) {
    if (calls_until_failure != 0 && --calls_until_failure == 0) return CUDA_ERROR_OUT_OF_MEMORY;
    return reinterpret_cast<CUresult (*)(Parameters...)>(original)(arguments...);
  }

  static void install() {
    std::atomic<void*>& slot = cudart_lite::function_table[static_cast<size_t>(Id)];
    if (original == nullptr && slot != nullptr) original = slot.exchange(reinterpret_cast<void*>(call));
  }
};

}  // namespace

void fail_driver_call(size_t nth) {
  using namespace cudart_lite;
#define DRIVER_ENTRY(member, name, version, Type, per_thread, ordering) Wrapped<FunctionId::member, Type>::install();
#include "driver/functions.def"
  calls_until_failure = nth;
}

bool cancel_driver_failure() { return std::exchange(calls_until_failure, 0) != 0; }
