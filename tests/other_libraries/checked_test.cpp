// Checked mode and a missing flush: with NVIDIA's CUPTI on a GPU, and with fake_cupti.c on the simulator.
#include <dlfcn.h>

#include <thread>

#include "tests/frames/fixture.h"

namespace {

class Checked : public ColdSteps {
 protected:
  void SetUp() override {
    setenv("CUDART_LITE_CHECK", "1", 1);
    start();
    ASSERT_OK(cudaMalloc(&target_, sizeof(int)));
    ASSERT_OK(cudaStreamCreateWithFlags(&apart_, cudaStreamNonBlocking));
    int version = 0;
    ASSERT_EQ(cuDriverGetVersion(&version), CUDA_SUCCESS);
    const std::string real = "libcupti.so." + std::to_string(version / 1000);
    cupti_ = dlopen(is_simulated() ? built_file("fake/libcupti.so").c_str() : real.c_str(), RTLD_NOW);
    if (cupti_ == nullptr && !is_simulated()) GTEST_SKIP() << "needs CUPTI on the library path";
    ASSERT_NE(cupti_, nullptr);
  }

  // As a profiler would. It fails if CUPTI is taken.
  bool take_cupti() {
    using Callback = void (*)(void*, int, uint32_t, const void*);
    const auto subscribe = reinterpret_cast<int (*)(void**, Callback, void*)>(dlsym(cupti_, "cuptiSubscribe"));
    const Callback ignore = [](void*, int, uint32_t, const void*) {};
    void* subscriber = nullptr;
    return subscribe(&subscriber, ignore, nullptr) == 0;
  }

  void announce(const char* symbol, const void* parameters) {
    const auto tell = reinterpret_cast<void (*)(const char*, const void*, void*)>(dlsym(cupti_, "announce_call"));
    if (tell != nullptr) tell(symbol, parameters, context_now());
  }

  // These three go straight to the driver, and have finished when they return.
  void foreign_fill(cudaStream_t stream) {
    const struct {
      CUdeviceptr to;
      unsigned value;
      size_t count;
      CUstream stream;
    } fill{reinterpret_cast<CUdeviceptr>(target_), 7, 1, stream};
    announce("cuMemsetD32Async", &fill);
    EXPECT_EQ(cuMemsetD32Async(fill.to, fill.value, fill.count, fill.stream), CUDA_SUCCESS);
    EXPECT_EQ(cuStreamSynchronize(stream), CUDA_SUCCESS);
  }
  void foreign_read() {
    int value = 0;
    announce("cuMemcpyDtoH_v2", &value);
    EXPECT_EQ(cuMemcpyDtoH(&value, reinterpret_cast<CUdeviceptr>(target_), sizeof value), CUDA_SUCCESS);
  }
  void foreign_wait() {
    announce("cuCtxSynchronize", nullptr);
    EXPECT_EQ(cuCtxSynchronize(), CUDA_SUCCESS);
  }

  // What the frame's end returns when `rest` follows one launch.
  cudaError_t after_a_launch(cudaStream_t stream, const std::function<void()>& rest) {
    EXPECT_OK(cudartLiteFrameBegin(frame_for(stream)));
    launch_add(words_, 1, stream);
    rest();
    return cudartLiteFrameEnd(frame_for(stream));
  }

  std::vector<cudaStream_t> every_kind_of_stream() { return {stream_, apart_, nullptr, cudaStreamPerThread}; }

