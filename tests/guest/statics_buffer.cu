// A global thrust::device_vector, and an older object that checks afterwards that its memory was freed.
#include <thrust/device_vector.h>

#include <cstdio>

static const void* memory = nullptr;

static struct Witness {
  Witness() { cudaFree(nullptr); }  // so that the driver outlives it
  ~Witness() {
    cudaPointerAttributes attributes = {};
    const cudaError_t error = cudaPointerGetAttributes(&attributes, memory);
    puts(error == cudaSuccess && attributes.type == cudaMemoryTypeUnregistered ? "freed" : cudaGetErrorName(error));
  }
} witness;

static thrust::device_vector<int> numbers(6, 7);

__global__ void add_up(const int* values, int* sum) { atomicAdd(sum, values[threadIdx.x]); }

int sum_on_device(const int* values) {
  int* sum = nullptr;
  int result = 0;
  cudaMalloc(&sum, sizeof *sum);
  cudaMemset(sum, 0, sizeof *sum);
  add_up<<<1, 6>>>(values, sum);
  cudaMemcpy(&result, sum, sizeof result, cudaMemcpyDeviceToHost);
  return cudaFree(sum) == cudaSuccess ? result : -1;
}

int sum_of_numbers() {
  memory = thrust::raw_pointer_cast(numbers.data());
  return sum_on_device(thrust::raw_pointer_cast(numbers.data()));
}
