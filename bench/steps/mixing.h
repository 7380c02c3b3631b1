// Small kernels of which each mixes one buffer into another. They can be undone, so a lost, repeated or misplaced
// launch stays in the result for good.
#pragma once

#include "bench/steps/stream_simulation.h"

class MixingSimulation : public StreamSimulation {
 protected:
  static constexpr int kWords = 16384;
  static constexpr int kKernels = 9;
  // Each kernel reads this many words further on than the last, and the first this many from the start.
  static constexpr int kShift = 257;

  // `words` is a power of two.
  explicit MixingSimulation(int buffers, unsigned words = kWords) : StreamSimulation(buffers, words), words_(words) {}

  void mix(int kernel, int to, int from, unsigned argument, cudaStream_t stream) const;
  void mix(int kernel, int to, int from, unsigned argument) const { mix(kernel, to, from, argument, stream_); }
  // Even turns mix buffer `first + 1` into `first`, and odd turns the other way.
  void mix_pair(int turn, int first, unsigned argument, cudaStream_t stream) const {
    mix(turn % 2, first + turn % 2, first + 1 - turn % 2, argument, stream);
  }

 private:
  unsigned words_;
};
