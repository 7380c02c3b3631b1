#include "frames/naps.h"

#include "base/pause.h"
#include "base/thread.h"
#include "driver/captures.h"
#include "driver/context.h"

namespace cudart_lite_impl {
namespace {

constexpr std::chrono::microseconds kNap{10};
// Beside a longer wait, the driver's waking matters less than what the naps cost the processor.
constexpr std::chrono::microseconds kLongestNapping{150};

bool context_blocks() {
  unsigned flags = 0;
  return cu::CtxGetFlags(&flags) == cudaSuccess && (flags & CU_CTX_SCHED_MASK) == CU_CTX_SCHED_BLOCKING_SYNC;
}

}  // namespace

void nap_before_blocking_wait(CUstream stream) {
  // A query would spoil a capture before the wait does, and so change the wait's error.
  if (!os::kHasShortSleeps || !context_blocks() || any_capture_is_open() || is_captured(stream)) return;
  const RelaxedCapture relaxed;
  [[maybe_unused]] const os::PunctualSleeps punctual;
  const auto deadline = std::chrono::steady_clock::now() + kLongestNapping;
  while (cu::StreamQuery.unordered(stream) == cudaErrorNotReady && std::chrono::steady_clock::now() < deadline)
    os::pause_briefly(kNap);
}

}  // namespace cudart_lite_impl
