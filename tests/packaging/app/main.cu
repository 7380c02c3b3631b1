#include <cstdio>

__device__ int scale(int value);

__managed__ int result;

__global__ void compute(int value) { result = scale(value); }

int main() {
  compute<<<1, 1>>>(14);
  const cudaError_t status = cudaDeviceSynchronize();
  printf("%s, %d\n", cudaGetErrorName(status), result);
  return status != cudaSuccess || result != 42;
}
