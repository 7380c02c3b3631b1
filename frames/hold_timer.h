// The thread that submits what automatic frames hold when the program has stopped giving work.
#pragma once

#include <atomic>
#include <chrono>

namespace cudart_lite_impl {

// How long it stays awake with nothing to do. Waking it costs the program 3 us, so it does not sleep between quick
// steps.
inline constexpr std::chrono::milliseconds kLinger{1};

// One thread at a time calls these two. The thread ends when it is stopped, or when `has_duty` returns false, which it
// asks in each round, as a call of its own. Starting returns false if the system refuses.
bool start_hold_timer(bool (*has_duty)());
void stop_hold_timer();
// Wakes the thread, and waits for `has_duty` to end it. It takes no lock.
bool hold_timer_ends_within(std::chrono::milliseconds patience);

inline std::atomic<bool> hold_timer_sleeps{false};
void wake_sleeping_hold_timer();
// Call it after recording in an automatic lane.
inline void wake_hold_timer() {
  if (hold_timer_sleeps.load(std::memory_order_relaxed)) wake_sleeping_hold_timer();
}

}  // namespace cudart_lite_impl
