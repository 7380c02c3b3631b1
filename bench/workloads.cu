#include "bench/workloads.h"

namespace {

__constant__ float gravity[4];

template <int Stage>
__global__ void stage(float* data, float argument, int count) {
  if (threadIdx.x < count) data[threadIdx.x] = data[threadIdx.x] * 0.5f + argument * Stage + gravity[Stage];
}

void run_step(const Step& step) {
  const int upload_period = step.uploads != 0 ? step.kernels / step.uploads : 0;
  uint64_t random = step.sequence;
  for (int i = 0; i < step.kernels; ++i) {
    if (upload_period != 0 && i % upload_period == 0) {
      const float values[4] = {step.argument, 1, 2, static_cast<float>(i)};
      cudaMemcpyToSymbolAsync(gravity, values, sizeof values, 0, cudaMemcpyHostToDevice, step.stream);
      cudaMemsetAsync(step.data + kStepFloats / 2, 0, sizeof(float) * kStepFloats / 2, step.stream);
    }
    random = random * 6364136223846793005U + 1442695040888963407U;
    switch (random >> 62) {
      case 0:
        stage<0><<<1, 64, 0, step.stream>>>(step.data, step.argument, 64);
        break;
      case 1:
        stage<1><<<1, 64, 0, step.stream>>>(step.data, step.argument, 64);
        break;
      case 2:
        stage<2><<<1, 64, 0, step.stream>>>(step.data, step.argument, 64);
        break;
      default:
        stage<3><<<1, 64, 0, step.stream>>>(step.data, step.argument, 64);
    }
  }
}

void run_captured_step(const Step& step, cudaGraphExec_t* executable) {
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(step.stream, cudaStreamCaptureModeThreadLocal);
  run_step(step);
  cudaStreamEndCapture(step.stream, &graph);
  if (*executable == nullptr) {
    cudaGraphInstantiateWithFlags(executable, graph, 0);
  } else {
    cudaGraphExecUpdateResultInfo result;
    cudaGraphExecUpdate(*executable, graph, &result);
  }
  cudaGraphLaunch(*executable, step.stream);
  cudaGraphDestroy(graph);
}

void repeat_launch(const Step& step) {
  for (int i = 0; i < step.kernels; ++i) stage<0><<<1, 64, 0, step.stream>>>(step.data, step.argument, 64);
}

__global__ void spin(long long nanoseconds) {
  const auto now = [] {
    long long time = 0;
    asm volatile("mov.u64 %0, %globaltimer;" : "=l"(time));
    return time;
  };
  for (const long long start = now(); now() - start < nanoseconds;) {
  }
}

void launch_spin(cudaStream_t stream, int milliseconds) { spin<<<1, 1, 0, stream>>>(milliseconds * 1000000LL); }

}  // namespace

const Workloads* get_workloads() {
  static const Workloads workloads{run_step,      run_captured_step,
                                   repeat_launch, reinterpret_cast<const void*>(stage<0>),
                                   launch_spin,   cudaGetLastError};
  return &workloads;
}
