// Recorded work stays on its stream, and waits for nothing that it would not wait for without a frame.
#include <atomic>
#include <chrono>
#include <thread>

#include "tests/frames/fixture.h"

namespace {

using Streams = Steps;
using SimulatedStreams = StepsOnSimulator;

// Loading one waits for every running kernel on a GPU, but not on the simulator.
size_t simulated_modules() { return is_simulated() ? SIMULATOR(Live)("modules") : 0; }

TEST_P(Streams, ThePerThreadStreamWaitsForWorkThatAnotherThreadSubmitted) {
  for (int i = 1; i <= kWarmSteps; ++i) {
    step(cudaStreamPerThread, [&] {
      launch_slow_store(words_, i, cudaStreamPerThread);
      std::jthread([] { cudaStreamQuery(cudaStreamLegacy); }).join();
    });
    if (i % 2 == 0) {
      EXPECT_OK(cudaStreamSynchronize(cudaStreamPerThread));
    } else {
      while (cudaStreamQuery(cudaStreamPerThread) == cudaErrorNotReady) std::this_thread::yield();
    }
    EXPECT_EQ(words_[0], i);
  }
}

TEST_P(Streams, WorkThatAnotherThreadSubmitsComesAfterThePerThreadStreamsEarlierWork) {
  for (int i = 1; i <= kWarmSteps; ++i) {
    launch_slow_store(words_, 100 * i, cudaStreamPerThread);
    step(cudaStreamPerThread, [&] {
      launch_add(words_, 1, cudaStreamPerThread);
      std::jthread([&] {
        EXPECT_OK(cudaDeviceSynchronize());
        EXPECT_EQ(words_[0], 100 * i + 1);
      }).join();
    });
  }
}

TEST_P(Streams, APerThreadFrameLeavesAnotherThreadsCaptureWhole) {
  const auto capture = [&] {
    cudaGraph_t graph = nullptr;
    EXPECT_OK(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal));
    EXPECT_OK(cudaFuncSetAttribute(add_kernel(), cudaFuncAttributeMaxDynamicSharedMemorySize, 65536));
    add(1000);
    ASSERT_OK(cudaStreamEndCapture(stream_, &graph));
    EXPECT_OK(cudaGraphDestroy(graph));
  };
  for (int i = 1; i <= 3; ++i) {
    step(cudaStreamPerThread, [&] {
      for (int launches = 0; launches < 10; ++launches) launch_add(words_, 1, cudaStreamPerThread);
      std::jthread(capture).join();
    });
    EXPECT_OK(cudaStreamSynchronize(cudaStreamPerThread));
    EXPECT_EQ(words_[0], 10 * i);
  }
}

