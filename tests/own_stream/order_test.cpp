// What a scene's stream 0 is ordered with, and what waits inside the scene wait for.
#include <thread>

#include "tests/own_stream/fixture.h"

namespace {

class Order : public TwoScenes {
 protected:
  // Adds one to word 0 on `first`, and copies that to word 1 on `then`. The gate lets the copy overtake if it can.
  void expect_order(
      cudaStream_t first, cudaStream_t then, const std::function<void()>& between = [] {}) {
    const int wanted = words_[0] + 1;
    Gate gate;
    gate.hold(first);
    launch_add(counter_.get(), 1, first);
    launch_add(words_, 1, first);
    between();
    EXPECT_OK(cudaMemcpyAsync(&words_[1], counter_.get(), sizeof(int), cudaMemcpyDeviceToHost, then));
    gate.open();
    EXPECT_OK(cudaStreamSynchronize(then));
    EXPECT_EQ(words_[1], wanted);
  }

  void expect_order_with_zero(cudaStream_t stream) {
    for (int round = 0; round < 2; ++round) {
      expect_order(stream, nullptr);
      expect_order(nullptr, stream);
    }
  }

  void leave_and_enter() {
    EXPECT_OK(cudartLiteScenePop());
    EXPECT_OK(cudartLiteScenePush(scene_.handle()));
  }

  const DeviceInts counter_;
};

TEST_F(Order, BlockingStreamsAndStreamZeroWaitForEachOther) {
  const Stream hosts;
  const auto inside = scene_.enter();
  const Stream created;
  for (cudaStream_t stream : {cudaStream_t{created}, cudaStream_t{hosts}, cudaStreamPerThread, cudaStreamLegacy})
    expect_order_with_zero(stream);
}

TEST_F(Order, FramesKeepIt) {
  const auto inside = scene_.enter();
  const Stream created;
  for (cudaStream_t framed : {cudaStream_t{}, cudaStream_t{created}, cudartLiteAllStreams}) {
    cudart_lite::Frame frame(framed);
    expect_order_with_zero(created);
    EXPECT_OK(frame.end());
  }
  ASSERT_OK(cudartLiteSetAutomaticFrames(1));
  expect_order_with_zero(created);
}

TEST_F(Order, ItOutlastsLeavingTheSceneAndDestroyingTheStream) {
  const Stream hosts;
  const auto inside = scene_.enter();
  expect_order(hosts, nullptr, [&] { leave_and_enter(); });
  expect_order(nullptr, hosts, [&] { leave_and_enter(); });
  std::optional<Stream> created(std::in_place);
  expect_order(*created, nullptr, [&] { created.reset(); });
}

TEST_F(Order, OtherStreamsStayConcurrent) {
  const auto inside = scene_.enter();
  const Stream held, blocking, non_blocking(cudaStreamNonBlocking);
  Gate gate;
  gate.hold(held);
  leave_and_enter();
  launch_add(words_, 1, blocking);
  EXPECT_OK(cudaStreamSynchronize(blocking));
  gate.hold(nullptr);
  launch_add(words_, 1, non_blocking);
  EXPECT_OK(cudaStreamSynchronize(non_blocking));
  EXPECT_EQ(words_[0], 2);
}

TEST_F(Order, WaitingForStreamZeroWaitsForWhatTheLegacyStreamWould) {
  const auto inside = scene_.enter();
  const Stream created;
  int launches = 0;
  for (cudaStream_t stream : {cudaStream_t{created}, cudaStreamPerThread, cudaStreamLegacy}) {
    launch_add(words_, 1, stream);
    EXPECT_OK(cudaStreamSynchronize(nullptr));
    EXPECT_EQ(words_[0], ++launches);
    EXPECT_OK(cudaStreamQuery(nullptr));
    launch_add(words_, 1, stream);
    while (cudaStreamQuery(nullptr) == cudaErrorNotReady) std::this_thread::yield();
    EXPECT_EQ(words_[0], ++launches);
  }
}

TEST_F(Order, TheDeviceWaitCoversEveryStreamOfTheSceneAndNoOther) {
  const Stream hosts(cudaStreamNonBlocking), hosts_later(cudaStreamNonBlocking);
  Gate gate;
  hold_neighbour(gate);
  {
    const auto inside = scene_.enter();
    launch_add(&words_[0], 1, hosts_later);
  }
  gate.hold(hosts_later);
  const auto inside = scene_.enter();
  const Stream created(cudaStreamNonBlocking);
  launch_add(&words_[1], 1, Stream(cudaStreamNonBlocking));
  launch_add(&words_[2], 1, hosts);
  launch_add(&words_[3], 1, created);
  launch_add(&words_[4], 1);
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(std::vector(words_, words_ + 5), std::vector(5, 1));
}

// As cuBLAS would submit it.
TEST_F(Order, WaitsCoverUnseenWorkOnTheLegacyStreamAndOnCreatedOnes) {
  const auto inside = scene_.enter();
  const auto store = [&](int value, CUstream stream) {
    EXPECT_EQ(cuMemsetD32Async(reinterpret_cast<CUdeviceptr>(words_), value, 1, stream), CUDA_SUCCESS);
  };
  store(1, nullptr);
  EXPECT_OK(cudaStreamSynchronize(nullptr));
  EXPECT_EQ(words_[0], 1);
  store(2, nullptr);
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(words_[0], 2);
  const Stream created(cudaStreamNonBlocking);
  store(3, created);
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(words_[0], 3);
  store(4, nullptr);
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(words_[0], 4);
  const Event event;
  store(5, nullptr);
  EXPECT_OK(cudaEventRecord(event));
  EXPECT_OK(cudaEventSynchronize(event));
  EXPECT_EQ(words_[0], 5);
}

TEST_F(Order, WorkOnTheLegacyStreamPrecedesAnEventInAFrameAndTheHostsWait) {
  const Event event;
  {
    const auto inside = scene_.enter();
    cudart_lite::Frame frame(cudartLiteAllStreams);
    launch_add(words_, 1, cudaStreamLegacy);
    EXPECT_OK(cudaEventRecord(event));
    EXPECT_OK(cudaEventSynchronize(event));
    EXPECT_EQ(words_[0], 1);
    EXPECT_OK(frame.end());
    launch_add(words_, 1, cudaStreamLegacy);
  }
  EXPECT_OK(cudaStreamSynchronize(scene_.stream()));
  EXPECT_EQ(words_[0], 2);
}

TEST_F(Order, TheHostsStreamZeroPrecedesAnEventInAFrame) {
  const Event event;
  launch_add(words_, 1);
  const auto inside = scene_.enter();
  cudart_lite::Frame frame(cudartLiteAllStreams);
  EXPECT_OK(cudaEventRecord(event));
  EXPECT_OK(cudaEventSynchronize(event));
  EXPECT_EQ(words_[0], 1);
  EXPECT_OK(frame.end());
}

TEST_F(Order, TheHostsStreamZeroPrecedesACopyFromPageableMemory) {
  int source = 0;
  const auto write_late = [](void* word) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    *static_cast<int*>(word) = 5;
  };
  EXPECT_OK(cudaLaunchHostFunc(nullptr, write_late, &source));
  const auto inside = scene_.enter();
  EXPECT_OK(cudaMemcpy(counter_.get(), &source, sizeof source, cudaMemcpyHostToDevice));
  EXPECT_OK(cudaMemcpy(words_, counter_.get(), sizeof source, cudaMemcpyDeviceToHost));
  EXPECT_EQ(words_[0], 5);
}

