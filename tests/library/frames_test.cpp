// Frames: what is recorded, what submits it, and mistakes.
#include <algorithm>
#include <functional>
#include <thread>

#include "tests/support/scenes.h"

using cudart_lite::Frame;
using cudart_lite::Scene;

namespace {

class Frames : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK(cudaHostAlloc(reinterpret_cast<void**>(&total_), sizeof *total_, cudaHostAllocMapped));
    // A kernel's first launch in a frame goes to the driver.
    (Frame(stream_), add(0));
    ASSERT_OK(cudaStreamSynchronize(stream_));
    *total_ = 0;
  }
  void TearDown() override {
    EXPECT_OK(cudaFreeHost(total_));
    EXPECT_OK(cudaGetLastError());
  }

  void add(int amount) { launch_add(total_, amount, stream_); }
  int total() {
    EXPECT_OK(cudaStreamSynchronize(stream_));
    return *total_;
  }

  // How a frame of `body` was counted.
  std::string counted(const std::function<void()>& body) {
    const cudartLiteFrameCounters before = frame_counters();
    (Frame(stream_), body());
    const cudartLiteFrameCounters after = frame_counters();
    return std::string(after.replayed - before.replayed, '=') + std::string(after.patched - before.patched, 'p') +
           std::string(after.rebuilt - before.rebuilt, 'B') + std::string(after.plain - before.plain, '-');
  }

  const Stream stream_;
  int* total_ = nullptr;  // mapped, so that the host reads it without a call
};

TEST_F(Frames, AreBuiltOnceThenPatchedOrReplayed) {
  std::string history;
  for (const int amount : {1, 1, 1, 2, 2, 3}) history += counted([&] { add(amount), add(100); });
  history += counted([&] { add(0), add(0), add(0); });
  history += counted([&] { add(3), add(100); });
  EXPECT_EQ(history, "-B=p=p-=");
  EXPECT_EQ(total(), 713);
}

TEST_F(Frames, RecordUploadsMemsetsAndCopies) {
  const DeviceInts data(4);
  std::string history;
  for (int step = 1; step <= 40; ++step) {
    history += counted([&] {
      int value = step;
      EXPECT_OK(cudaMemsetAsync(data.get(), 0, data.bytes(), stream_));
      EXPECT_OK(cudaMemcpyAsync(data.get(), &value, sizeof value, cudaMemcpyHostToDevice, stream_));
      EXPECT_OK(cudaMemcpyToSymbolAsync(gravity_symbol(), &value, sizeof value, 0, cudaMemcpyHostToDevice, stream_));
      value = -1;
      launch_fall(data.get() + 1, stream_);
      EXPECT_OK(cudaMemcpyAsync(data.get() + 2, data.get(), 2 * sizeof value, cudaMemcpyDeviceToDevice, stream_));
      EXPECT_OK(cudaMemcpyAsync(total_, data.get() + 3, sizeof value, cudaMemcpyDeviceToHost, stream_));
    });
    if (step % 10 != 0) continue;  // the others are recorded while earlier ones run
    EXPECT_EQ(total(), step);
    EXPECT_EQ(data.read(), std::vector(4, step));
  }
  EXPECT_EQ(history.find_first_of("B-", 3), std::string::npos) << history;
}

TEST_F(Frames, LongOnesRunWhole) {
  constexpr int kKernels = 3000;
  std::string history;
  for (int step = 1; step <= 3; ++step) {
    history += counted([&] {
      for (int i = 0; i < kKernels; ++i) add(step);
    });
  }
  EXPECT_EQ(history, "-Bp");
  EXPECT_EQ(total(), 6 * kKernels);
}

