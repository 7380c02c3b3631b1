// Records one stream's work, frame after frame, and submits it in pieces.
#pragma once

#include <memory>
#include <mutex>

#include "base/spin_lock.h"
#include "frames/bypass.h"
#include "frames/launch_commands.h"
#include "frames/memory_routes.h"
#include "frames/pace.h"
#include "frames/read_streak.h"
#include "frames/sender.h"
#include "frames/shared_frame.h"
#include "frames/staging.h"
#include "frames/stand_in.h"
#include "frames/tracing.h"
#include "launch/frame_hooks.h"

namespace cudart_lite_impl {

// Stands for the calling thread.
const void* this_thread();

// One way in which a flush fails. The other is fail_for_bypass().
COLD cudaError_t fail_to_submit(cudaError_t error);

// Thread-safe. The lock is held over driver calls, to keep the stream's order.
// Work that cannot be submitted is kept, and every call that needs it submitted tries again. It is lost only with its
// context or at close(), and flush() and close() then say so.
class Recorder {
 public:
  // A per-thread stream is the calling thread's.
  Recorder(CUstream stream, const ContextRef& context);

  CUstream stream() const { return stream_; }
  const ContextRef& context() const { return context_; }
  // Whether this thread's `stream` is the same one.
  bool is_for(CUstream stream) const {
    return stream == stream_ && (stream != CU_STREAM_PER_THREAD || thread_ == this_thread());
  }
  bool is_open() const { return is_open_.load(std::memory_order_acquire); }
  bool is_automatic() const { return is_automatic_.load(std::memory_order_relaxed); }
  // Some thread is recording or submitting.
  bool is_busy() const { return lock_.is_taken(); }
  // Waits for such a thread.
  bool is_surely_empty();
  // Also after an event call, which the held rounds may have, and after a checked launch.
  bool has_work() const { return has_work_.load(std::memory_order_acquire) || bypass_.holder() != nullptr; }
  // Only a hint: all its work is with the held rounds.
  bool has_only_rounds() const { return has_only_rounds_.load(std::memory_order_relaxed); }
  // A call that is ordered with its stream must submit it.
  bool must_hear_of_calls() const { return has_work() || streak_.is_on(); }
  bool has_transfer_kernels() const { return has_transfer_kernels_.load(std::memory_order_relaxed); }
  // Programs count on a call without "Async" in its name going ahead of later work on every stream.
  // Like has_work(), these acquire: a caller that finds nothing takes no lock, and must still follow the submission.
  bool holds_blocking_call() const { return holds_blocking_call_.load(std::memory_order_acquire); }
  static bool any_holds_blocking_call() { return holders_of_blocking_calls_.load(std::memory_order_acquire) != 0; }
  // Changes whenever work is lost.
  uint32_t losses() const { return losses_; }

  // `frame` is null for a frame on one stream. It `has_company` if another thread has one of those open.
  void open(std::shared_ptr<SharedFrame> frame, bool has_company);
  void take_transfer_kernels();
  Recorded record(const EventWork& work, bool meets_legacy);
  // The context is current in these. Those that record return whether they have.
  bool record(const LaunchCommand& launch);
  Routing find_route(const MemoryWork& work);
  bool record(Transfer transfer, const MemoryWork& work);
  bool record_free(CUdeviceptr pointer, size_t bytes);
  bool may_allocate_ahead();
  // Call it before an automatic lane records a launch or a transfer. If true, the driver is to have that at once.
  bool leaves_lone_call() { return lone_calls_.take_call() && !has_work(); }
  // For a pause after such a call, which the hold timer does not see.
  void end_step_if_empty();
  // Keeps pinned memory that recorded work may still use.
  void keep(StagingLease& lease);

  // See read_streak.h. Call begin_read() once a read-back is recorded, and end_read() after its wait.
  bool is_in_streak() const { return streak_.is_on(); }
  bool record_post(const Transfer& transfer);
  // Returns whether the streak is unbroken. If not, it may start one.
  bool begin_read();
  // Returns the same.
  bool end_read(bool has_waited_in_driver);
  void break_streak();

