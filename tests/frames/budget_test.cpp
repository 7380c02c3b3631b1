// How much memory the cached graphs take, and that the ones in use are kept.
#include <list>

#include "tests/frames/fixture.h"

namespace {

constexpr ptrdiff_t kMiB = 1 << 20;

class MeasuredBudget : public ColdSteps {
 protected:
  static ptrdiff_t used_bytes() {
    size_t free = 0;
    size_t total = 0;
    EXPECT_OK(cudaDeviceSynchronize());
    EXPECT_OK(cudaMemGetInfo(&free, &total));
    return static_cast<ptrdiff_t>(total - free);
  }

  // The device memory that it takes to run this many sequences of four kernels, a few times each, on each stream.
  ptrdiff_t bytes_taken(size_t stream_count, int sequences) {
    const std::list<Stream> streams(stream_count);
    const DeviceInts total;
    for (int stage = 0; stage < 4; ++stage) launch_stage(stage, words_, stream_);
    const ptrdiff_t before = used_bytes();
    unsigned expected = 0;
    for (const Stream& stream : streams) {
      for (int i = 0; i < 4 * sequences; ++i) {
        step(stream, [&] {
          for (int place = 0; place < 4; ++place) {
            const int stage = i / 4 >> 2 * place & 3;
            launch_stage(stage, total.get(), stream);
            expected = expected * 3 + stage;
          }
        });
      }
      EXPECT_EQ(static_cast<unsigned>(total.first()), expected);
    }
    return used_bytes() - before;
  }

  // A GPU hands memory to the driver in large pieces.
  static ptrdiff_t slack() { return is_simulated() ? 0 : 16 * kMiB; }
};

TEST_P(MeasuredBudget, Is64MiBOverAllStreams) {
  start();
  EXPECT_LE(bytes_taken(32, 64), 64 * kMiB + slack());
  EXPECT_GT(frame_counters().replayed, 0U);
}

TEST_P(MeasuredBudget, CanBeLowered) {
  setenv("CUDART_LITE_GRAPH_BUDGET", "4", 1);
  start();
  EXPECT_LE(bytes_taken(4, 128), 4 * kMiB + slack());
  warm_up([&] { add(1, 9); });
  EXPECT_TRUE(is_cached([&] { add(1, 9); }));
}

TEST_P(MeasuredBudget, OfZeroLeavesPlainCalls) {
  setenv("CUDART_LITE_GRAPH_BUDGET", "0", 1);
  start();
  EXPECT_LE(bytes_taken(2, 16), slack());
  EXPECT_EQ(frame_counters().plain, 2U * 16 * 4);
}

using Scenes = Steps;

TEST_P(Scenes, TwoHundredOnOneStreamAllKeepTheirGraphs) {
  const std::vector<cudart_lite::Scene> scenes(200);
  const DeviceInts out;
  int cached = 0;
  for (int round = 1; round <= kWarmSteps; ++round) {
    cached = 0;
    for (const cudart_lite::Scene& scene : scenes) {
      const auto inside = scene.enter();
      cached += is_cached([&] {
        for (int i = 0; i < 52; ++i) launch_fall(out.get(), stream_);
      })
                    ? 1
                    : 0;
    }
  }
  EXPECT_EQ(cached, 200);
  for (const cudart_lite::Scene& scene : scenes) {
    const auto inside = scene.enter();
    EXPECT_EQ(read_int(steps_symbol()), 52 * kWarmSteps);
  }
}

// Their kernels stay in the nodes of graphs that other scenes go on using.
TEST_P(Scenes, MayEndBetweenFramesAndInsideThem) {
  for (int i = 0; i < 20; ++i) {
    std::optional<cudart_lite::Scene> scene(std::in_place);
    const auto body = [&] {
      const auto inside = scene->enter();
      add(1, 2 + i % 7);
    };
    warm_up(body);
    step([&] {
      body();
      if (i % 2 == 0) scene.reset();
      add(1, 2 + i % 7);
    });
    EXPECT_EQ(word(), (kWarmSteps + 2) * (2 + i % 7));
    words_[0] = 0;
  }
}

FOR_BOTH_KINDS(MeasuredBudget);
FOR_BOTH_KINDS(Scenes);

}  // namespace
