// An engine that knows only the driver API, with a context and a module of its own.
#pragma once

#include <functional>

#include "tests/support/scenes.h"

#define EXPECT_CU(...) EXPECT_EQ(__VA_ARGS__, CUDA_SUCCESS)

inline std::string engine_code(int number) {
  return read_file(built_file(number == 1 ? "engine1.fatbin" : "engine2.fatbin"));
}

class Engine : public testing::Test {
 protected:
  static constexpr int kWarmSteps = 10;

  void SetUp() override {
    ASSERT_NE(ORIGINAL(cuInit), nullptr);
    if (is_simulated()) SIMULATOR(ReuseCodeHandles)();
    start();
  }

  void start() {
    context_ = create_context();
    EXPECT_CU(cuStreamCreate(&stream_, CU_STREAM_DEFAULT));
    EXPECT_CU(cuMemAlloc(&total_, sizeof(unsigned)));
    load(1);
    take_total();
  }

  void load(int number) {
    EXPECT_CU(cuModuleLoadData(&module_, engine_code(number).data()));
    EXPECT_CU(cuModuleGetFunction(&advance_, module_, "advance"));
  }

  CUresult advance(unsigned amount, CUstream stream) {
    unsigned char salt = 0;
    void* arguments[] = {&salt, &total_, &amount};
    return cuLaunchKernel(advance_, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr);
  }
  CUresult advance(unsigned amount) { return advance(amount, stream_); }

  // Leaves it 0.
  unsigned take_total() {
    unsigned total = 0;
    EXPECT_CU(cuMemcpyDtoH(&total, total_, sizeof total));
    EXPECT_CU(cuMemsetD32(total_, 0, 1));
    return total;
  }

  // Gives what the frame has added to the counters.
  static cudartLiteFrameCounters step(const std::function<void()>& body) {
    const cudartLiteFrameCounters before = frame_counters();
    EXPECT_OK(cudartLiteFrameBegin(cudartLiteAllStreams));
    body();
    EXPECT_OK(cudartLiteFrameEnd(cudartLiteAllStreams));
    return counted_since(before);
  }

  static cudartLiteFrameCounters warm_step(const std::function<void()>& body) {
    for (int i = 0; i < kWarmSteps; ++i) step(body);
    return step(body);
  }

  // Four launches of `advance_`, in frames until they are replayed. Gives the total of one more such frame.
  unsigned run_four(const std::function<void()>& before_each = [] {}) {
    const auto body = [&] {
      for (unsigned i = 1; i <= 4; ++i) {
        before_each();
        EXPECT_CU(advance(i));
      }
    };
    last_step_ = warm_step(body);
    take_total();
    step(body);
    return take_total();
  }
  // What that gives with each of the two images.
  static constexpr unsigned kFourOfFirst = ((1 * 3 + 2) * 3 + 3) * 3 + 4;
  static constexpr unsigned kFourOfSecond = ((1 * 5 + 2) * 5 + 3) * 5 + 4;

  bool four_were_replayed() const {
    return last_step_.recorded == 4 && last_step_.pieces == 1 && last_step_.replayed == 1;
  }

  CUcontext context_ = nullptr;
  CUstream stream_ = nullptr;
  CUmodule module_ = nullptr;
  CUfunction advance_ = nullptr;
  CUdeviceptr total_ = 0;
  cudartLiteFrameCounters last_step_{};
};

using SimulatedEngine = Engine;
