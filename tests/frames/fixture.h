// Steps on one stream, inside a frame on that stream or over every stream.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>

#include "tests/frames/kernels.h"
#include "tests/support/scenes.h"

enum class FrameKind : uint8_t { kOneStream, kAllStreams };

inline void PrintTo(FrameKind kind, std::ostream* out) {  // NOLINT(readability-identifier-naming)
  *out << (kind == FrameKind::kOneStream ? "OneStream" : "AllStreams");
}

#define FOR_BOTH_KINDS(suite) \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(FrameKind::kOneStream, FrameKind::kAllStreams))

// After this many equal steps, a frame has its graphs.
inline constexpr int kWarmSteps = 6;

// It makes no CUDA call before start(), so that a test can set the environment first.
class ColdSteps : public testing::TestWithParam<FrameKind> {
 protected:
  static constexpr size_t kWords = kMostMultiprocessors;

  void start() {
    ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
    ASSERT_OK(cudaStreamCreate(&stream_));
    ASSERT_OK(cudaMallocHost(reinterpret_cast<void**>(&words_), kWords * sizeof(int)));
    std::fill_n(words_, kWords, 0);
  }

  void TearDown() override {
    if (words_ == nullptr || skips_clean_up_) return;
    EXPECT_OK(cudaGetLastError());
    EXPECT_OK(cudaStreamDestroy(stream_));
    EXPECT_OK(cudaFreeHost(words_));
  }

  // What to begin, so that the stream is recorded.
  static cudaStream_t frame_for(cudaStream_t stream) {
    return GetParam() == FrameKind::kOneStream ? stream : cudartLiteAllStreams;
  }

  static void step(cudaStream_t stream, const std::function<void()>& body) {
    EXPECT_OK(cudartLiteFrameBegin(frame_for(stream)));
    body();
    EXPECT_OK(cudartLiteFrameEnd(frame_for(stream)));
  }
  void step(const std::function<void()>& body) { step(stream_, body); }

  void warm_up(const std::function<void()>& body) {
    for (int i = 0; i < kWarmSteps; ++i) step(body);
    EXPECT_OK(cudaStreamSynchronize(stream_));
  }

  // Whether a step of `body` runs on graphs that were there before.
  bool is_cached(const std::function<void()>& body) {
    const cudartLiteFrameCounters before = frame_counters();
    step(body);
    const cudartLiteFrameCounters after = frame_counters();
    return after.plain == before.plain && after.rebuilt == before.rebuilt &&
           after.replayed + after.patched > before.replayed + before.patched;
  }

  void add(int amount, int times = 1) {
    for (int i = 0; i < times; ++i) launch_add(words_, amount, stream_);
  }

  int word(size_t index = 0) {
    EXPECT_OK(cudaStreamSynchronize(stream_));
    return words_[index];
  }

  cudaStream_t stream_ = nullptr;
  int* words_ = nullptr;  // mapped, so that the host reads them without a call
  bool skips_clean_up_ = false;
};

class Steps : public ColdSteps {
 protected:
  void SetUp() override { start(); }
};

class StepsOnSimulator : public ColdSteps {
 protected:
  void SetUp() override {
    start();
    if (!is_simulated()) GTEST_SKIP() << "it needs the simulator's controls";
  }
};

inline testing::AssertionResult report_says(const std::string& words) {
  const std::string path = testing::TempDir() + "frame_report_" + std::to_string(getpid());
  EXPECT_OK(cudartLiteFrameWriteReport(path.c_str()));
  const std::string text = read_file(path);
  unlink(path.c_str());
  return testing::AssertionResult(text.find(words) != std::string::npos) << text;
}

#define NEEDS_GPU(reason) \
  if (is_simulated()) GTEST_SKIP() << "needs a GPU: " reason
