// Notices that a warp waits in a loop for another thread, so that the other thread can be given its turn.
// A wrong answer costs only time: any order of threads is one that a GPU may choose.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

namespace cudart_lite_impl::ptx {

class SpinDetector {
 public:
  // A lane read memory in a way that sees other threads' writes, and left it unchanged.
  void observe(const void* place, uint64_t value) {
    observation_ = (observation_ ^ reinterpret_cast<uint64_t>(place)) * kMixer;
    observation_ = (observation_ ^ value) * kMixer + 1;
  }

  // After an instruction that may have observed memory. True if the warp keeps seeing what it saw before.
  bool finish_observation(const void* instruction) {
    if (observation_ == 0) return false;
    polled_ = true;
    const uint64_t seen = std::exchange(observation_, 0) ^ reinterpret_cast<uint64_t>(instruction);
    if (std::ranges::find(recent_, seen) != recent_.end()) return ++repeats_ % kRepeatsInSpin == 0;
    recent_[next_++ % recent_.size()] = seen;
    repeats_ = 0;
    return false;
  }

  // A weaker sign, for loops that observations miss: a fence, a sleep or a look at the clock.
  void suspect() { polled_ = true; }
  // Whether there was any sign since the last call.
  bool take_suspicion() { return std::exchange(polled_, false); }

 private:
  static constexpr uint64_t kMixer = 0x9E3779B97F4A7C15;
  static constexpr unsigned kRepeatsInSpin = 3;

  uint64_t observation_ = 0;
  std::array<uint64_t, 8> recent_ = {};
  unsigned next_ = 0;
  unsigned repeats_ = 0;
  bool polled_ = false;
};

}  // namespace cudart_lite_impl::ptx