TEST_F(Frames, AreSubmittedByWhateverCouldObserveThem) {
  const Stream other;
  const DeviceInts scratch;
  cudaEvent_t event = nullptr;
  ASSERT_OK(cudaEventCreate(&event));
  const std::function<void()> observers[] = {
      [&] { cudaStreamSynchronize(stream_); },
      [&] { cudaDeviceSynchronize(); },
      [&] { cudaStreamSynchronize(nullptr); },
      [&] {
        while (cudaStreamQuery(stream_) == cudaErrorNotReady) std::this_thread::yield();
      },
      [&] { cudaEventRecord(event, stream_), cudaEventSynchronize(event); },
      [&] { cudaEventRecord(event, stream_), cudaStreamWaitEvent(other, event), cudaStreamSynchronize(other); },
      [&] { scratch.first(); },
      [&] { const Scene scene; },
      [&] { cudartLiteFrameFlush(stream_), cuStreamSynchronize(stream_); },
      [&] { std::jthread([&] { cudaStreamSynchronize(stream_); }).join(); },
      [&] { std::jthread([&] { scratch.first(); }).join(); },
  };
  int expected = 0;
  for (const auto& observe : observers) {
    const Frame frame(stream_);
    add(1);
    ASSERT_EQ(cuStreamSynchronize(stream_), CUDA_SUCCESS);
    EXPECT_EQ(*total_, expected) << "it was not recorded";
    observe();
    EXPECT_EQ(*total_, ++expected) << "observer " << &observe - observers;
  }
  EXPECT_OK(cudaEventDestroy(event));
}

TEST_F(Frames, SurviveFreesAndAddressesThatComeBack) {
  for (int step = 1; step <= 6; ++step) {
    const Frame frame(stream_);
    const DeviceInts data;
    EXPECT_OK(cudaMemsetAsync(data.get(), 0, data.bytes(), stream_));
    launch_add(data.get(), step, stream_);
    EXPECT_OK(cudaMemcpyAsync(total_, data.get(), data.bytes(), cudaMemcpyDeviceToHost, stream_));
  }
  EXPECT_EQ(total(), 6);
}

TEST_F(Frames, RefuseAnImpossibleLaunchAtTheCall) {
  int amount = 1;
  void* arguments[] = {&total_, &amount};
  const auto mistakes = [&] {
    std::vector results = {cudaLaunchKernel(add_kernel(), 0, 1, arguments, 0, stream_),
                           cudaLaunchKernel(add_kernel(), dim3(1, 70000), 1, arguments, 0, stream_),
                           cudaLaunchKernel(add_kernel(), 1, 1025, arguments, 0, stream_),
                           cudaLaunchKernel(add_kernel(), 1, dim3(1, 1, 65), arguments, 0, stream_),
                           cudaLaunchKernel(add_kernel(), 1, 1, arguments, 1 << 20, stream_),
                           cudaLaunchKernel(bounded_kernel(), 1, 65, arguments, 0, stream_),
                           cudaMemsetAsync(nullptr, 0, 4, stream_),
                           cudaMemcpyToSymbolAsync(gravity_symbol(), total_, 8, 0, cudaMemcpyHostToDevice, stream_)};
    cudaGetLastError();
    return results;
  };
  const std::vector<cudaError_t> plain = mistakes();
  EXPECT_EQ(std::ranges::count(plain, cudaSuccess), 0);
  for (int step = 0; step < 3; ++step) {
    const Frame frame(stream_);
    add(1);
    EXPECT_EQ(mistakes(), plain);
    add(10);
  }
  EXPECT_EQ(total(), 33);
}

