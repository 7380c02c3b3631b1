// Prints the microseconds that a one-kernel program's first launch takes, in a context from the driver API.
// Usage: first_launch [FATBIN]. Given its own code as a file, it makes the bare driver calls instead.
#include <cuda.h>

#include <cstdio>

#include "bench/bare_launch.h"
#include "bench/measure.h"

extern "C" __global__ void idle() {}

int main(int argc, char** argv) {
  CUcontext context = nullptr;
  CUdeviceptr data = 0;
  const void* code = argc > 1 ? read_code(argv[1]) : nullptr;
  if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) || cuMemAlloc(&data, 4)) return 1;
  bool launched = true;
  const Stopwatch watch;
  if (code != nullptr) {
    launched = launch_with_driver(code, "idle", nullptr);
  } else {
    idle<<<1, 32>>>();
  }
  printf("%f\n", watch.microseconds());
  return !launched || cudaGetLastError() != cudaSuccess || cuCtxSynchronize() != CUDA_SUCCESS;
}
