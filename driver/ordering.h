// Lets every driver call submit the recorded work that it could observe, without this layer knowing about frames.
#pragma once

#include <atomic>
#include <type_traits>

#include "driver/types.h"

namespace cudart_lite_impl {

// See functions.def.
enum class Ordering { kOrdered, kLocal, kPassive };

// Which of other threads' frames a call could observe. The caller's own frames are always submitted.
struct CallOrder {
  enum class Reach { kNone, kStream, kAll };
  Reach reach;
  CUstream stream = nullptr;
};

// A call with one stream parameter orders against that stream. Any other may order against everything.
template <class... Parameters>
CallOrder order_of_call(Ordering ordering, Parameters... arguments) {
  if (ordering == Ordering::kLocal) return {CallOrder::Reach::kNone};
  if ((std::is_same_v<Parameters, CUstream> + ... + 0) != 1) return {CallOrder::Reach::kAll};
  CallOrder order{CallOrder::Reach::kStream};
  [[maybe_unused]] const auto note = [&order]<class T>([[maybe_unused]] T argument) {
    if constexpr (std::is_same_v<T, CUstream>) order.stream = argument;
  };
  (note(arguments), ...);
  return order;
}

// Frames set the hook before they first raise the count. A program without frames links none of their code.
inline std::atomic<int> open_frame_count{0};
inline std::atomic<cudaError_t (*)(CallOrder)> frame_submit_hook{nullptr};

inline bool any_frame_is_open() { return open_frame_count.load(std::memory_order_acquire) != 0; }
inline cudaError_t submit_frames_before(CallOrder order) { return frame_submit_hook.load()(order); }

}  // namespace cudart_lite_impl