TEST_F(Order, AQueryCoversAPeerCopy) {
  constexpr size_t kCount = 16 << 20;  // so that a GPU is still copying when the call returns
  const DeviceInts from(kCount), to(kCount);
  const auto inside = scene_.enter();
  EXPECT_OK(cudaMemcpyPeer(to.get(), 0, from.get(), 0, kCount * sizeof(int)));
  while (cudaStreamQuery(nullptr) == cudaErrorNotReady) std::this_thread::yield();
  EXPECT_OK(cudaStreamQuery(cudaStreamLegacy));
}

TEST_F(Order, StreamZeroIsIdleAfterAWaitForTheLegacyStream) {
  const auto inside = scene_.enter();
  launch_add(words_, 1, cudaStreamLegacy);
  EXPECT_OK(cudaStreamSynchronize(cudaStreamLegacy));
  EXPECT_OK(cudaStreamQuery(nullptr));
}

using SimulatedOrder = Order;

TEST_F(SimulatedOrder, WaitsNeedNoDeviceMemory) {
  const auto inside = scene_.enter();
  launch_add(words_, 1);
  SIMULATOR(Inject)("cuMemAlloc", 1, CUDA_ERROR_OUT_OF_MEMORY, true);
  EXPECT_OK(cudaStreamSynchronize(nullptr));
  EXPECT_OK(cudaDeviceSynchronize());
  SIMULATOR(ClearInjections)();
  EXPECT_EQ(words_[0], 1);
}

TEST_F(Order, TheHostSeesTheScenesWorkFromOutside) {
  const auto add_inside = [&] {
    const auto inside = scene_.enter();
    launch_add(words_, 1);
    launch_add(counter_.get(), 1);
  };
  add_inside();
  EXPECT_OK(cudaStreamSynchronize(scene_.stream()));
  EXPECT_EQ(words_[0], 1);
  add_inside();
  EXPECT_EQ(counter_.first(), 2);
}

