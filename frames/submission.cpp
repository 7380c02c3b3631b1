// The recorder as it gives work up: planning, sending, losses, and the end of a frame.
#include <cstring>
#include <utility>

#include "base/error_names.h"
#include "base/unheard_errors.h"
#include "driver/captures.h"
#include "frames/recorder.h"

namespace cudart_lite_impl {

cudaError_t fail_to_submit(cudaError_t error) {
  return fail(error, "work that a frame had recorded could not be submitted: %s", error_message(error));
}

// Without concurrent managed access, as on Tegra and Windows, any kernel takes all managed memory from the host. So
// transfers may become a kernel or a graph only beside a kernel of the program's, which does that anyway.
bool Recorder::must_go_plainly(const Piece& piece) {
  const auto is_kernel = [](const Command& command) { return std::holds_alternative<KernelCall>(command); };
  return piece.has_transfers && !has_concurrent_managed_access() && std::ranges::none_of(piece.commands, is_kernel);
}

bool Recorder::has_concurrent_managed_access() {
  if (!has_concurrent_managed_access_) {
    int has = 0;
    if (current_device_attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, has) == cudaSuccess)
      has_concurrent_managed_access_ = has != 0;
  }
  return has_concurrent_managed_access_.value_or(false);
}

// The first pinned memory takes a millisecond, which a program that only uploads its input would not earn back.
bool Recorder::is_worth_staging() {
  constexpr uint32_t kPiecesWorthPinning = 64;
  if (!is_automatic() || unstaged_pieces_ == kPiecesWorthPinning) return true;
  ++unstaged_pieces_;
  return false;
}

// Where it can neither stage nor merge, the commands stay as they were recorded.
void Recorder::plan() {
  if (must_go_plainly(planned_)) return;
  const TransferKernels* const kernels = has_transfer_kernels() ? &transfer_kernels_ : nullptr;
  try {
    CUdeviceptr staged = 0;
    if (needs_staging(planned_, kernels) && is_worth_staging() &&
        staging_.take(context_, planned_.uploads.size()) == cudaSuccess) {
      staged = to_device_pointer(memcpy(staging_.memory(), planned_.uploads.data(), planned_.uploads.size()));
    }
    merge_transfers(planned_, kernels, staged);
  } catch (const std::bad_alloc&) {
    return;
  }
}

cudaError_t Recorder::send_frees(CUstream stream) {
  for (std::vector<CUdeviceptr>& frees = planned_.frees; !frees.empty(); frees.pop_back()) {
    const cudaError_t error = cu::MemFreeAsync.unordered(frees.back(), stream);
    // The program had freed it already, and no later try would succeed.
    if (error == cudaErrorInvalidValue) {
      loss_ = error;
    } else {
      TRY(error);
    }
  }
  return cudaSuccess;
}

cudaError_t Recorder::send_to(CUstream stream, const StreamTraits* traits) {
  while (!planned_.empty() || !recorded_.empty()) {
    if (planned_.empty()) {
      std::swap(planned_, recorded_);
      plan();
    }
    TRY(sender_.send({planned_, planned_.commands}, sent_, stream, must_go_plainly(planned_) ? nullptr : traits));
    TRY(send_frees(stream));
    planned_.clear();
    sent_ = 0;
  }
  staging_.give_back_after(stream);
  return cudaSuccess;
}

cudaError_t Recorder::send_all() {
  ScopedContext scope;
  TRY(scope.enter_if_alive(context_));
  const RelaxedCapture relaxed;
  streak_.note_stream_is_busy();
  if (!is_for(stream_)) {
    CUstream stream = nullptr;
    TRY(stand_in_->take_over(stream));
    const cudaError_t error = send_to(stream, &stand_in_->traits());
    stand_in_->hand_back();
    return error;
  }
  if (stand_in_) TRY(stand_in_->rejoin());
  const cudaError_t error = send_to(stream_, traits_.of(stream_));
  if (error != cudaSuccess && stand_in_) (void)stand_in_->mark();
  return error;
}

