// The smallest useful program, for its size, and for counting the instructions of a launch.
// Usage: one_kernel [LAUNCHES]
#include <cstdlib>

__global__ void add(int* total, int amount) { *total += amount; }

int main(int argc, char** argv) {
  const int launches = argc > 1 ? atoi(argv[1]) : 1;
  int* total = nullptr;
  int result = 0;
  cudaMalloc(&total, sizeof *total);
  cudaMemcpy(total, &result, sizeof result, cudaMemcpyHostToDevice);
  for (int i = 0; i < launches; ++i) add<<<1, 1>>>(total, 1);
  cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(total);
  return result == launches ? 0 : 1;
}
