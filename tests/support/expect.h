// Assertions on CUDA calls, and small things that most tests need.
#pragma once

#include <gtest/gtest.h>

#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "cudart_lite/cudart_lite.hpp"

inline testing::AssertionResult succeeded(cudaError_t result) {
  if (result == cudaSuccess) return testing::AssertionSuccess();
  return testing::AssertionFailure() << cudaGetErrorName(result) << ", " << cudartLiteGetErrorDetail();
}
inline testing::AssertionResult succeeded(const cudart_lite::Outcome& outcome) { return succeeded(outcome.error()); }

// Whether `result` is `wanted`, with a sentence that has each of `words`. Clears the last error.
inline testing::AssertionResult failed(cudaError_t result, cudaError_t wanted,
                                       std::initializer_list<const char*> words) {
  const std::string detail = cudartLiteGetErrorDetail();
  cudaGetLastError();
  if (result != wanted) return testing::AssertionFailure() << "it gave " << cudaGetErrorName(result) << ", " << detail;
  for (const char* word : words) {
    if (detail.find(word) == std::string::npos) return testing::AssertionFailure() << word << " is not in: " << detail;
  }
  return testing::AssertionSuccess();
}

#define EXPECT_OK(...) EXPECT_TRUE(succeeded(__VA_ARGS__))
#define ASSERT_OK(...) ASSERT_TRUE(succeeded(__VA_ARGS__))
#define EXPECT_FAILS(call, wanted, ...) EXPECT_TRUE(failed(call, wanted, {__VA_ARGS__}))

inline std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  EXPECT_TRUE(file) << path;
  return {std::istreambuf_iterator<char>(file), {}};
}

inline cudartLiteSceneInfo info_of(const cudart_lite::Scene& scene) {
  cudartLiteSceneInfo info{};
  info.size = sizeof info;
  EXPECT_OK(cudartLiteSceneGetInfo(scene.handle(), &info));
  return info;
}

// Zeroed ints on the device.
class DeviceInts {
 public:
  explicit DeviceInts(size_t count = 1) : count_(count) {
    EXPECT_OK(cudaMalloc(reinterpret_cast<void**>(&data_), bytes()));
    EXPECT_OK(cudaMemset(data_, 0, bytes()));
    EXPECT_OK(cudaStreamSynchronize(nullptr));
  }
  DeviceInts(const DeviceInts&) = delete;
  DeviceInts& operator=(const DeviceInts&) = delete;
  ~DeviceInts() { cudaFree(data_); }

  int* get() const { return data_; }
  size_t bytes() const { return count_ * sizeof(int); }
  // A blocking copy on the legacy stream.
  std::vector<int> read() const {
    std::vector<int> values(count_, -1);
    EXPECT_OK(cudaMemcpy(values.data(), data_, bytes(), cudaMemcpyDeviceToHost));
    return values;
  }
  int first() const { return read()[0]; }

 private:
  size_t count_;
  int* data_ = nullptr;
};

class Stream {
 public:
  explicit Stream(unsigned flags = cudaStreamDefault) { EXPECT_OK(cudaStreamCreateWithFlags(&stream_, flags)); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { cudaStreamDestroy(stream_); }

  operator cudaStream_t() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

// Keeps the log's messages of one level while it lives.
class LogCapture {
 public:
  explicit LogCapture(cudartLiteLogLevel level) : level_(level) { cudartLiteSetLogCallback(keep, this); }
  LogCapture(const LogCapture&) = delete;
  LogCapture& operator=(const LogCapture&) = delete;
  ~LogCapture() { cudartLiteSetLogCallback(nullptr, nullptr); }

  size_t count(const std::string& words = "") const {
    size_t found = 0;
    for (const std::string& message : messages_) found += message.find(words) != std::string::npos ? 1 : 0;
    return found;
  }

 private:
  static void keep(cudartLiteLogLevel level, const char* message, void* self) {
    auto& capture = *static_cast<LogCapture*>(self);
    if (level == capture.level_) capture.messages_.emplace_back(message);
  }

  cudartLiteLogLevel level_;
  std::vector<std::string> messages_;
};