void Recorder::note_split(Cause cause) {
  if (!recorded_.commands.empty()) split_.note(cause);
  if (followed_since_) frame_->rounds().note_interruption();
  // The GPU is about to be idle, as at a frame's start.
  if (cause == Cause::kWait) limit_ = first_limit();
}

void Recorder::count_operations(bool are_held) {
  const uint64_t count = std::exchange(uncounted_, 0);
  if (count == 0) return;
  count_recorded(count);
  // Held ones share the launch of some other piece.
  if (is_automatic()) automatic_merit.note_piece(count + (are_held ? 1 : 0));
}

void Recorder::note_empty() {
  count_operations(/*are_held=*/false);
  has_work_.store(false, std::memory_order_release);
  if (!holds_blocking_call()) return;
  holds_blocking_call_ = false;
  --holders_of_blocking_calls_;
}

void Recorder::lose_work(cudaError_t error) {
  if (loss_ == cudaSuccess) loss_ = error;
  ++losses_;
  if (std::exchange(followed_since_, std::nullopt)) frame_->lose_rounds(error);
  recorded_.clear();
  planned_.clear();
  sent_ = uncounted_ = 0;
  if (is_for(stream_) && context_.is_alive()) staging_.give_back_after(stream_);
  note_empty();
}

cudaError_t Recorder::leave_rounds() {
  if (!followed_since_) return cudaSuccess;
  TRY(frame_->rounds().stop_following());
  // Another lane may have given up on them, with some of our work.
  if (std::exchange(followed_since_, std::nullopt) != frame_->rounds().losses()) ++losses_;
  return cudaSuccess;
}

// The host may then free its memory with the bare driver API. Automatic frames are on only where no code does that.
void Recorder::note_work_may_finish() {
  if (!is_automatic()) router_.forget_allocations();
}

cudaError_t Recorder::submit_locked() {
  note_work_may_finish();
  bypass_.note_submitted();
  const bool has_own_stand_in = stand_in_ && is_for(stream_);
  if (has_own_stand_in && !has_work_) stand_in_->forget_mark();
  if (!has_work_ && !(has_own_stand_in && stand_in_->needs_rejoin())) return cudaSuccess;
  cudaError_t error = leave_rounds();
  if (error == cudaSuccess) error = send_all();
  if (error == cudaSuccess) {
    note_empty();
  } else if (is_beyond_cleanup(error)) {
    // The driver says so itself, and the call may be the very one that cleans up.
    lose_work(error);
  } else {
    return fail_to_submit(error);
  }
  return cudaSuccess;
}

// The call that follows may begin a capture, or put the host's own work on the stream.
cudaError_t Recorder::submit_before_call() {
  if (std::exchange(watcher_, nullptr) == this_thread()) check_for_bypass();
  may_be_capturing_ = true;
  if (streak_.is_read_by(this_thread())) return submit_locked();
  break_streak_locked();
  const cudaError_t error = submit_locked();
  if (!is_automatic()) traits_.forget();
  return error;
}

cudaError_t Recorder::submit(Cause cause) {
  const std::lock_guard guard(lock_);
  note_split(cause);
  return submit_before_call();
}

void Recorder::count_automatic_frame() {
  trace_.end(stream_, context_.id);
  const Submission dearest = std::max(sender_.dearest(), sender_of_rounds_.dearest());
  const bool was_used = end_step() || dearest != Submission::kNone;
  empty_restarts_.store(was_used ? 0 : empty_restarts() + 1, std::memory_order_relaxed);
  if (dearest == Submission::kNone) return;
  count_frame(dearest);
  start_frame();
  frame_->rounds().restart();
}

cudaError_t Recorder::submit_and_restart(Cause cause) {
  const std::lock_guard guard(lock_);
  note_split(cause);
  TRY(submit_before_call());
  if (is_automatic()) count_automatic_frame();
  return cudaSuccess;
}

