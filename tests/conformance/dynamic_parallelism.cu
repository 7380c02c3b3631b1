// Kernels that launch kernels.
// build: rdc
// needs-gpu: the simulator has no dynamic parallelism
#include "tests/conformance/show.h"

__managed__ int leaves;

__global__ void branch(int depth) {
  if (depth == 0) {
    atomicAdd(&leaves, 1);
  } else {
    branch<<<1, 2>>>(depth - 1);
  }
}

int main() {
  SHOW_LAUNCH(branch<<<1, 2>>>(3));
  SHOW(cudaDeviceSynchronize());
  VALUE(leaves);
}
