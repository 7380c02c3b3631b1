#include "frames/hold_timer.h"

#include <thread>

#include "base/exit_gate.h"
#include "base/thread.h"
#include "base/unheard_errors.h"
#include "frames/lane_table.h"

namespace cudart_lite_impl {
namespace {

constexpr std::chrono::microseconds kTick{20};
// While other lanes are being given work, a quiet one is likely to get more.
constexpr std::chrono::microseconds kPatienceBesideOthers{60};

struct HoldTimer {
  os::Thread thread;
  std::atomic<bool> is_stopping{false};
  std::atomic<bool> is_running{false};
  DutyOfTimer duty = nullptr;
  Moment end_of_rest;
  Moment pause_begins;  // unless more work is given

  void release() {}
};

struct Activity {
  Moment last_given;  // to any lane
  bool any_has_work = false;
};

// Rounds wait for their own graphs' launches, which is no pause of the host's.
bool waits_for_its_rounds(const Lane& lane, const LaneTable& table) {
  if (!lane.has_only_rounds()) return false;
  const auto frame = table.shared_frames.find(lane.context().id);
  return frame != table.shared_frames.end() && frame->second.shared->rounds().is_busy();
}

Activity activity_at(Moment now) {
  Activity activity;
  LaneTable& table = global<LaneTable>();
  const std::lock_guard lock(table.mutex);
  for (const auto& [key, lane] : table.open) {
    if (!lane->is_automatic()) continue;
    if (waits_for_its_rounds(*lane, table)) lane->given_at.store(now, std::memory_order_relaxed);
    activity.last_given = std::max(activity.last_given, lane->is_busy() ? now : lane->given_at.load());
    activity.any_has_work |= lane->has_work();
  }
  return activity;
}

// A failure leaves the work recorded, for the next round or the program's next call.
void submit_quiet_lanes(Moment quiet_since) {
  const auto is_quiet = [&](const Lane& lane) {
    return lane.is_automatic() && lane.has_work() && !lane.is_busy() && lane.given_at.load() <= quiet_since;
  };
  (void)visit_lanes(nullptr, is_quiet, [](Lane& lane) {
    (void)lane.submit_and_restart(Cause::kPause);
    return cudaSuccess;
  });
}

// Each lane's lock is taken after the flag is set, so whoever records there either is seen or sees the flag.
bool may_sleep() {
  hold_timer_sleeps = true;
  const auto is_automatic = [](const Lane& lane) { return lane.is_automatic(); };
  const auto check = [](Lane& lane) { return lane.is_surely_empty() ? cudaSuccess : cudaErrorNotReady; };
  return visit_lanes(nullptr, is_automatic, check) == cudaSuccess || !hold_timer_sleeps.exchange(false);
}

enum class Next { kRound, kSleep, kRest, kEnd };

Next run_timer_round() {
  const ActiveCall call;
  call.set_name("the host's pause");
  HoldTimer& timer = global<HoldTimer>();
  if (timer.is_stopping || call.may_be_shut_out()) return Next::kEnd;
  const Moment now = std::chrono::steady_clock::now();
  const auto [last_given, any_has_work] = activity_at(now);
  timer.pause_begins = any_has_work ? last_given + kPauseTime : Moment();
  if (any_has_work) submit_quiet_lanes(now - (now - last_given < kPauseTime ? kPatienceBesideOthers : kPauseTime));
  if (const Duty duty = timer.duty(now, timer.end_of_rest); duty != Duty::kWatch)
    return duty == Duty::kRest ? Next::kRest : Next::kEnd;
  return !any_has_work && now - last_given > kLinger && may_sleep() ? Next::kSleep : Next::kRound;
}

std::chrono::nanoseconds length_of_nap(Moment pause_begins) {
  const std::chrono::nanoseconds left = pause_begins - std::chrono::steady_clock::now();
  return left.count() > 0 && left < kTick ? left : kTick;
}

void run_timer() {
  HoldTimer& timer = global<HoldTimer>();
  const UnheardErrors unheard;
  for (;;) {
    Next next = Next::kRound;
    try {
      next = run_timer_round();
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the next round tries again
    }
    if (next == Next::kEnd) break;
    if (next == Next::kRound) timer.thread.nap(length_of_nap(timer.pause_begins));
    if (next == Next::kSleep) {
      hold_timer_is_awake = false;
      timer.thread.sleep_until_woken();
      hold_timer_is_awake = true;
    }
    if (next == Next::kRest) timer.thread.sleep_unless_woken(timer.end_of_rest - std::chrono::steady_clock::now());
  }
  timer.is_running = false;
}

}  // namespace

bool start_hold_timer(DutyOfTimer duty) {
  HoldTimer& timer = global<HoldTimer>();
  timer.is_stopping = false;
  timer.duty = duty;
  timer.is_running = true;
  if (timer.thread.start("cudart_lite", run_timer)) return true;
  timer.is_running = false;
  return false;
}

bool hold_timer_ends_within(std::chrono::milliseconds patience) {
  HoldTimer& timer = global<HoldTimer>();
  timer.thread.wake();
  const Moment deadline = std::chrono::steady_clock::now() + patience;
  while (timer.is_running && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(kTick);
  return !timer.is_running;
}

void stop_hold_timer() {
  HoldTimer& timer = global<HoldTimer>();
  timer.is_stopping = true;
  timer.thread.wake();
  timer.thread.join();
  timer.is_running = false;
}

void wake_sleeping_hold_timer() {
  if (hold_timer_sleeps.exchange(false)) global<HoldTimer>().thread.wake();
}

}  // namespace cudart_lite_impl
