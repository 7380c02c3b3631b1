#include "bench/workloads.h"

namespace {

__constant__ float gravity[4];

template <int Stage>
__global__ void stage(float* data, float argument, int count) {
  if (threadIdx.x < count) data[threadIdx.x] = data[threadIdx.x] * 0.5f + argument * Stage + gravity[Stage];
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
  static const Workloads workloads{repeat_launch, reinterpret_cast<const void*>(stage<0>), launch_spin,
                                   cudaGetLastError, cudaMemcpyAsync};
  return &workloads;
}
