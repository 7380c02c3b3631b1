// Built into two libraries that both export the kernel. ENTRY returns 0 if it ran, and 1 if the error names it.
#include <cudart_lite/cudart_lite.h>

#include <cstring>

template <class T>
__global__ void fill(T* cell) {
  *cell = 9;
}

extern "C" int ENTRY() {
  int* cell = nullptr;
  if (cudaMallocHost(&cell, sizeof *cell) != cudaSuccess) return 2;
  *cell = 0;
  fill<<<1, 1>>>(cell);
  if (cudaGetLastError() == cudaSuccess) return cudaDeviceSynchronize() == cudaSuccess && *cell == 9 ? 0 : 2;
  return std::strstr(cudartLiteGetErrorDetail(), "fill<int>") != nullptr && cudaGetLastError() == cudaSuccess ? 1 : 2;
}
