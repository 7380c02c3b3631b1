// What the counters and the report say of frames.
#include <thread>

#include "tests/frames/fixture.h"

namespace {

using Report = Steps;
FOR_BOTH_KINDS(Report);

TEST_P(Report, CountsOperationsPiecesAndGraphs) {
  EXPECT_TRUE(report_says("Frames ended: 0\n"));
  for (int i = 0; i < 10; ++i) step([&] { add(1, 20); });
  const cudartLiteFrameCounters counted = frame_counters();
  EXPECT_EQ(counted.recorded, 199U);
  EXPECT_EQ(counted.passedThrough, 1U);
  EXPECT_EQ(counted.pieces, 20U);
  EXPECT_GE(counted.graphsBuilt, 2U);
  EXPECT_TRUE(report_says(
      "Frames ended: 10\nLaunches, copies and fills: 199 recorded, 1 passed through\nPieces: 20, or 2.0 a frame\n"));
  EXPECT_TRUE(report_says(": splits 0, passed through 1\n  Why: the driver had not yet accepted"));
  EXPECT_EQ(word(), 200);
}

TEST_P(Report, AReplayedFrameDoesNotHideWhatPassedThrough) {
  const DeviceInts device;
  int* managed = nullptr;
  ASSERT_OK(cudaMallocManaged(reinterpret_cast<void**>(&managed), sizeof(int)));
  const auto body = [&] {
    for (int i = 0; i < 100; ++i) EXPECT_OK(cudaMemsetAsync(managed, 0, sizeof(int), stream_));
    EXPECT_OK(cudaMemsetAsync(device.get(), 0, sizeof(int), stream_));
  };
  warm_up(body);
  const cudartLiteFrameCounters before = frame_counters();
  step(body);
  const cudartLiteFrameCounters counted = counted_since(before);
  EXPECT_EQ(counted.replayed, 1U);
  EXPECT_EQ(counted.recorded, 1U);
  EXPECT_EQ(counted.passedThrough, 100U);
  EXPECT_TRUE(report_says("cudaMemsetAsync: splits 0, passed through 700\n  Why: the memory is managed"));
  EXPECT_OK(cudaFree(managed));
}

TEST_P(Report, NamesEachCallThatSplitsAFrame) {
  const DeviceInts device(1 << 16);
  std::vector<int> pageable(1 << 16);
  cudaEvent_t event = nullptr;
  ASSERT_OK(cudaEventCreate(&event));
  warm_up([&] { add(1); });
  const std::function<void()> calls[] = {
      [&] { EXPECT_OK(cudaDeviceSynchronize()); },
      [&] { (void)cudaStreamQuery(stream_); },
      [&] { EXPECT_OK(cudaEventRecord(event, stream_)); },
      [&] {
        EXPECT_OK(cudaLaunchHostFunc(
            stream_, [](void*) {}, nullptr));
      },
      [&] { EXPECT_OK(cudaMemcpyAsync(device.get(), pageable.data(), device.bytes(), cudaMemcpyDefault, stream_)); },
      [&] { EXPECT_OK(cudartLiteFrameFlush(frame_for(stream_))); },
      [&] { EXPECT_OK(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1)); }};
  for (const auto& call : calls) {
    step([&] {
      add(1);
      call();
      call();
      add(1);
    });
  }
  EXPECT_TRUE(report_says("cudaDeviceSynchronize: splits 1, passed through 0\n  Why: the call may wait"));
  EXPECT_TRUE(report_says("cudaStreamQuery: splits 1, passed through 0\n  Why: the call asks"));
  EXPECT_TRUE(report_says("cudaEventRecord: splits 1, passed through 0\n  Why: an event"));
  EXPECT_TRUE(report_says("cudaLaunchHostFunc: splits 1, passed through 0\n  Why: the call takes"));
  EXPECT_TRUE(report_says("cudaMemcpyAsync: splits 1, passed through 2\n  Why: the copy or fill blocks"));
  EXPECT_TRUE(report_says("cudartLiteFrameFlush: splits 1, passed through 0\n  Why: the program flushed"));
  EXPECT_TRUE(report_says("Calls that outdated every graph: 1, the latest cudaDeviceSetCacheConfig\n"));
  EXPECT_OK(cudaEventDestroy(event));
}

TEST_P(Report, AWaitAtTheEndOfTheStepIsNoSplit) {
  warm_up([&] {
    add(1);
    EXPECT_OK(cudaStreamSynchronize(stream_));
  });
  EXPECT_FALSE(report_says("cudaStreamSynchronize"));
}

TEST_P(Report, ACallbacksCallsDoNotTakeTheBlame) {
  const auto callback = [](const cudartLiteLaunchInfo*, void*) {
    EXPECT_OK(cudaStreamSynchronize(cudaStreamPerThread));
  };
  EXPECT_OK(cudartLiteSetLaunchCallbacks(callback, nullptr, nullptr));
  step([&] { add(1); });
  EXPECT_TRUE(report_says("passed through 1"));
  EXPECT_FALSE(report_says("cudaStreamSynchronize"));
}

TEST_P(Report, FillsOfHostMemoryAreToldApart) {
  step([&] { EXPECT_OK(cudaMemsetAsync(words_, 0, 4, stream_)); });
  EXPECT_TRUE(report_says("passed through 1\n  Why: the copy or fill touches only host memory"));
}

using SimulatedReport = StepsOnSimulator;
FOR_BOTH_KINDS(SimulatedReport);

TEST_P(SimulatedReport, LostWorkIsNotCounted) {
  step([&] { add(1); });
  const cudartLiteFrameCounters before = frame_counters();
  for (const char* way : {"cuLaunchKernel", "cuGraphLaunch"}) SIMULATOR(Inject)(way, 1, CUDA_ERROR_OUT_OF_MEMORY, true);
  EXPECT_OK(cudartLiteFrameBegin(frame_for(stream_)));
  add(1, 3);
  EXPECT_FAILS(cudartLiteFrameEnd(frame_for(stream_)), cudaErrorMemoryAllocation);
  EXPECT_EQ(counted_since(before).recorded, 0U);
  EXPECT_EQ(counted_since(before).pieces, 0U);
}

TEST_P(Report, WorkOutsideFramesIsNotCounted) {
  add(1, 3);
  step([&] { std::thread([&] { launch_add(words_ + 1, 1, cudaStreamPerThread); }).join(); });
  // Only a frame over all streams claims other threads' work.
  EXPECT_EQ(frame_counters().passedThrough, GetParam() == FrameKind::kAllStreams ? 1U : 0U);
  EXPECT_EQ(frame_counters().recorded, 0U);
}

TEST_P(Report, AFileThatCannotBeWrittenIsNamed) {
  EXPECT_FAILS(cudartLiteFrameWriteReport("/no/such/folder/report"), cudaErrorOperatingSystem,
               "/no/such/folder/report");
}

}  // namespace
