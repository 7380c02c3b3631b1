#include "bench/steps/mixing.h"

namespace {

constexpr unsigned kBlock = 256;

// The kernels differ in their shared memory too, as a real step's do.
template <unsigned Kernel, unsigned Shift>
__global__ void mix_words(unsigned* to, const unsigned* from, unsigned argument) {
  constexpr unsigned kShared = 64 * (Kernel + 1);
  __shared__ unsigned tile[kShared];
  if (threadIdx.x < kShared) tile[threadIdx.x] = argument;
  __syncthreads();
  const unsigned word = blockIdx.x * kBlock + threadIdx.x, last = gridDim.x * kBlock - 1;
  to[word] = 3 * to[word] + from[(word + Shift * (Kernel + 1)) & last] + tile[0];
}

using MixKernel = void (*)(unsigned*, const unsigned*, unsigned);

template <unsigned Shift, unsigned... Kernels>
MixKernel choose(int kernel, std::integer_sequence<unsigned, Kernels...>) {
  static const MixKernel kernels[] = {mix_words<Kernels, Shift>...};
  return kernels[kernel];
}

}  // namespace

void MixingSimulation::mix(int kernel, int to, int from, unsigned argument, cudaStream_t stream) const {
  const MixKernel chosen = choose<kShift>(kernel, std::make_integer_sequence<unsigned, kKernels>());
  chosen<<<words_ / kBlock, kBlock, 0, stream>>>(buffer(to), buffer(from), argument);
}
