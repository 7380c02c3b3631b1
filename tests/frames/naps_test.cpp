// Waits that submit a frame's work, in a context that blocks.
#ifndef _WIN32
#include <sys/prctl.h>

#include "tests/frames/fixture.h"

namespace {

class Naps : public ColdSteps {
 protected:
  void SetUp() override {
    ASSERT_OK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    start();
    warm_up([&] { add(0, 3); });
  }
};

TEST_P(Naps, EndWithTheWorkDone) {
  launch_slow_store(words_, 0, stream_);
  for (int value = 1; value <= 3; ++value) {
    step([&] {
      launch_slow_store(words_, 10 * value, stream_);
      EXPECT_EQ(word(), 10 * value);
      add(1, 3);
      EXPECT_EQ(word(), 10 * value + 3);
    });
  }
}

TEST_P(Naps, LeaveTheThreadItsTimerSlack) {
  constexpr unsigned long kSlack = 123'456;
  ASSERT_EQ(prctl(PR_SET_TIMERSLACK, kSlack), 0);
  const int before = prctl(PR_GET_TIMERSLACK);
  step([&] { add(1, 3), word(); });
  EXPECT_EQ(prctl(PR_GET_TIMERSLACK), before);
}

TEST_P(Naps, HideNoFault) {
  skips_clean_up_ = true;
  step([&] { launch_trap_if(false, stream_); });
  ASSERT_OK(cudartLiteFrameBegin(frame_for(stream_)));
  launch_trap_if(true, stream_);
  EXPECT_FAILS(cudaStreamSynchronize(stream_), cudaErrorLaunchFailure);
  cudartLiteFrameEnd(frame_for(stream_));
}

FOR_BOTH_KINDS(Naps);

class SimulatedNaps : public Naps {
 protected:
  // How often the wait after `body` looks at its stream, if that always seems busy.
  uint64_t looks_after(const std::function<void()>& body) {
    uint64_t looks = 0;
    step([&] {
      body();
      const uint64_t before = SIMULATOR(Calls)("cuStreamQuery");
      SIMULATOR(Inject)("cuStreamQuery", 1, CUDA_ERROR_NOT_READY, true);
      word();
      SIMULATOR(ClearInjections)();
      looks = SIMULATOR(Calls)("cuStreamQuery") - before;
    });
    return looks;
  }
};

TEST_P(SimulatedNaps, AreFew) {
  const uint64_t looks = looks_after([&] { add(1, 3); });
  EXPECT_GE(looks, 1U);
  EXPECT_LE(looks, 16U);
  EXPECT_EQ(word(), 3);
}

TEST_P(SimulatedNaps, AreOnlyForAWaitThatSubmits) {
  EXPECT_EQ(looks_after([&] { add(1, 3), cudartLiteFrameFlush(frame_for(stream_)); }), 0U);
}

TEST_P(SimulatedNaps, AreOnlyForAContextThatBlocks) {
  for (const unsigned flags : {cudaDeviceScheduleSpin, cudaDeviceScheduleYield}) {
    ASSERT_OK(cudaSetDeviceFlags(flags));
    EXPECT_EQ(looks_after([&] { add(1, 3); }), 0U);
  }
}

FOR_BOTH_KINDS(SimulatedNaps);

}  // namespace
#endif
