// A call that may record. It finds the lane, and if that is automatic, sees that the work is not held for long.
#pragma once

#include "frames/automatic.h"
#include "frames/lanes.h"

namespace cudart_lite_impl {

class PacedCall {
 public:
  PacedCall() = default;
  PacedCall(const PacedCall&) = delete;
  PacedCall& operator=(const PacedCall&) = delete;
  ~PacedCall() {
    if (automatic_lane_ != nullptr) leave();
  }

  // The lane that records this thread's work on `stream` in its current context, or null. It lives as long as this.
  ALWAYS_INLINE Lane* lane_for(CUstream stream) {
    if (automatic_frames_record.load(std::memory_order_relaxed)) return arrive(stream);
    Lane* const lane = recording_lane(stream, held_);
    return lane != nullptr && !lane->is_automatic() ? lane : nullptr;
  }
  // For a launch or a transfer: whether it is better not recorded.
  bool is_lone() const { return automatic_lane_ != nullptr && automatic_lane_->leaves_lone_call(); }
  // `identity` tells the work from other sorts.
  void note_recorded(uint64_t identity) { recorded_ = identity; }
  // Whether the work would be submitted at once, and by itself. If so, the driver is to have it.
  bool is_new_opening(uint64_t identity) { return automatic_lane_ != nullptr && goes_while_timer_wakes(identity); }
  // It is a copy or fill that frames can take.
  void note_transfer() const;

  static void note_unrecorded(const CallOrder& order);

 private:
  Lane* arrive(CUstream stream);
  bool goes_while_timer_wakes(uint64_t identity);
  void leave();

  SharedLane held_;
  Lane* automatic_lane_ = nullptr;
  uint32_t sends_at_arrival_ = 0;
  std::optional<uint64_t> recorded_;
};

}  // namespace cudart_lite_impl
