#include "hidden_state.h"

__global__ void count(int* out) {
  static int calls;
  *out = ++calls;
}

__global__ void scramble(unsigned char* bytes, size_t count, int amount) {
  for (size_t i = threadIdx.x; i < count; i += blockDim.x) bytes[i] = 3 * bytes[i] + amount;
}

void launch_count(int* out, cudaStream_t stream) { count<<<1, 1, 0, stream>>>(out); }
void launch_scramble(void* bytes, size_t count, int amount, cudaStream_t stream) {
  scramble<<<1, 64, 0, stream>>>(static_cast<unsigned char*>(bytes), count, amount);
}
