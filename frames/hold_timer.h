// The thread that submits what automatic frames hold when the program has stopped giving work.
#pragma once

#include <atomic>
#include <chrono>

#include "frames/pace.h"

namespace cudart_lite_impl {

// How long it stays awake with nothing to do. Waking it costs the program 3 us, so it does not sleep between quick
// steps.
inline constexpr std::chrono::milliseconds kLinger{1};

enum class Duty : uint8_t { kWatch, kRest, kEnd };
// The thread asks in each round, as a call of its own. Nothing is recorded in a rest, whose end is given.
using DutyOfTimer = Duty (*)(Moment now, Moment& end_of_rest);

// One thread at a time calls these two. Starting returns false if the system refuses.
bool start_hold_timer(DutyOfTimer duty);
void stop_hold_timer();
// Wakes the thread, and waits for its duty to end it. It takes no lock.
bool hold_timer_ends_within(std::chrono::milliseconds patience);

inline std::atomic<bool> hold_timer_sleeps{false};
// Only a hint. It stays false for as long as the waking takes.
inline std::atomic<bool> hold_timer_is_awake{true};
void wake_sleeping_hold_timer();
// Call it after recording in an automatic lane. That lane's lock orders the load: see may_sleep().
inline void wake_hold_timer() {
  if (hold_timer_sleeps.load(std::memory_order_relaxed)) wake_sleeping_hold_timer();
}

}  // namespace cudart_lite_impl
