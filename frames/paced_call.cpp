#include "frames/paced_call.h"

#include "driver/captures.h"
#include "frames/hold_timer.h"
#include "frames/precedence.h"
#include "frames/transfer_kernels.h"

namespace cudart_lite_impl {
namespace {

constinit KnownPlaces known_places;
constinit thread_local Pace own_pace;
// Those that automatic lanes were offered without the built-in kernels.
constinit std::atomic<uint64_t> slow_transfers{0};

Moment moment_now() { return std::chrono::steady_clock::now(); }

Lane* open_automatic_lane(CUstream stream, SharedLane& held) {
  ContextRef context{nullptr, last_usable_context()};
  if (has_shared_frame(context.id) || cu::CtxGetCurrent(&context.handle) != cudaSuccess) return nullptr;
  open_automatic_frame(context);
  return recording_lane(stream, held);
}

// Loading waits for every kernel, so it is tried only while none is recorded, and without waiting for the GPU.
// It takes milliseconds, which a program with few copies would not earn back.
void load_kernels_between_steps(Lane& lane) {
  constexpr uint32_t kTransfersWorthALoad = 256;
  const auto has_work = [](const Lane& each) { return each.has_work(); };
  if (slow_transfers.load(std::memory_order_relaxed) >= kTransfersWorthALoad &&
      !transfer_kernels_in(lane.context().id) && !any_capture_is_open() &&
      visit_lanes(nullptr, has_work, [](Lane&) { return cudaErrorNotReady; }) == cudaSuccess) {
    load_transfer_kernels_if_idle(lane.context(), std::chrono::microseconds(50));
  }
  lane.take_transfer_kernels();
}

// The work is safe either way, and the next call hears of a failure.
void submit_own_automatic_work() {
  const auto is_own = [](const Lane& lane) {
    return lane.is_automatic() && lane.has_work() && lane.giver.load(std::memory_order_relaxed) == this_thread();
  };
  (void)visit_lanes(nullptr, is_own, [](Lane& lane) { return lane.submit_and_restart(Cause::kPause); });
}

}  // namespace

Lane* PacedCall::arrive(CUstream stream) {
  const Moment now = moment_now();
  // Opening a library is a pause.
  const bool starts_a_step = own_pace.arrive(now, known_places);
  const bool may_have_company = starts_a_step || taker_of_driver_functions.load(std::memory_order_relaxed) != nullptr;
  if (may_have_company && !check_automatic_frames()) return lane_for(stream);
  Lane* lane = recording_lane(stream, held_);
  if (lane == nullptr) lane = open_automatic_lane(stream, held_);
  if (lane == nullptr || !lane->is_automatic()) return lane;
  if (starts_a_step && !lane->has_transfer_kernels()) load_kernels_between_steps(*lane);
  if (now - lane->given_at.load(std::memory_order_relaxed) > kLinger) lane->end_step_if_empty();
  lane->given_at.store(now, std::memory_order_relaxed);
  lane->giver.store(this_thread(), std::memory_order_relaxed);
  sends_at_arrival_ = sends_of_thread;
  return automatic_lane_ = lane;
}

bool PacedCall::goes_while_timer_wakes(uint64_t identity) {
  if (hold_timer_is_awake.load(std::memory_order_relaxed) || automatic_lane_->has_work() ||
      own_pace.may_hold_while_timer_wakes(identity, known_places.quick)) {
    return false;
  }
  note_recorded(identity);
  return true;
}

void PacedCall::leave() {
  if (recorded_) {
    if (own_pace.record(*recorded_, known_places, hold_timer_is_awake.load(std::memory_order_relaxed))) {
      if (!own_pace.expects_slowness()) wake_hold_timer();
      submit_own_automatic_work();
    }
    // Reading the clock again would add a third to a call that has only recorded.
    if (sends_of_thread != sends_at_arrival_ || !own_pace.is_in_tight_loop()) {
      const Moment now = moment_now();
      own_pace.leave(now);
      automatic_lane_->given_at.store(now, std::memory_order_relaxed);
    }
  }
  if (automatic_lane_->has_work() || automatic_merit.is_spent()) wake_hold_timer();
}

void PacedCall::note_transfer() const {
  if (automatic_lane_ != nullptr && !automatic_lane_->has_transfer_kernels()) ++slow_transfers;
}

void PacedCall::note_unrecorded(const CallOrder& order) {
  if (!automatic_frames_record.load(std::memory_order_relaxed)) return;
  if (own_pace.has_recorded()) own_pace.arrive(moment_now(), known_places);
  if (order.waits == CallOrder::Waits::kMaybe) own_pace.note_wait();
}

}  // namespace cudart_lite_impl
