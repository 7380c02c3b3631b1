// Code that knows nothing of frames, and leaves work behind it.
#include <cuda_runtime.h>

static __global__ void add_one(int* total) { ++*total; }

// Returns a word in mapped memory that will reach `launches`, or null.
extern "C" volatile int* start_counting(int launches) {
  int* total = nullptr;
  if (cudaMallocHost(&total, sizeof *total) != cudaSuccess) return nullptr;
  *total = 0;
  for (int i = 0; i < launches; ++i) add_one<<<1, 1>>>(total);
  return cudaGetLastError() == cudaSuccess ? total : nullptr;
}