// The driver tells of a dead or faulted context itself.
cudaError_t Recorder::take_loss_locked() {
  const cudaError_t loss = is_automatic() ? std::exchange(loss_, cudaSuccess) : cudaSuccess;
  if (loss == cudaSuccess || is_beyond_cleanup(loss) || !context_.is_alive()) return cudaSuccess;
  if (UnheardErrors::on_this_thread()) loss_ = loss;
  return fail_to_submit(loss);
}

cudaError_t Recorder::take_automatic_loss() {
  const std::lock_guard guard(lock_);
  return take_loss_locked();
}

bool Recorder::note_queries(uint32_t count) {
  constexpr uint32_t kQueriesOfAWait = 32;
  return has_work() && queries_.fetch_add(count, std::memory_order_relaxed) >= kQueriesOfAWait;
}

cudaError_t Recorder::flush_locked() {
  TRY(submit_before_call());
  if (loss_ != cudaSuccess) return fail_to_submit(loss_);
  return bypass_.take_finding() ? fail_for_bypass() : cudaSuccess;
}

cudaError_t Recorder::flush() {
  const std::lock_guard guard(lock_);
  note_split(Cause::kFlush);
  return flush_locked();
}

cudaError_t Recorder::close_locked(Submission& how) {
  is_open_ = false;
  // Nobody can try again once it is closed, so it gets its second try here.
  (void)submit_before_call();
  const cudaError_t error = flush_locked();
  if (has_work()) lose_work(error);
  loss_ = cudaSuccess;
  how = std::max(sender_.dearest(), sender_of_rounds_.dearest());
  return error;
}

cudaError_t Recorder::close(Submission& how) {
  const std::lock_guard guard(lock_);
  return close_locked(how);
}

// All under the lock: the frame's end waits for that, and another thread may close the lane and open it for itself.
void Recorder::leave_frame_locked() {
  if (frame_ == nullptr) return;
  if (is_automatic() && loss_ != cudaSuccess && !is_beyond_cleanup(loss_)) {
    SharedFrame::any_had_untold_loss = true;
    frame_->untold_loss = std::exchange(loss_, cudaSuccess);
  }
  Submission how = Submission::kNone;
  const cudaError_t error = close_locked(how);
  frame_->note({error, how});
  trace_.end(stream_, context_.id);
  if (is_automatic_.exchange(false) && how != Submission::kNone) count_frame(how);
  frame_ = nullptr;
}

void Recorder::leave_shared_frame() {
  const std::lock_guard guard(lock_);
  leave_frame_locked();
}

cudaError_t Recorder::leave_automatic_frame() {
  const std::lock_guard guard(lock_);
  if (!is_automatic()) return cudaSuccess;
  TRY(submit_before_call());
  TRY(take_loss_locked());
  leave_frame_locked();
  return cudaSuccess;
}

void Recorder::forget() {
  const std::lock_guard guard(lock_);
  is_open_ = false;
  (void)submit_before_call();
  if (const cudaError_t error = submit_locked(); error != cudaSuccess) lose_work(error);
  sender_.drop_graphs();
  sender_of_rounds_.drop_graphs();
}

void Recorder::watch_for_bypass(bool sees_calls) {
  const std::lock_guard guard(lock_);
  if (!is_open()) return;
  if (sees_calls) {
    bypass_.note_held(this_thread());
  } else if (stream_ != CU_STREAM_LEGACY && !has_work_) {  // the legacy stream is busy whenever a blocking one is
    watcher_ = this_thread();
  }
}

void Recorder::check_for_bypass() {
  const RelaxedCapture relaxed;
  if (context_.is_alive() && cu::StreamQuery.unordered(stream_) == cudaErrorNotReady)
    bypass_.note_finding("work on the stream");
}

}  // namespace cudart_lite_impl