// The first frame would like to load a kernel and take pinned memory, and later ones to build graphs.
TEST_P(Streams, FramesLeaveACaptureOnAnotherStreamWhole) {
  const Stream captured(cudaStreamNonBlocking);
  const DeviceInts data(2);
  const cudart_lite::Scene scene;
  for (const bool by_driver : {false, true}) {
    // Until the built-in kernel is loaded, a frame must not begin during a capture that the library cannot see.
    ASSERT_OK(by_driver ? scene.prepare() : cudaSuccess);
    cudaGraph_t graph = nullptr;
    size_t nodes = 0;
    if (by_driver) {
      ASSERT_EQ(cuStreamBeginCapture(captured, CU_STREAM_CAPTURE_MODE_GLOBAL), CUDA_SUCCESS);
    } else {
      ASSERT_OK(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
    }
    for (int i = 0; i < kWarmSteps; ++i) {
      step([&] {
        EXPECT_OK(cudaMemcpyAsync(data.get(), &i, sizeof i, cudaMemcpyHostToDevice, stream_));
        add(1, 4);
        launch_add(words_, 1000, captured);
      });
    }
    ASSERT_OK(cudaStreamEndCapture(captured, &graph)) << (by_driver ? "begun by the driver" : "begun by the runtime");
    EXPECT_OK(cudaGraphGetNodes(graph, nullptr, &nodes));
    EXPECT_EQ(nodes, size_t{kWarmSteps});
    EXPECT_OK(cudaGraphDestroy(graph));
  }
  EXPECT_EQ(word(), 8 * kWarmSteps);
}

TEST_P(Streams, AReadBackLeavesACaptureOnAnotherStreamWhole) {
  const Stream captured(cudaStreamNonBlocking);
  const DeviceInts data;
  const auto body = [&] {
    int value = 0;
    cudaGraph_t graph = nullptr;
    EXPECT_OK(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
    launch_add(data.get(), 1, stream_);
    const cudaError_t copied = cudaMemcpyAsync(&value, data.get(), sizeof value, cudaMemcpyDeviceToHost, stream_);
    const cudaError_t ended = cudaStreamEndCapture(captured, &graph);
    if (ended == cudaSuccess) cudaGraphDestroy(graph);
    cudaGetLastError();
    return std::pair(copied, ended);
  };
  const auto plain = body();
  for (int i = 0; i < 3; ++i) step([&] { EXPECT_EQ(body(), plain); });
}

// The thread that would end the frame is the one that waits.
TEST_P(Streams, AWaitIsReleasedByWhatAnotherThreadLaunchesMeanwhile) {
  const Stream other(cudaStreamNonBlocking);
  step([&] { launch_meeting(words_, words_, words_ + 2, stream_); });
  ASSERT_EQ(word(2), 1);
  std::fill_n(words_, 4, 0);
  step([&] {
    launch_meeting(words_, words_ + 1, words_ + 2, stream_);
    const std::jthread releaser([&] {
      while (std::atomic_ref(words_[0]) == 0) std::this_thread::yield();
      launch_meeting(words_ + 1, words_ + 1, words_ + 3, other);
    });
    EXPECT_EQ(word(2), 1);
  });
  EXPECT_OK(cudaDeviceSynchronize());
}

// A frame on one stream is its own thread's to submit, so this one is over all whatever the parameter.
TEST_P(Streams, AWaitThatBeganBeforeTheFrameIsReleasedToo) {
  const Stream waiting(cudaStreamNonBlocking);
  step([&] { launch_meeting(words_, words_, words_ + 2, stream_); });
  ASSERT_EQ(word(2), 1);
  std::fill_n(words_, 4, 0);
  launch_meeting(words_, words_ + 1, words_ + 2, waiting);
  std::jthread waiter([&] { EXPECT_OK(cudaStreamSynchronize(waiting)); });
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  const cudart_lite::Frame frame(cudartLiteAllStreams);
  launch_meeting(words_ + 1, words_ + 1, words_ + 3, stream_);
  waiter.join();
  EXPECT_EQ(word(2), 1);
}

TEST_P(Streams, RecordedWorkGoesBeforeAnotherStreamsQueueIsFull) {
  const Stream waiting(cudaStreamNonBlocking);
  cudaEvent_t event = nullptr;
  ASSERT_OK(cudaEventCreate(&event));
  step([&] { add(0), launch_meeting(words_, words_, words_ + 2, stream_); });
  ASSERT_EQ(word(2), 1);
  std::fill_n(words_, 5, 0);
  launch_meeting(words_, words_ + 1, words_ + 2, waiting);
  step([&] {
    launch_meeting(words_ + 1, words_ + 1, words_ + 3, stream_);
    const auto queue = [&] {
      for (int i = 0; i < 50; ++i) {
        launch_add(words_ + 4, 1, waiting);
        EXPECT_OK(cudaEventRecord(event, waiting));
      }
    };
    // Only a frame over all streams answers for other threads' calls.
    for (int i = 0; i < 40; ++i) GetParam() == FrameKind::kAllStreams ? std::jthread(queue).join() : queue();
  });
  ASSERT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(words_[2], 1);
  EXPECT_OK(cudaEventDestroy(event));
}

// Loading a kernel waits for the one that is running, and that waits for one that is recorded.
TEST_P(Streams, AFirstLaunchLetsRecordedWorkGoFirst) {
  const Stream waiting(cudaStreamNonBlocking);
  step([&] { launch_meeting(words_, words_, words_ + 2, stream_); });
  ASSERT_EQ(word(2), 1);
  std::fill_n(words_, 4, 0);
  launch_meeting(words_, words_ + 1, words_ + 2, waiting);
  step([&] {
    launch_meeting(words_ + 1, words_ + 1, words_ + 3, stream_);
    launch_add(words_ + 4, 1, waiting);
    ASSERT_EQ(cuStreamSynchronize(stream_), CUDA_SUCCESS);
    EXPECT_EQ(words_[3], 1);
  });
  ASSERT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(words_[2], 1);
}

// CUDA does not order them, but programs do this and libcudart's memset is sent first.
TEST_P(Streams, ABlockingCallIsSubmittedBeforeLaterWorkOnANonBlockingStream) {
  const Stream other(cudaStreamNonBlocking);
  const DeviceInts data;
  for (int value = 1; value <= kWarmSteps; ++value) {
    step(nullptr, [&] {
      EXPECT_OK(cudaMemset(data.get(), value, sizeof(int)));
      launch_add(words_, 1, other);
      int seen = 0;
      EXPECT_EQ(cuMemcpyDtoH(&seen, reinterpret_cast<CUdeviceptr>(data.get()), sizeof seen), CUDA_SUCCESS);
      EXPECT_EQ(seen, value * 0x01010101);
    });
  }
  EXPECT_OK(cudaDeviceSynchronize());
}

// Both run the same sequence, and launches of one graph would wait for each other.
TEST_P(Streams, ThatSpinOnEachOtherStayConcurrent) {
  const Stream other;
  // Loading a kernel waits for those that are running.
  add(0);
  launch_meeting(words_, words_, words_ + 2, stream_);
  ASSERT_OK(cudaDeviceSynchronize());
  for (const int length : {3, 3, 3, 3, 3, 7, 5, 1}) {
    std::fill_n(words_, 5, 0);
    const auto meet = [&](int side, cudaStream_t stream) {
      for (int i = 0; i < length; ++i) launch_add(words_ + 4, 1, stream);
      launch_meeting(words_ + side, words_ + 1 - side, words_ + 2 + side, stream);
    };
    step([&] {
      std::optional<cudart_lite::Frame> frame;
      if (GetParam() == FrameKind::kOneStream) frame.emplace(other);
      meet(0, stream_);
      meet(1, other);
    });
    ASSERT_OK(cudaDeviceSynchronize());
    ASSERT_EQ(std::vector(words_ + 2, words_ + 5), (std::vector{1, 1, 2 * length}));
  }
}

// Not even the first frame, which has a kernel to load, nor those that build graphs or take pinned memory.
TEST_P(Streams, NoFrameWaitsForAKernelThatWaitsForIt) {
  const Stream waiting(cudaStreamNonBlocking);
  const DeviceInts data(size_t{1} << 16);
  words_[1] = 1;
  launch_meeting(words_, words_ + 1, words_ + 2, waiting);
  ASSERT_OK(cudaMemsetAsync(data.get() + 1, 0, 4001, stream_));
  for (int i = 0; i < kWarmSteps; ++i) {
    ASSERT_OK(cudaDeviceSynchronize());
    std::fill_n(words_, 4, 0);
    launch_meeting(words_, words_ + 1, words_ + 2, waiting);
    const size_t modules = simulated_modules();
    step([&] {
      EXPECT_OK(cudaMemcpyAsync(data.get(), &i, sizeof i, cudaMemcpyHostToDevice, stream_));
      EXPECT_OK(cudaMemsetAsync(data.get() + 1, i, 4001 + 10000 * i, stream_));
      launch_meeting(words_ + 1, words_ + 1, words_ + 3, stream_);
    });
    ASSERT_OK(cudaDeviceSynchronize());
    ASSERT_EQ(words_[2], 1) << "step " << i;
    ASSERT_EQ(simulated_modules(), modules) << "step " << i;
  }
}

TEST_P(SimulatedStreams, AnotherThreadsLongWaitCostsNoGraphs) {
  const Stream waiting(cudaStreamNonBlocking);
  add(0);
  launch_meeting(words_ + 1, words_ + 2, words_ + 3, waiting);
  const std::jthread waiter([&] { EXPECT_OK(cudaStreamSynchronize(waiting)); });
  while (std::atomic_ref(words_[1]) == 0) std::this_thread::yield();
  warm_up([&] { add(1, 100); });
  EXPECT_LE(SIMULATOR(Calls)("cuGraphLaunch"), 10U * kWarmSteps);
  std::atomic_ref(words_[2]).store(1);
  EXPECT_EQ(word(), 100 * kWarmSteps);
}

TEST_P(SimulatedStreams, AFrameOnOneStreamHasFewerPiecesBesideAnotherThreads) {
  const auto pieces_of_step = [&] {
    const cudartLiteFrameCounters before = frame_counters();
    step([&] { add(1, 40); });
    return counted_since(before).pieces;
  };
  const uint64_t in_company = GetParam() == FrameKind::kOneStream ? 1 : 2;
  warm_up([&] { add(1, 40); });
  EXPECT_EQ(pieces_of_step(), 2U);
  const Stream other;
  ASSERT_OK(cudartLiteFrameBegin(other));
  std::jthread([&] { EXPECT_EQ(pieces_of_step(), in_company); }).join();
  ASSERT_OK(cudartLiteFrameEnd(other));
  EXPECT_EQ(pieces_of_step(), in_company);
  for (int i = 0; i < 64; ++i) pieces_of_step();
  EXPECT_EQ(pieces_of_step(), 2U);
}

TEST_P(SimulatedStreams, AQueryOfSomethingElseSubmitsNothing) {
  const Stream other(cudaStreamNonBlocking);
  cudaEvent_t event = nullptr;
  ASSERT_OK(cudaEventCreate(&event));
  ASSERT_OK(cudaEventRecord(event, other));
  ASSERT_OK(cudaStreamSynchronize(other));
  warm_up([&] { add(1, 2); });
  step([&] {
    add(1, 2);
    EXPECT_OK(cudaStreamQuery(other));
    EXPECT_OK(cudaEventQuery(event));
    EXPECT_EQ(SIMULATOR(Live)("operations"), 0U);
  });
  EXPECT_EQ(word(), 2 * kWarmSteps + 2);
  EXPECT_OK(cudaEventDestroy(event));
}

FOR_BOTH_KINDS(Streams);
FOR_BOTH_KINDS(SimulatedStreams);

}  // namespace
