#include "frames/open_frames.h"

#include "base/exit_gate.h"
#include "base/fork.h"
#include "base/log.h"
#include "base/os.h"
#include "base/settings.h"
#include "frames/automatic.h"
#include "frames/foreign_calls.h"
#include "frames/lanes.h"
#include "frames/offers.h"
#include "frames/other_libraries.h"
#include "frames/tracing.h"
#include "frames/transfer_kernels.h"

namespace cudart_lite_impl {
namespace {

// Even where they stay off, a program that wants them may flush them.
std::atomic<bool> automatic_frames_are_wanted{false};

// A default stream can have a frame in each context, and then the current context's is meant.
cudaError_t find_own_lane(CUstream stream, Lane*& found) {
  found = nullptr;
  for (Lane* lane = own_lanes; lane != nullptr; lane = lane->next_on_thread) {
    if (lane->stream() == spelled_out(stream) && (found == nullptr || lane->context().id == current_context_id()))
      found = lane;
  }
  return found != nullptr ? cudaSuccess : fail(cudaErrorIllegalState, "this thread has no frame open on the stream");
}

cudaError_t find_own_shared_frame(ContextId& context) {
  context = context_of_own_shared_frame(current_context_id());
  return context != kNoContext ? cudaSuccess
                               : fail(cudaErrorIllegalState, "this thread has no frame open over all streams");
}

bool has_own_frame() { return own_lanes != nullptr || context_of_own_shared_frame(kNoContext) != kNoContext; }

constinit thread_local os::ThreadExitHook end_frames_at_exit{[] {
  const ActiveCall call;  // cannot throw: this hook runs before the one that the thread's first call registered
  while (!is_forked_child() && call.may_go_on() == cudaSuccess && has_own_frame()) {
    log_if_failed(end_frame(own_lanes != nullptr ? own_lanes->stream() : cudartLiteAllStreams),
                  "ending a thread's frame");
  }
}};

cudaError_t find_context(CUstream stream, ContextRef& context) {
  if (stream == cudartLiteAllStreams || is_default_stream(stream)) return current_context(context);
  TRY(cu::StreamGetCtx(stream, &context.handle));
  return cu::CtxGetId(context.handle, &context.id);
}

// Only between steps, and not during a capture that the host began behind our back.
void load_kernels_for(CUstream stream, const ContextRef& context) {
  if (transfer_kernels_in(context.id) || has_own_frame()) return;
  ScopedContext scope;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (scope.enter(context.handle) != cudaSuccess) return;
  const cudaError_t error = cu::StreamIsCapturing(stream != cudartLiteAllStreams ? stream : CU_STREAM_LEGACY, &status);
  if (error == cudaSuccess && status == CU_STREAM_CAPTURE_STATUS_NONE)
    load_transfer_kernels_if_idle(context, std::chrono::milliseconds(20));
}

cudaError_t close_frame(CUstream stream, std::optional<Submission>& how) {
  if (stream == cudartLiteAllStreams) {
    ContextId context = kNoContext;
    TRY(find_own_shared_frame(context));
    const cudaError_t error = close_all_lanes(context, how.emplace());
    trace_frame_end(stream, context);
    return error;
  }
  Lane* lane = nullptr;
  TRY(find_own_lane(stream, lane));
  const ContextId context = lane->context().id;
  const cudaError_t error = close_own_lane(*lane, how.emplace());
  trace_frame_end(spelled_out(stream), context);
  return error;
}

void install_frame_hooks() {
  if (frame_hooks != nullptr) return;
  arrange_report_at_exit();
  start_trace_from_environment();
  frame_submit_hook = submit_before_unrecorded_call;
  frame_hooks = &kFrameHooks;
}

std::atomic<bool> program_has_chosen{false};

}  // namespace

cudaError_t begin_frame(CUstream stream) {
  stream = spelled_out(stream);
  ContextRef context;
  TRY(find_context(stream, context));
  install_frame_hooks();
  warn_of_other_libraries();
  thread_has_flushed = false;
  if (current_scene_is_checked()) start_seeing_foreign_calls();
  load_kernels_for(stream, context);
  os::call_at_thread_exit(end_frames_at_exit);
  TRY(stream == cudartLiteAllStreams ? open_explicit_frame(context) : open_own_lane(stream, context));
  trace_frame_begin(stream, context.id);
  return cudaSuccess;
}

cudaError_t flush_frame(CUstream stream) {
  thread_has_flushed = true;
  if (stream == cudartLiteAllStreams) {
    ContextId context = current_context_id();
    const bool has_only_automatic = automatic_frames_are_wanted && context_of_own_shared_frame(context) == kNoContext;
    if (!has_shared_frame(context) && !has_only_automatic) TRY(find_own_shared_frame(context));
    return flush_all_lanes(context);
  }
  Lane* lane = nullptr;
  TRY(find_own_lane(stream, lane));
  return lane->flush();
}

cudaError_t end_frame(CUstream stream) {
  std::optional<Submission> how;
  const cudaError_t error = close_frame(stream, how);
  if (how) count_frame(*how);
  return error;
}

cudaError_t set_automatic_frames(bool on) {
  program_has_chosen = true;
  automatic_frames_are_wanted = on;
  if (!on) return turn_automatic_frames_off();
  install_frame_hooks();
  prepare_to_trace_automatic_frames();
  return turn_automatic_frames_on();
}

void apply_frames_setting() {
  if (frames_setting() == FramesSetting::kAutomatic && !program_has_chosen)
    log_if_failed(set_automatic_frames(true), "turning automatic frames on");
}

}  // namespace cudart_lite_impl
