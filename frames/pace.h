// Learns where a thread stops giving work, so that automatic frames submit before the pause and not during it.
// It calls no driver and reads no clock.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>

namespace cudart_lite_impl {

using Moment = std::chrono::steady_clock::time_point;

// A thread that makes no call for this long has paused, whatever it was doing.
inline constexpr std::chrono::microseconds kPauseTime{25};

// The places after which the host has been slow. A place is a hash of a thread's calls since its last wait or pause.
// All threads share one, since a job may run on any. Those that race lose only a lesson.
class SlowPlaces {
 public:
  bool contains(uint64_t place) const;
  // It takes two in a row to add a place, so that an interrupt changes no step's pieces.
  void note_slow(uint64_t place);
  void note_quick(uint64_t place);

 private:
  // Part of a place, and in the lowest bits how sure we are.
  std::array<std::atomic<uint32_t>, 1024> slots_{};
};

// The places early in a step, begun while the hold timer slept, after which another call has soon come. Shared too.
class QuickPlaces {
 public:
  bool contains(uint64_t place) const;
  void add(uint64_t place);

 private:
  // Parts of the latest two places of each slot.
  std::array<std::atomic<uint64_t>, 1024> pairs_{};
};

struct KnownPlaces {
  SlowPlaces slow;
  QuickPlaces quick;
};

// One stream's. A call that is alone in its step gains nothing from being held, and after a sleep it starts later.
// Threads that race lose only a count.
class LoneCalls {
 public:
  // Call it for each that could be recorded. Returns whether to make it at once.
  bool take_call() { return count(1) == 0 && lone_steps_ == kSteps; }
  // An event ties the stream's work to that of others.
  void note_event() { count(2); }
  // Whether the step so far is one call that was made at once.
  bool has_only_lone_call() const { return calls_ == 1 && lone_steps_ == kSteps; }
  // Returns whether the step had any call.
  bool end_step();

 private:
  static constexpr uint32_t kSteps = 4;

  // Gives the count before. It takes no locked instruction.
  uint64_t count(uint64_t more) {
    const uint64_t before = calls_.load(std::memory_order_relaxed);
    calls_.store(before + more, std::memory_order_relaxed);
    return before;
  }

  std::atomic<uint64_t> calls_{0};
  std::atomic<uint32_t> lone_steps_{0};  // in a row
};

// Whether automatic frames earn what they cost, in the whole process. Threads that race lose only a count.
class Merit {
 public:
  // That many launches, copies and fills have cost one call of the driver.
  void note_piece(uint64_t operations);
  bool is_spent() const { return credit_.load(std::memory_order_relaxed) < 0; }

  // One thread at a time calls these two. The first returns how long to record nothing before a new, short trial.
  std::chrono::milliseconds begin_rest();
  void reset();

 private:
  static constexpr int64_t kFirstCredit = 64;

  std::atomic<int64_t> credit_{kFirstCredit};  // in what it costs to record one operation
  std::atomic<int> rests_{0};                  // since the credit was last high
};
inline constinit Merit automatic_merit;

// One thread's. Only the time between its calls counts, so a slow submission teaches it nothing.
class Pace {
 public:
  // Call it as any call begins that could add or submit work. Returns whether it is the first since a wait or a pause.
  bool arrive(Moment now, KnownPlaces& known);
  // The timer is slow to wake, so until it has, work is held only where more is known to follow.
  bool may_hold_while_timer_wakes(uint64_t identity, const QuickPlaces& quick) const;
  // That call has recorded something. Returns whether to submit what the thread has recorded.
  bool record(uint64_t identity, const KnownPlaces& known, bool is_timer_awake);
  // That call is about to return. In a tight loop one that has only recorded need not say so.
  void leave(Moment now) { left_at_ = now; }
  bool is_in_tight_loop() const { return is_in_tight_loop_; }
  // If not, arrive() has nothing to learn.
  bool has_recorded() const { return has_recorded_; }
  bool expects_slowness() const { return expects_slowness_; }
  // That call waits for the GPU.
  void note_wait() { *this = {}; }

 private:
  using Time = std::chrono::nanoseconds;
  static constexpr Time kFirstAllowance = std::chrono::microseconds(5);

  uint64_t place_ = 0;
  Moment arrived_at_;
  Moment left_at_;
  bool is_in_tight_loop_ = false;
  bool has_recorded_ = false;  // in its last call
  bool expects_slowness_ = false;
  bool was_timer_awake_ = true;
  uint32_t opening_calls_left_ = 0;
  uint32_t passes_left_ = 0;
  // The host's time that recording has not paid for: since the last slow place, and since the last submission.
  Time debt_{};
  Time unsent_debt_{};
  Time allowance_ = kFirstAllowance;
};

}  // namespace cudart_lite_impl
