// Which error a mistake gives, and how long it stays.
#include <thread>
#include "tests/conformance/show.h"

__device__ int table[4];
int host_only;
__global__ void store(int* p) { *p = 1; }
void not_a_kernel() {}

int main() {
  int* p = nullptr;
  int v = 0;
  SHOW(cudaMalloc(&p, 64));

  cudaSetDevice(99);
  VALUE(cudaMemset(p, 0, 4));
  VALUE(cudaPeekAtLastError());
  std::thread([] { VALUE(cudaPeekAtLastError()); }).join();
  VALUE(cudaGetLastError());
  VALUE(cudaGetLastError());

  SHOW_LAUNCH(store<<<0, 1>>>(p));
  SHOW_LAUNCH(store<<<1, 2048>>>(p));
  SHOW_LAUNCH(store<<<1, 1, 1 << 20>>>(p));
  SHOW(cudaLaunchKernel((void*)not_a_kernel, 1, 1, nullptr, 0, nullptr));
  SHOW(cudaMemcpyToSymbol(host_only, &v, 4));
  SHOW(cudaMemcpyToSymbol(table, &v, 4, 16));
  SHOW(cudaMemcpyToSymbol(table, &v, 4, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(p, &v, 4, (cudaMemcpyKind)9));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMalloc(nullptr, 4));
  SHOW(cudaFree(p + 1));
  SHOW(cudaFree(nullptr));
  int* q = p;
  SHOW(cudaMalloc(&q, 0));
  VALUE(q == nullptr);
  SHOW(cudaMalloc(&q, size_t{1} << 50));
  printf("%s\n", cudaGetErrorName((cudaError_t)12345));

  // A fault in a kernel outlives cudaGetLastError.
  store<<<1, 1>>>(nullptr);
  SHOW(cudaDeviceSynchronize());
  VALUE(cudaGetLastError());
  SHOW(cudaMalloc(&q, 4));
  SHOW(cudaGetDeviceCount(&v));
}
