// A frame over every stream, with the threads of a job system inside it.
#include <atomic>
#include <thread>

#include "tests/frames/fixture.h"

namespace {

using cudart_lite::Frame;

// What the stages 0, 1, 2, ... leave.
int staged(int launches) {
  unsigned total = 0;
  for (int i = 0; i < launches; ++i) total = total * 3 + i % kStages;
  return static_cast<int>(total);
}

TEST(Jobs, OnlyTheOpenerEndsTheFrameAndAnyThreadFlushesIt) {
  const Stream stream;
  const DeviceInts total;
  int seen = 0;
  const auto read_by_driver = [&] {
    EXPECT_EQ(cuMemcpyDtoH(&seen, reinterpret_cast<CUdeviceptr>(total.get()), sizeof seen), CUDA_SUCCESS);
    return seen;
  };
  EXPECT_FAILS(cudartLiteFrameFlush(cudartLiteAllStreams), cudaErrorIllegalState);
  Frame frame(cudartLiteAllStreams);
  launch_add(total.get(), 1, stream);
  std::jthread([&] {
    launch_add(total.get(), 10, stream);
    EXPECT_EQ(read_by_driver(), 1) << "it was not recorded";
    EXPECT_FAILS(cudartLiteFrameBegin(cudartLiteAllStreams), cudaErrorIllegalState);
    EXPECT_FAILS(cudartLiteFrameEnd(cudartLiteAllStreams), cudaErrorIllegalState);
    EXPECT_OK(cudartLiteFrameFlush(cudartLiteAllStreams));
    EXPECT_EQ(read_by_driver(), 11);
    launch_add(total.get(), 100, stream);
  }).join();
  EXPECT_OK(frame.end());
  EXPECT_EQ(read_by_driver(), 111);
}

// As a job that calls cuBLAS does, on a thread that has made no CUDA call yet.
TEST(Jobs, AFlushMayBeAThreadsFirstCall) {
  const Frame frame(cudartLiteAllStreams);
  std::jthread([] { EXPECT_OK(cudartLiteFrameFlush(cudartLiteAllStreams)); }).join();
}

// Frames begin and end, over all streams and on this one, at moments that have nothing to do with the launches.
TEST(Jobs, OneStreamKeepsEachThreadsOrderWhileFramesComeAndGo) {
  constexpr int kLaunches = 20000;
  constexpr int kWorkers = 3;
  const Stream stream;
  const DeviceInts totals(kWorkers);
  cudaStream_t streams[kWorkers] = {nullptr, stream, stream};
  std::atomic<int> working = kWorkers;
  const auto work = [&](int worker) {
    for (int i = 0; i < kLaunches; ++i) launch_stage(i % kStages, totals.get() + worker, streams[worker]);
    EXPECT_OK(cudaGetLastError());
    --working;
  };
  const auto open_frames = [&](cudaStream_t frame) {
    while (working != 0) {
      EXPECT_OK(cudartLiteFrameBegin(frame));
      std::this_thread::yield();
      EXPECT_OK(cudartLiteFrameEnd(frame));
    }
  };
  {
    const std::jthread threads[] = {std::jthread(open_frames, cudartLiteAllStreams),
                                    std::jthread(open_frames, streams[1]), std::jthread(work, 0), std::jthread(work, 1),
                                    std::jthread(work, 2)};
  }
  EXPECT_EQ(totals.read(), std::vector(kWorkers, staged(kLaunches)));
}

TEST(Jobs, MoreStreamsThanKeepTheirGraphs) {
  const std::vector<Stream> streams(300);
  const DeviceInts total;
  for (int steps = 0; steps < 3; ++steps) {
    const Frame frame(cudartLiteAllStreams);
    for (const Stream& stream : streams) launch_add(total.get(), 1, stream), launch_add(total.get(), 1, stream);
  }
  EXPECT_EQ(total.first(), 3 * 2 * 300);
}

}  // namespace
