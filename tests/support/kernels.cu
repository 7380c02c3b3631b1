#include "physics.h"

__constant__ int bias[kBiases];

// Its alignment leaves a gap among the arguments.
struct Odd {
  char tag;
  double weight;
};

template <int Variant>
__global__ void mix(char salt, int* data, Odd odd, int slot) {
  const unsigned step = gridDim.x * blockDim.x;
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < kMixInts; i += step) {
    data[i] = data[i] * (31U + 2 * Variant) + salt + odd.tag + static_cast<int>(odd.weight) + bias[slot] + step + i;
  }
}

extern "C" __global__ void add(int* total, int amount) { atomicAdd(total, amount); }

__global__ void wait_for(volatile int* flag) {
  while (*flag == 0) {
  }
}

__global__ void __launch_bounds__(64) bounded(int* out) { *out = 1; }

namespace soft {
__global__ void solve(int* out) { *out = 1; }
__global__ void solve(int* out, int value) { *out = value; }
}  // namespace soft
namespace rigid {
__global__ void solve(int* out) { *out = 2; }
}  // namespace rigid

void launch_mix(int variant, unsigned grid, unsigned block, cudaStream_t stream, int* data, int argument, int slot) {
  const auto kernel = variant == 0 ? mix<0> : variant == 1 ? mix<1> : mix<2>;
  kernel<<<grid, block, 0, stream>>>(static_cast<char>(argument), data, {'x', 1.0 * argument}, slot);
}

void launch_add(int* total, int amount, cudaStream_t stream) { add<<<1, 1, 0, stream>>>(total, amount); }
const void* wait_kernel() { return reinterpret_cast<const void*>(wait_for); }
const void* bounded_kernel() { return reinterpret_cast<const void*>(bounded); }
const void* add_kernel() { return reinterpret_cast<const void*>(add); }
const void* bias_symbol() { return &bias; }
