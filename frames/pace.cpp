#include "frames/pace.h"

#include <utility>

#include "frames/piece.h"

namespace cudart_lite_impl {
namespace {

constexpr uint32_t kSureness = 3;  // the mask, and the most
constexpr uint32_t kSureEnough = 2;

// Up to this much between two calls is a tight loop, however long it goes on.
constexpr std::chrono::nanoseconds kFreeGap{500};
// What a call that only records is taken to last there.
constexpr std::chrono::nanoseconds kQuickCall{500};
constexpr std::chrono::nanoseconds kLargestAllowance = std::chrono::microseconds(40);

// How many of a step's first places are learnt, and how many calls of the driver last about as long as waking the
// timer.
constexpr uint32_t kCallsOfAnOpening = 32;
constexpr uint32_t kCallsOfAWaking = 8;

uint64_t place_after(uint64_t place, uint64_t identity) { return mix(place + 1, identity); }
uint32_t tag_of(uint64_t place) { return static_cast<uint32_t>(place >> 20) & ~kSureness; }
size_t slot_of(uint64_t place) { return place >> 54; }
uint32_t sureness_of(uint32_t slot, uint64_t place) {
  return (slot & ~kSureness) == tag_of(place) ? slot & kSureness : 0;
}

}  // namespace

bool SlowPlaces::contains(uint64_t place) const {
  return sureness_of(slots_[slot_of(place)].load(std::memory_order_relaxed), place) >= kSureEnough;
}

void SlowPlaces::note_slow(uint64_t place) {
  std::atomic<uint32_t>& slot = slots_[slot_of(place)];
  const uint32_t old = slot.load(std::memory_order_relaxed);
  const uint32_t sureness = sureness_of(old, place);
  // Another place keeps the slot for as long as it comes more often.
  const bool is_taken = sureness == 0 && (old & kSureness) >= kSureEnough;
  slot.store(is_taken ? old - 1 : tag_of(place) | std::min(sureness + 1, kSureness), std::memory_order_relaxed);
}

void SlowPlaces::note_quick(uint64_t place) {
  std::atomic<uint32_t>& slot = slots_[slot_of(place)];
  const uint32_t old = slot.load(std::memory_order_relaxed);
  if (sureness_of(old, place) != 0) slot.store(old - 1, std::memory_order_relaxed);
}

bool QuickPlaces::contains(uint64_t place) const {
  const uint64_t pair = pairs_[slot_of(place)].load(std::memory_order_relaxed);
  return pair >> 32 == tag_of(place) || static_cast<uint32_t>(pair) == tag_of(place);
}

void QuickPlaces::add(uint64_t place) {
  std::atomic<uint64_t>& pair = pairs_[slot_of(place)];
  if (!contains(place))
    pair.store(pair.load(std::memory_order_relaxed) << 32 | tag_of(place), std::memory_order_relaxed);
}

bool LoneCalls::end_step() {
  const uint64_t calls = calls_;
  if (calls == 0) return false;
  calls_.store(0, std::memory_order_relaxed);
  lone_steps_.store(calls == 1 ? std::min(lone_steps_ + 1, kSteps) : 0, std::memory_order_relaxed);
  return true;
}

void Merit::note_piece(uint64_t operations) {
  constexpr int64_t kWorthOfACall = 4;
  constexpr int64_t kMostCredit = 4096;
  if (operations == 0) return;
  const auto count = static_cast<int64_t>(operations);
  const int64_t credit = credit_.load(std::memory_order_relaxed) + kWorthOfACall * (count - 1) - count;
  credit_.store(std::min(credit, kMostCredit), std::memory_order_relaxed);
  if (credit > kFirstCredit) rests_.store(0, std::memory_order_relaxed);
}

// Rests grow, so that trials cost next to nothing, and a program that changes its ways is not kept waiting for long.
std::chrono::milliseconds Merit::begin_rest() {
  constexpr int64_t kCreditOfATrial = 8;
  constexpr std::array kMilliseconds = {1, 4, 16, 64, 128};
  const int rests = rests_;
  rests_ = std::min<int>(rests + 1, kMilliseconds.size() - 1);
  credit_ = kCreditOfATrial;
  return std::chrono::milliseconds(kMilliseconds[rests]);
}

void Merit::reset() {
  credit_ = kFirstCredit;
  rests_ = 0;
}

bool Pace::arrive(Moment now, KnownPlaces& known) {
  const Time gap = now - left_at_;
  is_in_tight_loop_ = now - std::exchange(arrived_at_, now) <= kQuickCall + kFreeGap;
  if (is_in_tight_loop_) left_at_ = now + kQuickCall;
  if (!std::exchange(has_recorded_, false)) return place_ == 0 || gap > kPauseTime;
  debt_ = std::max(debt_ + gap - kFreeGap, Time{});
  if (!expects_slowness_) unsent_debt_ = std::max(unsent_debt_ + gap - kFreeGap, Time{});
  const bool is_slow = debt_ > allowance_ || gap > kPauseTime;
  // Between the two, a place stays as it is.
  if (is_slow) known.slow.note_slow(place_);
  if (!is_slow && debt_ < allowance_ / 2) known.slow.note_quick(place_);
  if (opening_calls_left_ != 0) {
    if (gap <= kPauseTime) known.quick.add(place_);
    --opening_calls_left_;
  }
  if (gap > kPauseTime) {
    *this = {};
  } else if (is_slow || expects_slowness_) {
    debt_ = {};
    // The GPU has work by now, so later pieces may grow.
    allowance_ = std::min(2 * allowance_, kLargestAllowance);
  }
  return place_ == 0;
}

bool Pace::may_hold_while_timer_wakes(uint64_t identity, const QuickPlaces& quick) const {
  const bool is_past_opening = !was_timer_awake_ && (opening_calls_left_ == 0 || passes_left_ == 0);
  return is_past_opening || quick.contains(place_after(place_, identity));
}

bool Pace::record(uint64_t identity, const KnownPlaces& known, bool is_timer_awake) {
  const bool may_hold = is_timer_awake || may_hold_while_timer_wakes(identity, known.quick);
  if (std::exchange(was_timer_awake_, is_timer_awake) && !is_timer_awake) {
    opening_calls_left_ = kCallsOfAnOpening;
    passes_left_ = kCallsOfAWaking;
  }
  if (!may_hold) --passes_left_;
  place_ = place_after(place_, identity);
  has_recorded_ = true;
  expects_slowness_ = known.slow.contains(place_);
  if (may_hold && !expects_slowness_ && unsent_debt_ <= 3 * kLargestAllowance / 2) return false;
  unsent_debt_ = {};
  return true;
}

}  // namespace cudart_lite_impl
