// Which context the runtime works in, and what a reset leaves.
#include <cuda.h>
#include "tests/conformance/show.h"

__device__ int counter = 7;
__global__ void bump() { ++counter; }

static int bumped() {
  int value = -1;
  bump<<<1, 1>>>();
  cudaMemcpyFromSymbol(&value, counter, sizeof value);
  return value;
}
static int primary_active() {
  unsigned flags = 0;
  int active = -1;
  cuDevicePrimaryCtxGetState(0, &flags, &active);
  return active;
}
static CUcontext current() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  return context;
}

int main() {
  int n = 0;
  SHOW(cudaGetDeviceCount(&n));
  SHOW(cudaGetDevice(&n));
  VALUE(primary_active());

  CUcontext engine = nullptr;
#if CUDA_VERSION >= 13000
  cuCtxCreate(&engine, nullptr, 0, 0);
#else
  cuCtxCreate(&engine, 0, 0);
#endif
  VALUE(bumped());
  VALUE(bumped());
  VALUE(current() == engine);
  VALUE(primary_active());

  SHOW(cudaSetDevice(0));
  VALUE(current() == engine);
  SINCE(12000) VALUE(primary_active());
  VALUE(bumped());

  cuCtxPushCurrent(engine);
  VALUE(bumped());
  cuCtxPopCurrent(nullptr);
  cuCtxDestroy(engine);
  VALUE(bumped());

  SHOW(cudaDeviceReset());
  VALUE(primary_active());
  VALUE(bumped());

  // A reset that the runtime is not told about.
  cuDevicePrimaryCtxReset(0);
  VALUE(bumped());
  VALUE(cudaGetLastError());
}
