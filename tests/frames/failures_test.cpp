// Recorded work runs once, or the program is told.
#include <thread>

#include "tests/frames/fixture.h"

namespace {

class SimulatedFailures : public StepsOnSimulator {
 protected:
  void SetUp() override {
    StepsOnSimulator::SetUp();
    if (IsSkipped()) return;
    warm_up([&] { add(0, 5); });
    ASSERT_OK(cudartLiteFrameBegin(frame_for(stream_)));
    add(1, 5);
  }

  // No graph can be launched, and the kernels only up to the nth.
  static void fail_launches(uint64_t nth = 1) {
    SIMULATOR(Inject)("cuGraphLaunch", 1, CUDA_ERROR_OUT_OF_MEMORY, true);
    SIMULATOR(Inject)("cuLaunchKernel", nth, CUDA_ERROR_OUT_OF_MEMORY, true);
    SIMULATOR(Inject)("cuLaunchKernelEx", nth, CUDA_ERROR_OUT_OF_MEMORY, true);
  }

  cudaError_t end() { return cudartLiteFrameEnd(frame_for(stream_)); }
};

TEST_P(SimulatedFailures, LostWorkFailsEveryWaitAndTheEnd) {
  fail_launches();
  EXPECT_FAILS(cudaStreamSynchronize(stream_), cudaErrorMemoryAllocation);
  EXPECT_FAILS(cudaStreamSynchronize(stream_), cudaErrorMemoryAllocation);
  EXPECT_FAILS(cudaDeviceSynchronize(), cudaErrorMemoryAllocation);
  EXPECT_FAILS(cudartLiteFrameFlush(frame_for(stream_)), cudaErrorMemoryAllocation);
  EXPECT_FAILS(end(), cudaErrorMemoryAllocation);
  SIMULATOR(ClearInjections)();
  step([&] { add(100, 5); });
  EXPECT_EQ(word(), 500);
}

TEST_P(SimulatedFailures, ARetryRunsWhatIsLeftOnce) {
  fail_launches(3);
  EXPECT_FAILS(cudaStreamSynchronize(stream_), cudaErrorMemoryAllocation);
  SIMULATOR(ClearInjections)();
  add(10);
  EXPECT_EQ(word(), 15);
  EXPECT_OK(end());
  EXPECT_EQ(word(), 15);
}

TEST_P(SimulatedFailures, TheOwnerHearsOfWhatAnotherThreadCouldNotSubmit) {
  fail_launches();
  std::jthread([&] { EXPECT_FAILS(cudaStreamSynchronize(stream_), cudaErrorMemoryAllocation); }).join();
  EXPECT_FAILS(end(), cudaErrorMemoryAllocation);
}

TEST_P(SimulatedFailures, AnotherFrameOnTheStreamLosesNothing) {
  fail_launches();
  EXPECT_FAILS(cudartLiteFrameBegin(stream_),
               GetParam() == FrameKind::kOneStream ? cudaErrorIllegalState : cudaErrorMemoryAllocation);
  SIMULATOR(ClearInjections)();
  EXPECT_OK(end());
  EXPECT_EQ(word(), 5);
}

TEST_P(SimulatedFailures, ALaunchThatFailsDoesNotRunLater) {
  int amount = 1;
  int accepted = 5;
  void* arguments[] = {&words_, &amount};
  fail_launches();
  for (int i = 0; i < 3000; ++i)
    accepted += cudaLaunchKernel(add_kernel(), 1, 1, arguments, 0, stream_) == cudaSuccess ? 1 : 0;
  cudaGetLastError();
  SIMULATOR(ClearInjections)();
  EXPECT_OK(end());
  EXPECT_EQ(word(), accepted);
}

TEST_P(SimulatedFailures, DestroyingTheStreamDoesNotHideLostWork) {
  const cudaStream_t frame = frame_for(stream_);
  fail_launches();
  const cudaError_t destroyed = cudaStreamDestroy(stream_);
  SIMULATOR(ClearInjections)();
  const cudaError_t ended = cudartLiteFrameEnd(frame);
  cudaGetLastError();
  ASSERT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(words_[0] == 5, ended == cudaSuccess) << words_[0];
  if (destroyed == cudaSuccess) cudaStreamCreate(&stream_);
}

TEST_P(SimulatedFailures, AReadBackThatFailedWritesNothingLater) {
  ASSERT_OK(end());
  const DeviceInts data;
  step(nullptr, [&] {
    launch_add(data.get(), 9, nullptr);
    fail_launches();
    EXPECT_FAILS(cudaMemcpy(words_ + 1, data.get(), sizeof(int), cudaMemcpyDeviceToHost), cudaErrorMemoryAllocation);
    SIMULATOR(ClearInjections)();
    words_[1] = 123;
  });
  EXPECT_EQ(data.first(), 9);
  EXPECT_EQ(words_[1], 123);
}

// Both threads close the same lane, which this one then opens again.
TEST_P(SimulatedFailures, AnotherThreadsFrameDoesNotTakeTheError) {
  ASSERT_OK(end());
  void* managed = nullptr;
  ASSERT_OK(cudaMallocManaged(&managed, sizeof(int), cudaMemAttachGlobal));
  fail_launches();
  const std::jthread other([](const std::stop_token& stop) {
    while (!stop.stop_requested()) cudart_lite::Frame(cudartLiteAllStreams).end();
  });
  for (int i = 0; i < 2000 && !HasFailure(); ++i) {
    cudaMemsetAsync(managed, 0, sizeof(int), stream_);
    ASSERT_OK(cudartLiteFrameBegin(stream_));
    add(1);
    if (i % 2 == 0) std::this_thread::yield();
    EXPECT_NE(cudartLiteFrameEnd(stream_), cudaSuccess) << "round " << i;
  }
  cudaGetLastError();
}

TEST_P(SimulatedFailures, ARareRefusedPatchDoesNotEndTheGraph) {
  ASSERT_OK(end());
  int cached = 0;
  for (int i = 1; i <= 200; ++i) {
    if (i % 20 == 0) SIMULATOR(Inject)("cuGraphExecKernelNodeSetParams", 3, CUDA_ERROR_INVALID_VALUE, false);
    const bool hit = is_cached([&] { add(i, 5); });
    if (i > 180) cached += hit ? 1 : 0;
  }
  EXPECT_EQ(SIMULATOR(ClearInjections)(), 0U);
  EXPECT_GE(cached, 15);
  EXPECT_EQ(word(), 5 + 5 * 200 * 201 / 2);
}

TEST_P(SimulatedFailures, AReadBackReportsAKernelsFault) {
  skips_clean_up_ = true;
  int* freed = DeviceInts().get();
  const DeviceInts data;
  int value = 0;
  launch_add(freed, 1, stream_);
  EXPECT_FAILS(cudaMemcpy(&value, data.get(), sizeof value, cudaMemcpyDeviceToHost), cudaErrorIllegalAddress);
  end();
}

FOR_BOTH_KINDS(SimulatedFailures);

}  // namespace
