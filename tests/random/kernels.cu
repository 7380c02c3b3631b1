// Linked into the test, and built again with other revisions as the new code of a reload.
#include "kernels.h"

#ifndef REVISION
#define REVISION 1
#endif

__constant__ unsigned slots[kSlots][kSlotStride / sizeof(unsigned)];
__device__ unsigned ticks;

template <class Addend>
__device__ void stir_words(unsigned* buffer, Addend addend) {
  const unsigned step = gridDim.x * blockDim.x;
#pragma unroll 1
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < kHotWords; i += step) {
    const unsigned word = buffer[kHotWords + i] * 31 + addend(i) + step + REVISION;
    buffer[kHotWords + i] = word;
    buffer[i] = (buffer[i] ^ buffer[i] >> 15) * 33 + word;
  }
}

template <unsigned Variant>
__global__ void stir(char salt, unsigned* buffer, Padded padded, int slot) {
  const unsigned sum = Variant + salt + padded.tag + static_cast<unsigned>(padded.weight);
  stir_words(buffer, [=](unsigned i) { return sum + slots[slot][i % (kSlotBytes / sizeof(unsigned))]; });
}

__global__ void narrow(unsigned* buffer) {
  volatile unsigned room[4] = {3, 5, 7, 11};
  stir_words(buffer, [&](unsigned i) { return room[i % 4]; });
}

__global__ void wide(unsigned* buffer, Wide given) {
  stir_words(buffer, [&](unsigned i) { return i + given.words[0] + 3 * given.words[350] + 5 * given.words[699]; });
}

// It uses the end of its shared memory.
__global__ void reverse(unsigned* buffer, unsigned shared_words) {
  extern __shared__ unsigned shared[];
  for (unsigned i = threadIdx.x; i < kHotWords; i += blockDim.x) shared[shared_words - 1 - i] = buffer[kHotWords + i];
  __syncthreads();
  stir_words(buffer, [&](unsigned i) { return shared[shared_words - kHotWords + i]; });
}

__global__ void tick() { atomicAdd(&ticks, REVISION); }

const Kernels& kernels() {
  const auto address = [](auto* kernel) { return reinterpret_cast<const void*>(kernel); };
  static const Kernels all = {{address(stir<0>), address(stir<1>), address(stir<2>)},
                              address(narrow),
                              address(wide),
                              address(reverse),
                              address(tick),
                              &slots,
                              &ticks};
  return all;
}