TEST_F(Order, ThreadsShareStreamZeroAndWaitForEachOthersWork) {
  std::promise<void> launched, checked;
  std::thread other([&] {
    const auto inside = scene_.enter();
    launch_add(&words_[0], 1);
    launch_add(&words_[1], 1, cudaStreamPerThread);
    launched.set_value();
    checked.get_future().wait();
  });
  const auto inside = scene_.enter();
  launched.get_future().wait();
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(std::vector(words_, words_ + 2), std::vector(2, 1));
  checked.set_value();
  other.join();
}

// The next thread is likely to get the same address for its thread-local storage.
TEST_F(Order, AThreadThatEndsInsideLeavesItsWorkToTheScene) {
  for (const bool waits_for_all : {true, false}) {
    const int wanted = words_[0] + 1;
    std::thread([&] {
      EXPECT_OK(cudartLiteScenePush(scene_.handle()));
      launch_add(words_, 1, cudaStreamPerThread);
    }).join();
    std::thread([&] {
      const auto inside = scene_.enter();
      EXPECT_OK(waits_for_all ? cudaDeviceSynchronize() : cudaStreamSynchronize(nullptr));
      EXPECT_EQ(words_[0], wanted);
    }).join();
  }
}

TEST_F(Order, EachThreadKeepsItsOrderAmongOthers) {
  constexpr int kThreads = 4, kRounds = 50;
  std::vector<std::thread> threads;
  for (int* word = words_; word != words_ + kThreads; ++word) {
    threads.emplace_back([this, word] {
      const auto inside = scene_.enter();
      const Stream created;
      for (int round = 1; round <= kRounds; ++round) {
        launch_add(word, 1);
        launch_add(word, 1, created);
        EXPECT_OK(cudaStreamSynchronize(nullptr));
        EXPECT_EQ(*word, 2 * round);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST_F(Order, ACaptureHoldsOnlyWhatWasAskedFor) {
  const auto inside = scene_.enter();
  const Stream created;
  for (const auto& [captured, beside] : {std::pair<cudaStream_t, cudaStream_t>{created, nullptr}, {nullptr, created}}) {
    cudaGraph_t graph = nullptr;
    size_t nodes = 0;
    ASSERT_OK(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
    for (cudaStream_t stream : {captured, beside, captured}) launch_add(words_, 1, stream);
    EXPECT_FAILS(cudaDeviceSynchronize(), cudaErrorStreamCaptureUnsupported, "captured");
    ASSERT_OK(cudaStreamEndCapture(captured, &graph));
    EXPECT_OK(cudaGraphGetNodes(graph, nullptr, &nodes));
    EXPECT_EQ(nodes, 2);
    EXPECT_OK(cudaGraphDestroy(graph));
  }
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(words_[0], 2);
}

TEST_F(Order, WorkFromBeforeACaptureStaysTheScenes) {
  const Stream origin(cudaStreamNonBlocking), joined(cudaStreamNonBlocking);
  cudaEvent_t event = nullptr;
  cudaGraph_t graph = nullptr;
  ASSERT_OK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  const auto follow = [&](cudaStream_t first, cudaStream_t then) {
    EXPECT_OK(cudaEventRecord(event, first));
    EXPECT_OK(cudaStreamWaitEvent(then, event));
  };
  const auto inside = scene_.enter();
  launch_add(&words_[0], 1, origin);
  launch_add(&words_[1], 1, joined);
  ASSERT_OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
  follow(origin, joined);
  follow(joined, origin);
  leave_and_enter();
  ASSERT_OK(cudaStreamEndCapture(origin, &graph));
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(std::vector(words_, words_ + 2), std::vector(2, 1));
  EXPECT_OK(cudaGraphDestroy(graph));
  EXPECT_OK(cudaEventDestroy(event));
}

TEST_F(Order, ScenesStepInFramesOnStreamZero) {
  constexpr int kSteps = 8, kLaunches = 20;
  const std::array scenes{&scene_, &neighbour_};
  int* word = nullptr;
  const auto step = [&] {
    for (int i = 0; i < kLaunches; ++i) launch_add(word, 1);
  };
  const cudartLiteFrameCounters before = frame_counters();
  for (int i = 0; i < kSteps; ++i) {
    word = words_;
    for (const cudart_lite::Scene* scene : scenes) {
      const auto inside = scene->enter();
      cudart_lite::Frame frame(nullptr);
      step();
      EXPECT_OK(frame.end());
      ++word;
    }
    for (const cudart_lite::Scene* scene : scenes) EXPECT_OK(cudaStreamSynchronize(scene->stream()));
  }
  EXPECT_EQ(std::vector(words_, words_ + 2), std::vector(2, kSteps * kLaunches));
  EXPECT_LE(counted_since(before).passedThrough, scenes.size());
}

}  // namespace
