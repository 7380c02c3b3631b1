#include "frames/automatic.h"

#include <utility>

#include "base/fork.h"
#include "base/log.h"
#include "base/settings.h"
#include "base/static_mutex.h"
#include "base/thread.h"
#include "frames/hold_timer.h"
#include "frames/lanes.h"
#include "frames/other_libraries.h"

namespace cudart_lite_impl {
namespace {

// Held over starting and stopping the timer, which never takes it.
constinit StaticMutex switching;
bool has_exit_handler = false;
std::atomic<bool> is_shutting_down{false};

// Held over opening and closing automatic frames.
constinit StaticMutex opening;
// While it is set, they count as one open frame, so that every call comes by.
std::atomic<bool> is_armed{false};

// Both need `opening`.
void arm() {
  if (!is_armed.exchange(true)) ++open_frame_count;
}
cudaError_t close_and_disarm() {
  TRY(close_automatic_frames(/*only_dead=*/false));
  if (is_armed.exchange(false)) --open_frame_count;
  return cudaSuccess;
}

// The caller has stopped their recording.
cudaError_t disarm() {
  const std::lock_guard lock(opening);
  return is_armed && !automatic_frames_record ? close_and_disarm() : cudaSuccess;
}

// While they gain nothing they rest, disarmed, and so cost nothing either.
Duty watch_or_rest(Moment now, Moment& end_of_rest) {
  if (is_armed && !automatic_merit.is_spent()) return Duty::kWatch;
  const std::lock_guard lock(opening);
  if (is_armed) {
    if (close_and_disarm() != cudaSuccess) return Duty::kWatch;
    end_of_rest = now + automatic_merit.begin_rest();
    count_rest();
  }
  if (now < end_of_rest || !automatic_frames_record) return Duty::kRest;
  arm();
  return Duty::kWatch;
}

Duty duty_of_timer(Moment now, Moment& end_of_rest) {
  const bool is_last_round = is_shutting_down;
  if (check_automatic_frames()) return is_last_round ? Duty::kEnd : watch_or_rest(now, end_of_rest);
  (void)disarm();
  return is_armed && !is_last_round ? Duty::kWatch : Duty::kEnd;
}

// Nothing if they may be on.
std::optional<Obstacle> find_obstacle() {
  if (frames_setting() == FramesSetting::kOff) return Obstacle{"CUDART_LITE_FRAMES turns all frames off"};
  if (launches_may_block()) return Obstacle{"CUDA_LAUNCH_BLOCKING is set"};
  if (const char* library = other_library_with_gpu_work())
    return Obstacle{"they cannot see the CUDA work of ", library};
  if (!automatic_frames_record && os::would_starve_a_new_thread())
    return Obstacle{"a real-time thread on one core would leave theirs no time"};
  return std::nullopt;
}

void tell_of(const Obstacle& obstacle) {
  note_automatic_frames(obstacle);
  log(cudartLiteLogWarning, "automatic frames are off: %s%s", obstacle.what, obstacle.name);
}

// Closing stops at a lane that has a failure to tell of, and nobody will try again.
cudaError_t disarm_for_good() {
  const auto is_automatic = [](const Lane& lane) { return lane.is_automatic(); };
  (void)visit_lanes(nullptr, is_automatic, [](Lane& lane) {
    (void)lane.submit(Cause::kFlush);
    return cudaSuccess;
  });
  return disarm();
}

// The thread must be gone before its code is, and before the driver ends.
void stop_at_exit() {
  if (is_forked_child() || os::other_threads_are_killed()) return;
  automatic_frames_record = false;
  is_shutting_down = true;
  // The exit leaves the locks to the timer. One may be held for ever, by a thread that is stuck in the driver or by
  // the call that a signal's handler has interrupted.
  if (os::process_is_exiting() && !hold_timer_ends_within(std::chrono::seconds(1))) return;
  std::unique_lock lock(switching);
  automatic_frames_record = false;  // another thread may just have turned them on
  stop_hold_timer();
  lock.unlock();
  try {
    const ActiveCall call;
    if (call.may_go_on() == cudaSuccess) log_if_failed(disarm_for_good(), "submitting automatic frames at the end");
  } catch (const std::bad_alloc&) {
    log_if_failed(cudaErrorMemoryAllocation, "submitting automatic frames at the end");
  }
}

void arrange_stop_at_exit() {
  static constinit os::ExitWatch exit_watch;
  os::call_at_exit(stop_at_exit);
  exit_watch.arm();
}

}  // namespace

cudaError_t turn_automatic_frames_on() {
  if (const std::optional<Obstacle> obstacle = find_obstacle()) {
    tell_of(*obstacle);
    return cudaSuccess;
  }
  const std::lock_guard lock(switching);
  if (automatic_frames_record) return cudaSuccess;
  if (is_shutting_down) return fail(cudaErrorCudartUnloading, "the library is being unloaded");
  if (!std::exchange(has_exit_handler, true)) arrange_stop_at_exit();
  stop_hold_timer();
  // The timer's first round waits for this, and so finds them armed.
  const std::lock_guard arming(opening);
  automatic_merit.reset();
  if (!start_hold_timer(duty_of_timer))
    return fail(cudaErrorOperatingSystem, "the thread that automatic frames need cannot be started");
  arm();
  automatic_frames_record = true;
  note_automatic_frames(std::nullopt);
  return cudaSuccess;
}

cudaError_t turn_automatic_frames_off() {
  const std::lock_guard lock(switching);
  if (automatic_frames_record.exchange(false)) note_automatic_frames(Obstacle{"the program has turned them off"});
  TRY(disarm());
  stop_hold_timer();
  return cudaSuccess;
}

bool check_automatic_frames() {
  if (!automatic_frames_record) return false;
  if (other_library_with_gpu_work() == nullptr) return true;
  if (automatic_frames_record.exchange(false)) {
    wake_hold_timer();
    tell_of(*find_obstacle());
  }
  return false;
}

void open_automatic_frame(const ContextRef& context) {
  const std::lock_guard lock(opening);
  if (!automatic_frames_record || !is_armed || has_shared_frame(context.id)) return;
  (void)close_automatic_frames(/*only_dead=*/true);
  (void)open_all_lanes(context, nullptr);
}

cudaError_t open_explicit_frame(const ContextRef& context) {
  const std::lock_guard lock(opening);
  if (is_armed) TRY(close_automatic_frame(context.id));
  return open_all_lanes(context, this_thread());
}

}  // namespace cudart_lite_impl
