// A program that no C++ or CUDA compiler touches.
#include <cuda_runtime_api.h>
#include <cudart_lite/cudart_lite.h>
#include <stdio.h>

int main(void) {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) {
    fprintf(stderr, "no GPU: %s\n", cudartLiteGetErrorDetail());
    return 1;
  }
  return count < 1;
}
