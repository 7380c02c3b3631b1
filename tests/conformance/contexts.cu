// Which context the runtime works in, and what a reset leaves.
#include <cuda.h>
#include "tests/conformance/driver_contexts.h"
#include "tests/conformance/show.h"

__device__ int counter = 7;
__global__ void bump() { ++counter; }

static int bumped() {
  int value = -1;
  bump<<<1, 1>>>();
  cudaMemcpyFromSymbol(&value, counter, sizeof value);
  return value;
}

int main() {
  int n = 0;
  SHOW(cudaGetDeviceCount(&n));
  SHOW(cudaGetDevice(&n));
  VALUE(primary_active());

  CUcontext engine = create_context(0);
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
