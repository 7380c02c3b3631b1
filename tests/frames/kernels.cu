#include <utility>

#include "kernels.h"

namespace {

__device__ unsigned long long nanoseconds() {
  unsigned long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__device__ unsigned multiprocessor() {
  unsigned id;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
  return id;
}

__device__ void pause(unsigned microseconds) {
  for (const auto start = nanoseconds(); nanoseconds() - start < microseconds * 1000ULL;) {
  }
}

template <int Stage>
__global__ void stage(int* total) {
  *total = *total * 3U + Stage;
}

template <int... Stages>
auto stage_kernel(int index, std::integer_sequence<int, Stages...>) {
  void (*const all[])(int*) = {stage<Stages>...};
  return all[index];
}

__device__ __noinline__ int sum_to(int depth) {
  volatile int room[16];
  for (int i = 0; i < 16; ++i) room[i] = depth;
  return depth == 0 ? 0 : sum_to(depth - 1) + room[depth % 16];
}

__global__ void recursion(int* out, int depth) { *out = sum_to(depth); }

__global__ void meeting(volatile int* mine, const volatile int* theirs, int* saw) {
  *mine = 1;
  __threadfence_system();
  for (const auto start = nanoseconds(); *theirs == 0 && nanoseconds() - start < 5'000'000'000;) {
  }
  *saw = *theirs;
}

__global__ void slow_store(int* out, int value) {
  pause(20'000);
  *out = value;
}

__global__ void spread(int* out, int value) { out[blockIdx.x * blockDim.x + threadIdx.x] = value; }

__global__ void trap_if(bool wanted) {
  if (wanted) __trap();
}

constexpr int kHugeWords = CUDART_VERSION >= 12010 ? 7000 : 1000;
struct Huge {
  int words[kHugeWords];
};
struct alignas(64) Aligned {
  int words[16];
};
struct Nothing {};

__global__ void huge_arguments(int* out, const __grid_constant__ Huge huge, char last) {
  *out = huge.words[0] + huge.words[kHugeWords - 1] + last;
}

__global__ void aligned_arguments(char first, const __grid_constant__ Aligned aligned, int* out, short last, Nothing) {
  *out = first + aligned.words[15] + last;
}

__global__ void census(int* used) {
  used[multiprocessor()] = 1;
  pause(30);
}

__global__ void crowd(int* counts) {
  __shared__ volatile char room[30'000];
  room[0] = 1;
  atomicMax(counts + kMostMultiprocessors, atomicAdd(counts + multiprocessor(), 1) + room[0]);
  pause(300);
  atomicSub(counts + multiprocessor(), 1);
}

__device__ int sweep_sum;

__global__ void sweep(const int4* data, size_t count) {
  int sum = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    sum += __ldcg(data + i).x;
  if (sum != 0) sweep_sum = sum;
}

__global__ void latency(const int* data, int count, int* cycles) {
  const long long start = clock64();
  int at = 0;
  for (int i = 0; i < 1000; ++i) at = (at + 2080 + __ldcg(data + at)) % count;
  *cycles = (clock64() - start) / 1000 + (at < 0);
}

}  // namespace

void launch_stage(int stage, int* total, cudaStream_t stream) {
  stage_kernel(stage, std::make_integer_sequence<int, kStages>())<<<1, 1, 0, stream>>>(total);
}

void launch_recursion(int* out, int depth, cudaStream_t stream) { recursion<<<4, 64, 0, stream>>>(out, depth); }

void launch_meeting(int* mine, const int* theirs, int* saw, cudaStream_t stream) {
  meeting<<<1, 1, 0, stream>>>(mine, theirs, saw);
}

void launch_slow_store(int* out, int value, cudaStream_t stream) { slow_store<<<1, 1, 0, stream>>>(out, value); }

void launch_huge_arguments(int* out, int value, cudaStream_t stream) {
  Huge huge{};
  huge.words[0] = huge.words[kHugeWords - 1] = value;
  huge_arguments<<<1, 1, 0, stream>>>(out, huge, value);
}

void launch_aligned_arguments(int* out, int value, cudaStream_t stream) {
  Aligned aligned{};
  aligned.words[15] = value;
  aligned_arguments<<<1, 1, 0, stream>>>(value, aligned, out, value, {});
}

#if CUDART_VERSION >= 13000
__global__ void __block_size__((128, 1, 1)) fixed_block(int* count) { atomicAdd(count, 1); }
__global__ void __block_size__((64, 1, 1), (2, 1, 1)) fixed_cluster(int* count) { atomicAdd(count, 1); }

void launch_fixed_blocks(int* count, unsigned blocks, bool clustered, cudaStream_t stream) {
  if (clustered) {
    fixed_cluster<<<blocks, 1, 0, stream>>>(count);
  } else {
    fixed_block<<<blocks, 1, 0, stream>>>(count);
  }
}
#endif

void launch_census(int* used, cudaStream_t stream) { census<<<2000, 256, 0, stream>>>(used); }
void launch_crowd(int* counts, cudaStream_t stream) { crowd<<<2000, 1, 0, stream>>>(counts); }
const void* crowd_kernel() { return reinterpret_cast<const void*>(crowd); }

void launch_sweep(const int* data, size_t count, cudaStream_t stream) {
  sweep<<<1024, 256, 0, stream>>>(reinterpret_cast<const int4*>(data), count / 4);
}

void launch_latency(const int* data, size_t count, int* cycles, cudaStream_t stream) {
  latency<<<1, 1, 0, stream>>>(data, count, cycles);
}

void launch_spread(int* out, int count, int value, cudaStream_t stream) {
  spread<<<count / 16, 16, 0, stream>>>(out, value);
}

void launch_trap_if(bool wanted, cudaStream_t stream) { trap_if<<<1, 1, 0, stream>>>(wanted); }
