// What the lanes of one context's frame over all streams share. It serves frame after frame. Thread-safe.
#pragma once

#include "frames/held_rounds.h"

namespace cudart_lite_impl {

class SharedFrame {
 public:
  struct Outcome {
    cudaError_t error = cudaSuccess;  // the first
    Submission dearest = Submission::kNone;
  };

  explicit SharedFrame(const ContextRef& context) : rounds_(context) {}

  const ContextRef& context() const { return rounds_.context(); }
  HeldRounds& rounds() { return rounds_; }

  bool is_automatic() const { return is_automatic_; }

  void start(bool is_automatic) {
    is_automatic_ = is_automatic;
    rounds_.start_frame();
    const std::lock_guard guard(lock_);
    outcome_ = {};
  }

  // Of the lanes that have left the frame, and of the held rounds.
  Outcome outcome() {
    const std::lock_guard guard(lock_);
    return outcome_;
  }

  void note(Outcome part) {
    const std::lock_guard guard(lock_);
    if (outcome_.error == cudaSuccess) outcome_.error = part.error;
    outcome_.dearest = std::max(outcome_.dearest, part.dearest);
  }

  void lose_rounds(cudaError_t error) {
    if (rounds_.give_up()) note({error});
  }

  // An automatic frame has no end to report a loss, so a lane that leaves it hands over what it has yet to tell.
  std::atomic<cudaError_t> untold_loss{cudaSuccess};
  // Set before any frame's is, and never cleared.
  static inline std::atomic<bool> any_had_untold_loss{false};

 private:
  HeldRounds rounds_;
  std::atomic<bool> is_automatic_{false};
  SpinLock lock_;
  Outcome outcome_;
};

}  // namespace cudart_lite_impl
