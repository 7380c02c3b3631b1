// A short run with automatic frames, which the clock cuts as it may.
#pragma once

#include "tests/support/scenes.h"

// Gives how many frames the counters say that it had.
inline uint64_t run_automatic_frames(cudaStream_t stream, int* total) {
  const cudartLiteFrameCounters before = frame_counters();
  EXPECT_OK(cudartLiteSetAutomaticFrames(1));
  for (int step = 0; step < 5; ++step) {
    for (int i = 0; i < 30; ++i) launch_add(total, 1, stream);
    if (step != 4) {
      EXPECT_OK(cudaStreamSynchronize(stream));
    }
  }
  EXPECT_OK(cudartLiteSetAutomaticFrames(0));
  const cudartLiteFrameCounters counted = counted_since(before);
  return counted.replayed + counted.patched + counted.rebuilt + counted.plain;
}
