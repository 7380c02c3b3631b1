// y = a * x + y. Nothing here knows about cudart_lite: only the link line does.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void saxpy(int n, float a, const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}

static void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "saxpy: %s\n", cudaGetErrorString(status));
  exit(1);
}

int main() {
  constexpr int kCount = 100000;
  constexpr int kBlock = 256;
  constexpr size_t kBytes = kCount * sizeof(float);
  std::vector<float> x(kCount);
  std::vector<float> y(kCount, 1.0f);
  for (int i = 0; i < kCount; ++i) x[i] = static_cast<float>(i);

  float* device_x = nullptr;
  float* device_y = nullptr;
  check(cudaMalloc(&device_x, kBytes));
  check(cudaMalloc(&device_y, kBytes));
  check(cudaMemcpy(device_x, x.data(), kBytes, cudaMemcpyHostToDevice));
  check(cudaMemcpy(device_y, y.data(), kBytes, cudaMemcpyHostToDevice));
  saxpy<<<(kCount + kBlock - 1) / kBlock, kBlock>>>(kCount, 2.0f, device_x, device_y);
  check(cudaGetLastError());
  check(cudaMemcpy(y.data(), device_y, kBytes, cudaMemcpyDeviceToHost));
  check(cudaFree(device_x));
  check(cudaFree(device_y));

  int wrong = 0;
  for (int i = 0; i < kCount; ++i) wrong += y[i] != 2.0f * x[i] + 1.0f;  // whole numbers, so exact
  printf("saxpy: %d of %d results are right\n", kCount - wrong, kCount);
  return wrong != 0;
}