  void* cupti_ = nullptr;
  void* target_ = nullptr;
  cudaStream_t apart_ = nullptr;  // does not meet the legacy stream
};
FOR_BOTH_KINDS(Checked);

TEST_P(Checked, NamesTheCallOnAnyStream) {
  for (cudaStream_t stream : every_kind_of_stream()) {
    EXPECT_FAILS(after_a_launch(stream, [&] { foreign_fill(stream); }), cudaErrorIllegalState,
                 "a call of cuMemsetD32Async", "cudartLiteFrameFlush");
    EXPECT_OK(after_a_launch(stream, [] {}));
  }
}

TEST_P(Checked, AcceptsACallAfterAFlushOrAWait) {
  const LogCapture log(cudartLiteLogWarning);
  for (cudaStream_t stream : every_kind_of_stream()) {
    EXPECT_OK(after_a_launch(stream, [&] {
      EXPECT_OK(cudartLiteFrameFlush(frame_for(stream)));
      foreign_fill(stream);
      launch_add(words_, 1, stream);
      EXPECT_OK(cudaStreamSynchronize(stream));
      foreign_fill(stream);
    }));
  }
  EXPECT_EQ(log.count("checked mode"), 0);
}

TEST_P(Checked, AcceptsACallThatOvertakesNothing) {
  step([&] {
    foreign_fill(stream_);
    add(1);
    foreign_fill(apart_);
  });
  EXPECT_OK(after_a_launch(apart_, [&] { foreign_read(); }));
  EXPECT_OK(after_a_launch(nullptr, [&] { foreign_fill(apart_); }));
}

TEST_P(Checked, WantsAnotherFlushAfterMoreWork) {
  const auto flush_too_early = [&] {
    EXPECT_OK(cudartLiteFrameFlush(frame_for(stream_)));
    add(1);
    foreign_fill(stream_);
  };
  EXPECT_FAILS(after_a_launch(stream_, flush_too_early), cudaErrorIllegalState, "cuMemsetD32Async");
}

TEST_P(Checked, CatchesACallThatOvertakesAFill) {
  ASSERT_OK(cudartLiteFrameBegin(frame_for(stream_)));
  EXPECT_OK(cudaMemsetAsync(target_, 0, sizeof(int), stream_));
  foreign_fill(stream_);
  EXPECT_FAILS(cudartLiteFrameEnd(frame_for(stream_)), cudaErrorIllegalState, "cuMemsetD32Async");
}

TEST_P(Checked, FollowsTheOrderBetweenStreams) {
  EXPECT_FAILS(after_a_launch(stream_, [&] { foreign_read(); }), cudaErrorIllegalState, "a call of cuMemcpyDtoH ");
  EXPECT_FAILS(after_a_launch(nullptr, [&] { foreign_fill(stream_); }), cudaErrorIllegalState, "cuMemsetD32Async");
  EXPECT_FAILS(after_a_launch(apart_, [&] { foreign_wait(); }), cudaErrorIllegalState, "cuCtxSynchronize");
}

TEST_P(Checked, CatchesAnotherThreadsCall) {
  const auto fill_on_a_thread = [&, context = context_now()] {
    std::thread([&] {
      EXPECT_EQ(cuCtxSetCurrent(context), CUDA_SUCCESS);
      foreign_fill(stream_);
    }).join();
  };
  EXPECT_FAILS(after_a_launch(stream_, fill_on_a_thread), cudaErrorIllegalState, "cuMemsetD32Async");
}

TEST_P(Checked, FallsBackWhenAProfilerHasCupti) {
  ASSERT_TRUE(take_cupti());
  const LogCapture log(cudartLiteLogWarning);
  CUfunction wait = nullptr;
  ASSERT_OK(cudaGetFuncBySymbol(&wait, wait_kernel()));
  int* flag = words_ + 1;
  void* arguments[] = {&flag};
  const auto keep_busy = [&] {
    EXPECT_EQ(cuLaunchKernel(wait, 1, 1, 1, 1, 1, 1, 0, stream_, arguments, nullptr), CUDA_SUCCESS);
  };
  EXPECT_OK(after_a_launch(stream_, [] {}));
  EXPECT_FAILS(after_a_launch(stream_, keep_busy), cudaErrorIllegalState, "work on the stream");
  *flag = 1;
  EXPECT_EQ(word(), 2);
  EXPECT_EQ(log.count("checked mode will miss"), 1);
}

TEST_P(Checked, PluginGivesCuptiBackAndUnloads) {
  const std::string path = built_file("../frames/libframes_plugin.so");
  void* const plugin = dlopen(path.c_str(), RTLD_NOW);
  ASSERT_NE(plugin, nullptr) << dlerror();
  const auto run =
      reinterpret_cast<cudaError_t (*)(cudaStream_t, cudaStream_t, int*)>(dlsym(plugin, "leave_frame_open"));
  EXPECT_EQ(run(frame_for(stream_), stream_, words_), cudaSuccess);
  EXPECT_FALSE(take_cupti());
  ASSERT_EQ(dlclose(plugin), 0);
  EXPECT_EQ(dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD), nullptr);
  foreign_fill(stream_);
  EXPECT_TRUE(take_cupti());
  EXPECT_EQ(word(), 30);
}

}  // namespace
