// The one path into the driver. cu::MemAlloc(...) calls cuMemAlloc and returns the runtime's error code, with its
// sentence noted. Callers first make sure of the driver with ensure_driver() or ensure_context().
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/error.h"
#include "driver/ordering.h"
#include "driver/types.h"

namespace cudart_lite_impl {

enum class FunctionId : uint16_t {
#define DRIVER_ENTRY(member, name, version, Type, per_thread, ordering) member,
#include "driver/functions.def"
  kCount
};

// A function is looked up at its first call: finding them all would take as long as loading a small image.
// Threads that race store the same value.
extern std::atomic<void*> function_table[static_cast<size_t>(FunctionId::kCount)];

// Both fill the function's slot, unless the driver lacks it.
COLD cudaError_t find_driver_function(FunctionId id);
bool driver_has(FunctionId id);

COLD cudaError_t fail_in_driver(FunctionId id, CUresult result);

template <FunctionId Id, Ordering Order, class Signature>
struct DriverFunction;

template <FunctionId Id, Ordering Order, class... Parameters>
struct DriverFunction<Id, Order, CUresult (*)(Parameters...)> {
  using Function = CUresult (*)(Parameters...);

  cudaError_t operator()(Parameters... arguments) const {
    if constexpr (is_counted(Order)) {
      const ChangeCount::Change change(count_of(Order));
      return ordered(arguments...);
    } else {
      return ordered(arguments...);
    }
  }

  // Leaves cached graphs alone. Only for callers that know which of them the call outdates.
  cudaError_t ordered(Parameters... arguments) const {
    if constexpr (Order == Ordering::kPassive) {
      return unordered(arguments...);
    } else {
      // A wait is counted even with no frame open, since one may begin before it ends.
      return may_wait(Order) || any_frame_is_open() ? after_frames(arguments...) : unordered(arguments...);
    }
  }

  // Leaves open frames alone too. Only for callers that submit those frames, or know that none is affected.
  cudaError_t unordered(Parameters... arguments) const {
    if (address() == nullptr) [[unlikely]]
      TRY(find_driver_function(Id));
    const CUresult result = if_found()(arguments...);
    return result == CUDA_SUCCESS ? cudaSuccess : fail_in_driver(Id, result);
  }

  // For the warm launch: the driver's own function, or null until a call has looked it up.
  Function if_found() const { return reinterpret_cast<Function>(address()); }

  bool available() const { return address() != nullptr || driver_has(Id); }

 private:
  cudaError_t after_frames(Parameters... arguments) const {
    return call_after_frames(Order, order_of_call(Order, arguments...), [&] { return unordered(arguments...); });
  }

  static void* address() { return function_table[static_cast<size_t>(Id)].load(std::memory_order_acquire); }
};

namespace cu {
#define DRIVER_ENTRY(member, name, version, Type, per_thread, ordering) \
  inline constexpr DriverFunction<FunctionId::member, Ordering::ordering, Type> member{};
#include "driver/functions.def"
}  // namespace cu

inline CUdeviceptr to_device_pointer(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }
inline void* to_pointer(CUdeviceptr pointer) { return reinterpret_cast<void*>(pointer); }

inline bool is_default_stream(cudaStream_t stream) {
  return stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

}  // namespace cudart_lite_impl
