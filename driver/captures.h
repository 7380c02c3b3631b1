// Whether a stream capture is under way.
#pragma once

#include <atomic>
#include <mutex>

#include "driver/driver.h"

namespace cudart_lite_impl {

namespace capture_detail {
inline std::atomic<int> count{0};
inline constinit std::mutex beginning;
}  // namespace capture_detail

// If so, what has just been put on it does not run now.
inline bool is_captured(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return cu::StreamIsCapturing(stream, &status) == cudaSuccess && status != CU_STREAM_CAPTURE_STATUS_NONE;
}

// As far as this copy of the library has seen.
inline bool any_capture_is_open() { return capture_detail::count.load(std::memory_order_acquire) > 0; }

template <class Begin>
cudaError_t begin_counted_capture(Begin begin) {
  std::unique_lock lock(capture_detail::beginning);
  ++capture_detail::count;
  lock.unlock();
  const cudaError_t error = begin();
  if (error != cudaSuccess) --capture_detail::count;
  return error;
}

// Takes the result of ending a capture, and returns it. The driver API may have begun it, so the count stops at 0.
inline cudaError_t note_capture_ended(cudaError_t error) {
  const std::lock_guard lock(capture_detail::beginning);
  const bool ended =
      error == cudaSuccess || error == cudaErrorStreamCaptureInvalidated || error == cudaErrorStreamCaptureUnjoined;
  if (ended && any_capture_is_open()) --capture_detail::count;
  return error;
}

// Makes a call that would spoil any capture, unless there is one. None begins meanwhile.
template <class Call>
bool succeeds_outside_captures(Call call) {
  const std::lock_guard lock(capture_detail::beginning);
  return !any_capture_is_open() && call() == cudaSuccess;
}

}  // namespace cudart_lite_impl
