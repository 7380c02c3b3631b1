// What the tool is shown.
#include <cuda_runtime.h>

namespace physics {
template <int N>
__global__ void step(float* x) {
  *x += N;
}
template __global__ void step<3>(float*);
}  // namespace physics

extern "C" __global__ void f(int* x) { *x = 1; }

int main() {
  cudaDeviceProp device;
  return cudaGetDeviceProperties(&device, 0);
}
