// Opens and closes the lanes of frames, and finds the one that records a stream. Thread-safe.
#pragma once

#include "frames/lane_table.h"

namespace cudart_lite_impl {

// Fails if a thread has a frame of its own open on the stream. It takes the stream from a frame over all streams, once
// that has submitted its work.
cudaError_t open_own_lane(CUstream stream, const ContextRef& context);
// Closes it even if that fails.
cudaError_t close_own_lane(Lane& lane, Submission& how);

// A frame over all streams of a context. Its lanes open as work comes. With no `thread`, it is automatic.
cudaError_t open_all_lanes(const ContextRef& context, const void* thread);
cudaError_t close_all_lanes(ContextId context, Submission& how);
// One thread at a time calls these two. Work that cannot be submitted keeps its frame open.
cudaError_t close_automatic_frame(ContextId context);
cudaError_t close_automatic_frames(bool only_dead);
// Its frame opens it again when work comes.
cudaError_t close_automatic_lane(Lane& lane);
// In these two, kNoContext stands for every context.
cudaError_t flush_all_lanes(ContextId context);
bool has_shared_frame(ContextId context);
// Of those that this thread has opened, the one in `preferred` if there is one. kNoContext if there is none.
ContextId context_of_own_shared_frame(ContextId preferred);

// The stream's lane in the context's frame over all streams, which it opens if need be, or null.
Lane* find_shared_lane(CUstream stream, ContextId context, SharedLane& held);
// The lane that records this thread's work on `stream` in its current context, or null. It lives as long as `held`, or
// until the same entry point asks for another.
inline Lane* recording_lane(CUstream stream, SharedLane& held) {
  stream = spelled_out(stream);
  const ContextId context = last_usable_context();
  for (Lane* lane = own_lanes; lane != nullptr; lane = lane->next_on_thread) {
    if (lane->stream() == stream && lane->context().id == context) return lane;
  }
  const bool is_shared = shared_frame_count.load(std::memory_order_relaxed) != 0 && !CallUnderWay::any_waits();
  return is_shared ? find_shared_lane(stream, context, held) : nullptr;
}

// Fails, once, if a lane has left the context's automatic frame with a loss. kNoContext stands for all.
cudaError_t take_loss_of_closed_lanes(ContextId context);

// One of the two is null.
void forget_lanes(CUstream stream, CUcontext context);

}  // namespace cudart_lite_impl