TEST_F(Frames, NestedAndUnbalancedCallsLoseNoWork) {
  EXPECT_FAILS(cudartLiteFrameEnd(stream_), cudaErrorIllegalState, "no frame");
  EXPECT_FAILS(cudartLiteFrameFlush(stream_), cudaErrorIllegalState, "no frame");
  ASSERT_OK(cudartLiteFrameBegin(stream_));
  add(1);
  EXPECT_FAILS(cudartLiteFrameBegin(stream_), cudaErrorIllegalState, "this thread already");
  std::jthread([&] {
    EXPECT_FAILS(cudartLiteFrameBegin(stream_), cudaErrorIllegalState, "another thread");
    EXPECT_FAILS(cudartLiteFrameEnd(stream_), cudaErrorIllegalState, "no frame");
  }).join();
  add(10);
  EXPECT_OK(cudartLiteFrameEnd(stream_));
  // A thread's end closes its frames.
  std::jthread([&] { cudartLiteFrameBegin(stream_), add(100); }).join();
  EXPECT_OK(Frame(stream_));
  EXPECT_EQ(total(), 111);
}

TEST_F(Frames, WorkOnTheDefaultStreams) {
  for (cudaStream_t stream : {cudaStream_t{}, cudaStreamLegacy, cudaStreamPerThread}) {
    const uint64_t patched = frame_counters().patched;
    *total_ = 0;
    for (int step = 1; step <= 4; ++step) (Frame(stream), launch_add(total_, step, stream));
    EXPECT_OK(cudaStreamSynchronize(stream));
    EXPECT_EQ(*total_, 10);
    EXPECT_GT(frame_counters().patched, patched);
  }
}

TEST_F(Frames, OutliveTheirStream) {
  cudaStream_t stream = nullptr;
  ASSERT_OK(cudaStreamCreate(&stream));
  Frame frame(stream);
  launch_add(total_, 5, stream);
  EXPECT_OK(cudaStreamDestroy(stream));
  EXPECT_OK(frame.end());
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(*total_, 5);
}

TEST_F(Frames, LeaveCapturedWorkToTheCapture) {
  for (int step = 1; step <= 3; ++step) {
    cudaGraph_t graph = nullptr;
    size_t nodes = 0;
    const Frame frame(stream_);
    add(1);
    ASSERT_OK(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
    add(100), add(100);
    ASSERT_OK(cudaStreamEndCapture(stream_, &graph));
    add(10);
    EXPECT_OK(cudaGraphGetNodes(graph, nullptr, &nodes));
    EXPECT_EQ(nodes, 2U);
    EXPECT_OK(cudaGraphDestroy(graph));
  }
  EXPECT_EQ(total(), 33);
}

TEST_F(Frames, FollowAReload) {
  const Scene scene;
  const auto inside = scene.enter();
  const DeviceInts out(2);
  const std::string code = test_image("revision10.fatbin");
  for (int step = 0; step < 8; ++step) {
    const Frame frame(stream_);
    launch_fall(out.get(), stream_);
    if (step == 4) {
      EXPECT_OK(reload_physics(scene.handle(), code));
    }
    launch_fall(out.get() + 1, stream_);
    EXPECT_EQ(out.read(), (std::vector{step > 4 ? 10 : 1, step >= 4 ? 10 : 1}));
  }
}

TEST_F(Frames, CheckedModeCatchesWorkThatBypassesThem) {
  cudartLiteSceneOptions options{};
  options.flags = cudartLiteSceneChecked;
  const Scene scene(options);
  const auto inside = scene.enter();
  const DeviceInts data;
  CUfunction wait = nullptr;
  ASSERT_OK(cudaGetFuncBySymbol(&wait, wait_kernel()));
  for (const bool flushes : {true, false}) {
    void* arguments[] = {&total_};
    *total_ = 0;
    Frame frame(stream_);
    launch_add(data.get(), 1, stream_);
    if (flushes) frame.flush();
    EXPECT_EQ(cuLaunchKernel(wait, 1, 1, 1, 1, 1, 1, 0, stream_, arguments, nullptr), CUDA_SUCCESS);
    if (flushes) {
      EXPECT_OK(frame.end());
    } else {
      EXPECT_FAILS(frame.end(), cudaErrorIllegalState, "cudartLiteFrameFlush");
    }
    *total_ = 1;
    EXPECT_OK(cudaStreamSynchronize(stream_));
  }
}

}  // namespace
