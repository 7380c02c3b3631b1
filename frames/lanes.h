// The streams that frames are recording, and which of them a driver call has to submit first. Thread-safe.
#pragma once

#include <memory>

#include "frames/recorder.h"

namespace cudart_lite_impl {

// One stream in one frame. It keeps its graphs between frames.
struct Lane : Recorder {
  using Recorder::Recorder;

  std::atomic<bool> is_shared{false};    // part of a frame over all streams
  std::atomic<bool> meets_legacy{true};  // it and the legacy stream wait for each other
  Lane* next_on_thread = nullptr;        // if it is not shared
};
using SharedLane = std::shared_ptr<Lane>;

inline CUstream spelled_out(CUstream stream) { return stream != nullptr ? stream : CU_STREAM_LEGACY; }

// The lanes of this thread's own frames, the latest first.
inline constinit thread_local Lane* own_lanes = nullptr;

// Fails if a thread has a frame of its own open on the stream. It takes the stream from a frame over all streams, once
// that has submitted its work.
cudaError_t open_own_lane(CUstream stream, const ContextRef& context);
// Closes it even if that fails.
cudaError_t close_own_lane(Lane& lane, Submission& how);

// A frame over all streams of a context. Its lanes open as work comes.
cudaError_t open_all_lanes(const ContextRef& context);
cudaError_t close_all_lanes(ContextId context, Submission& how);
// In these two, kNoContext stands for every context.
cudaError_t flush_all_lanes(ContextId context);
bool has_shared_frame(ContextId context);
// Of those that this thread has opened, the one in `preferred` if there is one. kNoContext if there is none.
ContextId context_of_own_shared_frame(ContextId preferred);

// The lane that records this thread's work on `stream` in its current context, or null. `held` keeps it alive.
Lane* recording_lane(CUstream stream, SharedLane& held);
// Work on the legacy stream is ordered with that on others, so recording into one side submits the other.
cudaError_t submit_other_lanes_before(const Lane& lane);
inline cudaError_t submit_lanes_ordered_with(const Lane& lane) {
  const bool is_alone = open_frame_count.load(std::memory_order_relaxed) == 1 && !lane.is_shared;
  return is_alone ? cudaSuccess : submit_other_lanes_before(lane);
}

cudaError_t submit_lanes_before(const CallOrder& order);
// Before the event is destroyed.
cudaError_t submit_rounds_naming(CUevent event);
// One of the two is null.
void forget_lanes(CUstream stream, CUcontext context);

}  // namespace cudart_lite_impl
