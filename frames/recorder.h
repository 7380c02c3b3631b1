// Records one stream's work, frame after frame, and submits it in segments.
#pragma once

#include <mutex>

#include "base/spin_lock.h"
#include "frames/graph_cache.h"
#include "frames/memory_routes.h"
#include "launch/frame_hooks.h"

namespace cudart_lite_impl {

// Who is submitting: the frame's own thread, or another that is about to observe its work.
enum class Submitter { kOwner, kOther };

// The frame's thread records; any thread may submit. The lock is held over driver calls, to keep the stream's order.
class Recorder {
 public:
  Recorder(CUstream stream, const ContextRef& context) : stream_(stream), context_(context) {}

  CUstream stream() const { return stream_; }
  const ContextRef& context() const { return context_; }
  // Where the latest launch was recorded.
  cudartLiteScene_t scene() const { return scene_.load(std::memory_order_relaxed); }

  void begin();
  Recorded record(const Launch& launch, const Resolved& kernel, cudartLiteScene_t scene);
  Recorded record(const RecordableMemory& operation, const void* source);

  // Before a driver call that is not recorded.
  cudaError_t submit(Submitter submitter);
  // The same for the owner, and also returns an error that it has not seen yet. `how` is the frame's dearest so far.
  cudaError_t flush(Submission& how);
  // Submits, and drops the cached graphs.
  void forget(Submitter submitter);

  // Checked mode has just waited for the stream. If it is busy at our next call, somebody has bypassed the frame.
  void watch_for_bypass();

 private:
  bool can_record();
  cudaError_t cut_if_full();
  cudaError_t submit_locked(Submitter submitter);
  cudaError_t send_segment(CUstream stream);
  void check_for_bypass();

  const CUstream stream_;
  const ContextRef context_;
  std::atomic<cudartLiteScene_t> scene_{nullptr};

  SpinLock lock_;
  Segment segment_;
  GraphCache cache_;
  size_t segment_limit_ = 0;
  uint32_t position_ = 0;
  Submission dearest_ = Submission::kNone;
  bool may_be_capturing_ = true;
  bool watching_ = false;
  bool bypassed_ = false;
  cudaError_t unseen_error_ = cudaSuccess;
};

}  // namespace cudart_lite_impl