  // Before a driver call that is not recorded.
  cudaError_t submit(Cause cause);
  // The same, where an automatic lane's step seems to end: what follows is cut and counted as a new frame.
  cudaError_t submit_and_restart(Cause cause);
  // How often that has found nothing to end, in a row.
  uint32_t empty_restarts() const { return empty_restarts_.load(std::memory_order_relaxed); }
  // An automatic frame has no end to tell of lost work, so the program's waits do.
  cudaError_t take_automatic_loss();
  // Returns true once many queries have come with nothing recorded between them.
  bool note_queries(uint32_t count);
  cudaError_t flush();
  // Records nothing more until open(). `how` is the frame's dearest.
  cudaError_t close(Submission& how);
  // The same, if it is part of a shared frame, which is told the result.
  void leave_shared_frame();
  // The same, if it is automatic. It stays open if there is a failure to tell of.
  cudaError_t leave_automatic_frame();
  // For a stream or context that is about to go. Its handle may come back for another, so nothing more is recorded.
  void forget();

  // Checked mode has just waited for a launch that would be recorded here. Unless it `sees_calls` that others make,
  // all that can show a bypass is a stream that is busy at our next call.
  void watch_for_bypass(bool sees_calls);
  BypassWatch& bypass() { return bypass_; }
  const BypassWatch& bypass() const { return bypass_; }

 private:
  template <class Add>
  bool record_with(Add add);
  bool can_record();
  bool is_outside_captures();
  void note_split(Cause cause);
  void note_work_may_finish();
  bool may_start_streak();
  void break_streak_locked();
  bool has_concurrent_managed_access();
  cudaError_t submit_before_call();
  cudaError_t submit_locked();
  cudaError_t leave_rounds();
  cudaError_t send_all();
  cudaError_t send_to(CUstream stream, const StreamTraits* traits);
  bool must_go_plainly(const Piece& piece);
  bool is_worth_staging();
  void plan();
  cudaError_t send_frees(CUstream stream);
  void count_operations(bool are_held);
  void note_empty();
  void lose_work(cudaError_t error);
  size_t first_limit() const { return frames_in_company_ != 0 ? kFirstPieceLimitInCompany : kFirstPieceLimit; }
  void start_frame();
  bool end_step();
  void count_automatic_frame();
  cudaError_t take_loss_locked();
  void leave_frame_locked();
  cudaError_t flush_locked();
  cudaError_t close_locked(Submission& how);
  void check_for_bypass();

  const CUstream stream_;
  const ContextRef context_;
  const void* const thread_ = this_thread();
  std::atomic<bool> is_open_{false};
  std::atomic<bool> is_automatic_{false};
  std::atomic<uint32_t> empty_restarts_{0};
  std::atomic<bool> has_work_{false};
  std::atomic<bool> has_only_rounds_{false};
  std::atomic<bool> holds_blocking_call_{false};
  static inline std::atomic<int> holders_of_blocking_calls_{0};
  std::atomic<bool> has_transfer_kernels_{false};
  std::atomic<uint32_t> queries_{0};
  std::atomic<uint32_t> losses_{0};

  SpinLock lock_;
  Router router_;
  KnownTraits traits_;
  Piece recorded_;
  Piece planned_;  // comes before `recorded_`; empty except while it is sent, or after that has failed
  size_t sent_ = 0;
  size_t limit_ = 0;
  uint32_t frames_in_company_ = 0;  // for how many more it counts as having some, so that its pieces stay the same
  uint64_t uncounted_ = 0;          // recorded operations that the report has not been told of
  PendingSplit split_;
  LoneCalls lone_calls_;
  AutomaticFrameTrace trace_;
  ReadStreak streak_;
  TransferKernels transfer_kernels_;
  std::optional<bool> has_concurrent_managed_access_;
  StagingLease staging_;
  uint32_t unstaged_pieces_ = 0;
  Sender sender_;
  std::shared_ptr<SharedFrame> frame_;
  // While its held rounds may know of this stream: their losses before that.
  std::optional<uint32_t> followed_since_;
  Sender sender_of_rounds_;  // theirs, under their lock, while this is followed
  std::optional<StandIn> stand_in_;
  bool may_be_capturing_ = true;
  const void* watcher_ = nullptr;  // the thread whose next call asks whether the stream is busy
  BypassWatch bypass_;
  cudaError_t loss_ = cudaSuccess;
};

}  // namespace cudart_lite_impl
