// What checked mode knows of one lane: whether a call that we cannot see would overtake its work, and whether one has.
#pragma once

#include <atomic>

#include "launch/frame_hooks.h"

namespace cudart_lite_impl {

bool current_scene_is_checked();

// Whether this thread has flushed since it began a frame or gave one work. If so, it could not know of what other
// threads have recorded.
inline constinit thread_local bool thread_has_flushed = false;

// Thread-safe, and it waits for no lane, so it may be used inside anybody's call of the driver.
class BypassWatch {
 public:
  void start_frame() { is_checked_.store(current_scene_is_checked(), std::memory_order_relaxed); }
  bool is_checked() const { return is_checked_.load(std::memory_order_relaxed); }

  // Checked mode runs each launch at once, and the lane counts as holding it until it would have been submitted.
  void note_held(const void* thread) {
    is_checked_ = true;
    holder_ = thread;
    thread_has_flushed = false;
  }
  void note_submitted() {
    if (holder() != nullptr && !waits_only_to_check) holder_ = nullptr;
  }
  // The thread that gave it work last, or null if it counts as holding none.
  const void* holder() const { return holder_.load(std::memory_order_relaxed); }

  // `what` has overtaken the work. Only the first counts until it is taken.
  void note_finding(const char* what);
  bool take_finding() { return has_finding_.load(std::memory_order_relaxed) && has_finding_.exchange(false); }

 private:
  std::atomic<bool> is_checked_{false};
  std::atomic<bool> has_finding_{false};
  std::atomic<const void*> holder_{nullptr};
};

// With the latest finding of any lane.
COLD cudaError_t fail_for_bypass();

}  // namespace cudart_lite_impl
