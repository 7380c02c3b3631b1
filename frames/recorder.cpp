#include "frames/recorder.h"

#include <algorithm>
#include <utility>

#include "base/error_names.h"
#include "base/settings.h"

namespace cudart_lite_impl {
namespace {

// A short first segment gets the GPU started while the rest is recorded and patched. Later ones grow, because each
// costs a graph launch, up to a size that keeps time and memory linear.
constexpr size_t kFirstSegment = 48;
constexpr size_t kGrowth = 4;  // the GPU takes five times as long over a small kernel as we take to patch it
constexpr size_t kLargestSegment = 512;

}  // namespace

void Recorder::begin() {
  const std::lock_guard guard(lock_);
  cache_.start_frame();
  segment_limit_ = kFirstSegment;
  position_ = 0;
  dearest_ = Submission::kNone;
  may_be_capturing_ = true;
}

// A stream under capture must be given the calls themselves.
bool Recorder::can_record() {
  if (!may_be_capturing_) [[likely]]
    return true;
  if (watching_ || launches_may_block()) return false;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  may_be_capturing_ =
      cu::StreamIsCapturing.unordered(stream_, &status) != cudaSuccess || status != CU_STREAM_CAPTURE_STATUS_NONE;
  return !may_be_capturing_;
}

cudaError_t Recorder::cut_if_full() {
  if (segment_.operations().size() < segment_limit_) [[likely]]
    return cudaSuccess;
  segment_limit_ = std::min(kGrowth * segment_limit_, kLargestSegment);
  return submit_locked(Submitter::kOwner);
}

Recorded Recorder::record(const Launch& launch, const Resolved& kernel, cudartLiteScene_t scene) {
  const std::lock_guard guard(lock_);
  if (!can_record()) return std::nullopt;
  scene_.store(scene, std::memory_order_relaxed);
  segment_.add_launch(launch, kernel);
  return cut_if_full();
}

Recorded Recorder::record(const RecordableMemory& operation, const void* source) {
  const std::lock_guard guard(lock_);
  if (!can_record()) return std::nullopt;
  if (operation.kind == OperationKind::kUpload) {
    if (segment_.uploads().size() + operation.memory.bytes > kMaxUploadBytes) TRY(submit_locked(Submitter::kOwner));
    segment_.add_upload(operation.memory, source);
  } else {
    segment_.add_memory(operation.kind, operation.memory);
  }
  return cut_if_full();
}

cudaError_t Recorder::send_segment(CUstream stream) {
  ContextId current = 0;
  ScopedContext scope;
  if (cu::CtxGetId(nullptr, &current) != cudaSuccess || current != context_.id) {
    if (!context_.is_alive()) return cudaErrorContextIsDestroyed;
    TRY(scope.enter(context_.handle));
  }
  const Submission how = cache_.launch(segment_, position_++, context_, stream);
  dearest_ = std::max(dearest_, how);
  return how == Submission::kPlain ? segment_.submit_plainly(stream) : cudaSuccess;
}

cudaError_t Recorder::submit_locked(Submitter submitter) {
  if (segment_.operations().empty()) return cudaSuccess;
  // No thread can name another's own stream, but the legacy stream is ordered with it both ways.
  const bool out_of_reach = submitter == Submitter::kOther && stream_ == CU_STREAM_PER_THREAD;
  const cudaError_t error = send_segment(out_of_reach ? CU_STREAM_LEGACY : stream_);
  segment_.clear();
  if (error == cudaSuccess) return error;
  return fail(error, "work that a frame had recorded could not be submitted: %s", error_message(error));
}

cudaError_t Recorder::submit(Submitter submitter) {
  const std::lock_guard guard(lock_);
  if (std::exchange(watching_, false) && submitter == Submitter::kOwner) check_for_bypass();
  may_be_capturing_ = true;
  const cudaError_t error = submit_locked(submitter);
  // If the context is lost the driver says so itself, and the call may be the very one that cleans up.
  const bool lets_call_go_on = is_beyond_cleanup(error);
  if (unseen_error_ == cudaSuccess && (lets_call_go_on || submitter == Submitter::kOther)) unseen_error_ = error;
  return lets_call_go_on ? cudaSuccess : error;
}

cudaError_t Recorder::flush(Submission& how) {
  const cudaError_t error = submit(Submitter::kOwner);
  const std::lock_guard guard(lock_);
  how = dearest_;
  const cudaError_t unseen = std::exchange(unseen_error_, cudaSuccess);
  const bool bypassed = std::exchange(bypassed_, false);
  TRY(error);
  if (unseen != cudaSuccess)
    return fail(unseen, "work that the frame had recorded could not be submitted: %s", error_message(unseen));
  if (!bypassed) return cudaSuccess;
  return fail(
      cudaErrorIllegalState,
      "checked mode found work on the stream that did not go through cudart_lite; outside checked mode it would "
      "overtake the frame, so call cudartLiteFrameFlush before it");
}

void Recorder::forget(Submitter submitter) {
  const cudaError_t error = submit(submitter);
  const std::lock_guard guard(lock_);
  if (unseen_error_ == cudaSuccess) unseen_error_ = error;
  cache_.clear();
}

void Recorder::watch_for_bypass() {
  const std::lock_guard guard(lock_);
  // The legacy stream is busy whenever a blocking stream is.
  watching_ = may_be_capturing_ && stream_ != CU_STREAM_LEGACY;
}

void Recorder::check_for_bypass() {
  const RelaxedCapture relaxed;
  bypassed_ |= context_.is_alive() && cu::StreamQuery.unordered(stream_) == cudaErrorNotReady;
}

}  // namespace cudart_lite_impl
