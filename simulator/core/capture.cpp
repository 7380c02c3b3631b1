#include "simulator/core/capture.h"

// No function begins a capture, so no stream is ever in one.
namespace cudart_lite::sim {

bool is_capturing(Stream& /*stream*/) { return false; }
void capture_operation(Stream& /*stream*/, std::shared_ptr<Operation> /*operation*/) { fail(CUDA_ERROR_ILLEGAL_STATE); }

bool capture_event_record(Event& /*event*/, Stream& /*stream*/, unsigned flags) {
  require(flags == 0, CUDA_ERROR_ILLEGAL_STATE);
  return false;
}

bool capture_event_wait(Stream& /*stream*/, Event& /*event*/, unsigned flags) {
  require(flags == 0, CUDA_ERROR_ILLEGAL_STATE);
  return false;
}

void forbid_capture(Stream& /*stream*/) {}
void forbid_capture(Event& /*event*/) {}
void forbid_capture(Context& /*context*/) {}
void forbid_unsafe_call() {}
void abandon_capture(Stream& /*stream*/) {}

}  // namespace cudart_lite::sim
