#include "tests/guest/failing_driver.h"

#include <utility>

#include "driver/driver.h"

namespace {

size_t calls_until_failure = 0;
size_t calls_refused = 0;

template <cudart_lite_impl::FunctionId Id, class Signature>
struct Wrapped;

template <cudart_lite_impl::FunctionId Id, class... Parameters>
struct Wrapped<Id, CUresult (*)(Parameters...)> {
  static inline void* original = nullptr;

  static CUresult call(Parameters... arguments) {
    if (calls_until_failure != 0 && --calls_until_failure == 0) return CUDA_ERROR_OUT_OF_MEMORY;
    const CUresult result = reinterpret_cast<CUresult (*)(Parameters...)>(original)(arguments...);
    calls_refused += result != CUDA_SUCCESS ? 1 : 0;
    return result;
  }

  static void install() {
    std::atomic<void*>& slot = cudart_lite_impl::function_table[static_cast<size_t>(Id)];
    if (original == nullptr && slot != nullptr) original = slot.exchange(reinterpret_cast<void*>(call));
  }
};

void wrap_driver() {
  using namespace cudart_lite_impl;
#define DRIVER_ENTRY(member, name, version, Type, per_thread, ordering) Wrapped<FunctionId::member, Type>::install();
#include "driver/functions.def"
}

}  // namespace

void fail_driver_call(size_t nth) {
  wrap_driver();
  calls_until_failure = nth;
}

size_t calls_that_the_driver_refused() {
  wrap_driver();
  return calls_refused;
}

bool cancel_driver_failure() { return std::exchange(calls_until_failure, 0) != 0; }
