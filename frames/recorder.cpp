// The recorder as it takes work in. submission.cpp has the rest.
#include "frames/recorder.h"

#include <cstring>
#include <utility>

#include "base/settings.h"
#include "driver/captures.h"
#include "frames/transfer_kernels.h"

namespace cudart_lite_impl {
namespace {

// Memory whose free is only recorded cannot be used again yet.
constexpr size_t kMaxUnfreedBytes = size_t{64} << 20;

constinit thread_local char thread_mark = 0;

void copy_upload(Piece& piece, Transfer& upload, const void* source) {
  constexpr size_t kAlignment = 16;
  upload.from = (piece.uploads.size() + kAlignment - 1) / kAlignment * kAlignment;
  piece.uploads.resize(upload.from + upload.bytes());
  for (size_t row = 0; row < upload.rows; ++row) {
    memcpy(piece.uploads.data() + upload.from + row * upload.width,
           static_cast<const std::byte*>(source) + row * upload.from_pitch, upload.width);
  }
  upload.from_pitch = upload.rows > 1 ? upload.width : 0;
}

}  // namespace

const void* this_thread() { return &thread_mark; }

Recorder::Recorder(CUstream stream, const ContextRef& context)
    : stream_(stream), context_(context), sender_(context), sender_of_rounds_(context) {
  if (stream == CU_STREAM_PER_THREAD) stand_in_.emplace(context);
}

void Recorder::take_transfer_kernels() {
  const std::optional<TransferKernels> kernels =
      has_transfer_kernels() ? std::nullopt : transfer_kernels_in(context_.id);
  if (!kernels) return;
  const std::lock_guard guard(lock_);
  transfer_kernels_ = *kernels;
  has_transfer_kernels_ = true;
}

void Recorder::start_frame() {
  sender_.start_frame(is_automatic());
  sender_of_rounds_.start_frame(is_automatic());
  limit_ = first_limit();
}

void Recorder::open(std::shared_ptr<SharedFrame> frame, bool has_company) {
  constexpr uint32_t kFramesThatCompanyLasts = 64;
  take_transfer_kernels();
  const std::lock_guard guard(lock_);
  frame_ = std::move(frame);
  is_automatic_ = frame_ != nullptr && frame_->is_automatic();
  empty_restarts_ = 0;
  frames_in_company_ = has_company ? kFramesThatCompanyLasts : std::max(frames_in_company_, 1U) - 1;
  router_.forget_allocations();
  traits_.forget();
  start_frame();
  split_.drop();
  bypass_.start_frame();
  is_open_ = !launches_may_block() && frames_setting() != FramesSetting::kOff;
  may_be_capturing_ = true;
}

bool Recorder::is_surely_empty() {
  const std::lock_guard guard(lock_);
  return !has_work();
}

// A stream under capture must be given the calls themselves.
ALWAYS_INLINE bool Recorder::can_record() {
  if (!is_open() || watcher_ != nullptr) return false;
  return (!may_be_capturing_ && !any_capture_is_open()) || is_outside_captures();
}

NEVER_INLINE bool Recorder::is_outside_captures() {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  may_be_capturing_ = cu::StreamIsCapturing(stream_, &status) != cudaSuccess || status != CU_STREAM_CAPTURE_STATUS_NONE;
  return !may_be_capturing_;
}

template <class Add>
ALWAYS_INLINE bool Recorder::record_with(Add add) {
  const std::lock_guard guard(lock_);
  if (!can_record() || !planned_.empty()) return false;
  if (stand_in_ && !stand_in_->is_marked() && (stand_in_->rejoin() != cudaSuccess || stand_in_->mark() != cudaSuccess))
    return false;
  if (!add()) return false;
  split_.confirm();
  if (is_automatic() && !trace_.has_begun()) trace_.begin(stream_, context_.id);
  if (bypass_.is_checked()) [[unlikely]]
    bypass_.note_held(this_thread());
  has_work_.store(true, std::memory_order_release);
  has_only_rounds_.store(false, std::memory_order_relaxed);
  queries_.store(0, std::memory_order_relaxed);
  if (recorded_.commands.size() >= limit_) [[unlikely]] {
    limit_ = next_piece_limit(limit_, recorded_);
    // This call's work is safe either way, and the next call hears of a failure.
    (void)submit_locked();
  }
  return true;
}

bool Recorder::record(const LaunchCommand& launch) {
  return record_with([&] {
    launch.add_to(recorded_);
    ++uncounted_;
    return true;
  });
}

Routing Recorder::find_route(const MemoryWork& work) {
  const std::lock_guard guard(lock_);
  return router_.find_route(context_.handle, work, has_transfer_kernels());
}

bool Recorder::record(Transfer transfer, const MemoryWork& work) {
  return record_with([&] {
    if (transfer.source == Transfer::Source::kUpload) {
      if (recorded_.uploads.size() + transfer.bytes() > kMaxPageableBytes) return false;
      copy_upload(recorded_, transfer, work.from);
    }
    recorded_.commands.emplace_back(transfer);
    recorded_.has_transfers = true;
    ++uncounted_;
    if (work.call != MemoryWork::Call::kAsync && !transfer.to_host && !holds_blocking_call()) {
      holds_blocking_call_ = true;
      ++holders_of_blocking_calls_;
    }
    return true;
  });
}

bool Recorder::record_post(const Transfer& transfer) {
  return record_with([&] {
    add_post(recorded_, transfer_kernels_, transfer);
    ++uncounted_;
    return true;
  });
}

Recorded Recorder::record(const EventWork& work, bool meets_legacy) {
  const std::lock_guard guard(lock_);
  break_streak_locked();
  if (frame_ == nullptr || !can_record() || !planned_.empty()) return std::nullopt;
  lone_calls_.note_event();
  const TransferKernels* const kernels = has_transfer_kernels() ? &transfer_kernels_ : nullptr;
  if (!must_go_plainly(recorded_) && !needs_staging(recorded_, kernels)) merge_transfers(recorded_, kernels, 0);
  const size_t command_count = recorded_.commands.size() + recorded_.frees.size();
  has_work_.store(true, std::memory_order_release);
  if (!followed_since_) followed_since_ = frame_->rounds().losses();
  note_work_may_finish();
  queries_.store(0, std::memory_order_relaxed);
  const bool is_held = frame_->rounds().hold(work, recorded_, {&sender_of_rounds_, meets_legacy});
  count_operations(is_held);
  has_only_rounds_.store(is_held, std::memory_order_relaxed);
  if (is_held) {
    recorded_.clear();
    return cudaSuccess;
  }
  bypass_.note_submitted();
  if (!recorded_.commands.empty()) split_.note(Cause::kEventNotHeld);
  // After a failure the call takes the usual way, which tries again and reports it.
  if (!recorded_.empty() && (frame_->rounds().send() != cudaSuccess || send_all() != cudaSuccess)) return std::nullopt;
  // Waiting for an event can draw the stream into a capture.
  may_be_capturing_ = true;
  return frame_->rounds().make(work, command_count);
}

// A lone call counts against automatic frames only now, since it might have been the first of a long step.
bool Recorder::end_step() {
  if (lone_calls_.has_only_lone_call()) automatic_merit.note_piece(1);
  return lone_calls_.end_step();
}

void Recorder::end_step_if_empty() {
  const std::lock_guard guard(lock_);
  if (!has_work()) end_step();
}

bool Recorder::record_free(CUdeviceptr pointer, size_t bytes) {
  return record_with([&] {
    const bool is_worth_holding = !recorded_.commands.empty() && recorded_.frees.size() < limit_ &&
                                  recorded_.freed_bytes + bytes <= kMaxUnfreedBytes;
    if (!is_worth_holding || std::ranges::count(recorded_.frees, pointer) != 0) return false;
    recorded_.frees.push_back(pointer);
    recorded_.freed_bytes += bytes;
    return true;
  });
}

bool Recorder::may_allocate_ahead() {
  const std::lock_guard guard(lock_);
  // A stand-in follows only what the real stream held when it was marked.
  // Work that a graph runs on another stream would not follow the allocation.
  if (stand_in_ || !can_record()) return false;
  if (followed_since_) frame_->rounds().note_interruption();
  return leave_rounds() == cudaSuccess;
}

void Recorder::keep(StagingLease& lease) {
  const std::lock_guard guard(lock_);
  staging_.keep(lease);
  has_work_ = true;
}

}  // namespace cudart_lite_impl
