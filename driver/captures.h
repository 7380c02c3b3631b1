// Whether a stream capture is under way.
#pragma once

#include <atomic>

#include "driver/driver.h"

namespace cudart_lite_impl {

namespace capture_detail {
inline std::atomic<size_t> count{0};
// Waits until no CaptureBar holds.
void add(CUstream stream, CUgraph into);
void remove(CUstream stream);
}  // namespace capture_detail

// If so, what has just been put on it does not run now.
inline bool is_captured(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return cu::StreamIsCapturing(stream, &status) == cudaSuccess && status != CU_STREAM_CAPTURE_STATUS_NONE;
}

// As far as this copy of the library has seen.
inline bool any_capture_is_open() { return capture_detail::count.load(std::memory_order_acquire) > 0; }

// `into` is the host's graph, or null if the capture makes one.
template <class Begin>
cudaError_t begin_counted_capture(CUstream stream, CUgraph into, Begin begin) {
  capture_detail::add(stream, into);
  const cudaError_t error = begin();
  if (error != cudaSuccess) capture_detail::remove(stream);
  return error;
}

// What the stream's capture was begun into, or null.
CUgraph graph_captured_into(CUstream stream);
// Takes the result of ending a capture, and returns it.
cudaError_t note_capture_ended(CUstream stream, cudaError_t error);
// For a stream that is about to be destroyed, which ends its capture.
inline void forget_capture_of(CUstream stream) {
  if (any_capture_is_open()) capture_detail::remove(stream);
}

// Spans calls that would spoil a capture, such as a wait for the context. While it holds, none begins through us.
// It does not hold if one is open in any context, since streams of other contexts may have joined it. Of the captures
// that bypass us, the driver shows only those on the current context's blocking streams.
class CaptureBar {
 public:
  CaptureBar();
  CaptureBar(const CaptureBar&) = delete;
  CaptureBar& operator=(const CaptureBar&) = delete;
  ~CaptureBar();

  bool holds() const { return holds_; }

 private:
  bool holds_ = false;
};

// Makes a call that would spoil any capture, unless there is one.
template <class Call>
bool succeeds_outside_captures(Call call) {
  const CaptureBar bar;
  return bar.holds() && call() == cudaSuccess;
}

}  // namespace cudart_lite_impl
