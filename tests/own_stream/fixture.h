// A scene with its own stream, and a way to tell what a call waits for.
#pragma once

#include <chrono>
#include <future>
#include <optional>

#include "tests/support/scenes.h"

inline cudart_lite::Scene scene_with_own_stream(CUcontext context = nullptr) {
  cudartLiteSceneOptions options{};
  options.flags = cudartLiteSceneOwnStream;
  options.context = context;
  return cudart_lite::Scene(options);
}

// One without timing, which the driver need not put on an idle stream.
class Event {
 public:
  Event() { EXPECT_OK(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming)); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() { EXPECT_OK(cudaEventDestroy(event_)); }

  operator cudaEvent_t() const { return event_; }

 private:
  cudaEvent_t event_ = nullptr;
};

// Holds streams up until it is opened. It opens by itself in the end, so that a call which waits for it fails the test
// and does not hang.
class Gate {
 public:
  Gate() {
    EXPECT_OK(cudaMallocHost(reinterpret_cast<void**>(&flag_), sizeof(int)));
    *flag_ = 0;
    opener_ = std::async(std::launch::async, [this, asked = asked_.get_future()] {
      const bool was_asked = asked.wait_for(std::chrono::seconds(20)) == std::future_status::ready;
      __atomic_store_n(flag_, 1, __ATOMIC_SEQ_CST);
      return was_asked;
    });
  }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() {
    if (opener_.valid()) open();
    EXPECT_EQ(cuCtxSynchronize(), CUDA_SUCCESS);
    EXPECT_OK(cudaFreeHost(flag_));
  }

  void hold(cudaStream_t stream) {
    void* arguments[] = {&flag_};
    EXPECT_OK(cudaLaunchKernel(wait_kernel(), 1, 1, arguments, 0, stream));
  }

  void open() {
    asked_.set_value();
    EXPECT_TRUE(opener_.get()) << "a call waited for a stream that was held";
  }

 private:
  int* flag_ = nullptr;
  std::promise<void> asked_;
  std::future<bool> opener_;
};

// Each test starts outside `scene_`. All code is loaded, since loading waits for running kernels.
class TwoScenes : public testing::Test {
 protected:
  static constexpr int kWords = 16;

  void SetUp() override {
    for (const cudart_lite::Scene* each : {&scene_, &neighbour_}) ASSERT_OK(each->prepare());
    cudaFuncAttributes unused{};
    for (const void* kernel : {wait_kernel(), add_kernel()}) ASSERT_OK(cudaFuncGetAttributes(&unused, kernel));
    ASSERT_OK(cudaMallocHost(reinterpret_cast<void**>(&words_), kWords * sizeof(int)));
    std::fill_n(words_, kWords, 0);
  }
  void TearDown() override {
    EXPECT_OK(cudaGetLastError());
    EXPECT_OK(cudaFreeHost(words_));
  }

  void hold_neighbour(Gate& gate) {
    const auto inside = neighbour_.enter();
    gate.hold(nullptr);
  }

  const cudart_lite::Scene scene_ = scene_with_own_stream();
  const cudart_lite::Scene neighbour_ = scene_with_own_stream();
  int* words_ = nullptr;  // mapped, so that the host reads them without a call
};
