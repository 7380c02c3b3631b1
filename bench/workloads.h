// The CUDA code that is timed. It is compiled once and linked with each runtime, so that one process can interleave
// them.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

// A chain of small dependent kernels on one stream.
struct Step {
  cudaStream_t stream = nullptr;
  float* data = nullptr;  // kStepFloats of device memory
  int kernels = 0;
  float argument = 0;  // passed to every kernel
};
inline constexpr int kStepFloats = 1024;

struct Workloads {
  // One kernel, `step.kernels` times.
  void (*repeat_launch)(const Step& step);
  const void* repeated_kernel;
  // Launches a kernel that runs for this long.
  void (*spin)(cudaStream_t stream, int milliseconds);
  cudaError_t (*last_error)();
  decltype(&cudaMemcpyAsync) copy;
};

extern "C" [[gnu::visibility("default")]] const Workloads* get_workloads();
