// Shows frames to the profiler and to NVTX tools, as they run. Thread-safe; a failure costs only what it would show.
#pragma once

#include <chrono>

#include "frames/patched_graph.h"
#include "launch/profiler.h"

namespace cudart_lite_impl {

// On the thread that owns the frame, with no lock held. `stream` may be cudartLiteAllStreams.
void trace_frame_begin(CUstream stream, ContextId context);
void trace_frame_end(CUstream stream, ContextId context);

// Call it with no lock held before the first automatic frame. It loads the NVTX tool, which the next class cannot.
void prepare_to_trace_automatic_frames();

// One lane's, under its lock. An automatic frame begins with a recording, and any thread may end it.
class AutomaticFrameTrace {
 public:
  bool has_begun() const { return has_begun_; }
  void begin(CUstream stream, ContextId context);
  // Does nothing if none has begun.
  void end(CUstream stream, ContextId context);

 private:
  bool has_begun_ = false;
};

// The rest is for while is_profiling().

// Something that a call has done to a frame. The strings are static, and need no escaping in JSON.
struct FrameMark {
  const char* call;
  const char* cause;
  uint64_t thread;
  std::chrono::steady_clock::time_point time;
};
// For the call that this thread is in.
FrameMark mark_here(const char* cause);
void trace_mark(const char* name, const FrameMark& mark);

// Never 0.
uint64_t next_piece_number();
// Each does what the call without "traced" does, for all or a part of a piece. `how` says what sort of graph it is.
cudaError_t launch_traced(const PatchedGraph& graph, const Run& run, CUstream stream, uint64_t piece, const char* how);
cudaError_t call_plainly_traced(const Run& run, size_t& next, size_t end, CUstream stream, uint64_t piece);

}  // namespace cudart_lite_impl
