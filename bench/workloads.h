// The CUDA code that is timed. It is compiled once and linked with each runtime, so that one process can interleave
// them.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

// One simulation step: a chain of small dependent kernels on one stream.
struct Step {
  cudaStream_t stream = nullptr;
  float* data = nullptr;  // kStepFloats of device memory
  int kernels = 0;
  float argument = 0;     // passed to every kernel, and uploaded
  int uploads = 0;        // this many constant uploads, and as many memsets, spread over the step
  uint64_t sequence = 0;  // seeds the choice of kernels
};
inline constexpr int kStepFloats = 1024;

struct Workloads {
  void (*step)(const Step& step);
  // The same through stream capture and cudaGraphExecUpdate. `graph` starts null.
  void (*captured_step)(const Step& step, cudaGraphExec_t* graph);
  // One kernel, `step.kernels` times.
  void (*repeat_launch)(const Step& step);
  const void* repeated_kernel;
  // Launches a kernel that runs for this long.
  void (*spin)(cudaStream_t stream, int milliseconds);
  cudaError_t (*last_error)();
};

extern "C" [[gnu::visibility("default")]] const Workloads* get_workloads();
