// A device-linked program: CUDA in constructors and destructors, device calls and the device heap.
// build: rdc
#include "tests/conformance/show.h"

__managed__ int total = 5;
__device__ __noinline__ int twice(int value) { return 2 * value; }
__device__ int (*operation)(int) = twice;

__global__ void use_heap() {
  int* scratch = static_cast<int*>(malloc(sizeof(int)));
  *scratch = operation(total);
  total = *scratch;
  free(scratch);
  printf("device total %d\n", total);
}

struct Global {
  void* memory = nullptr;
  Global() { SHOW(cudaMalloc(&memory, 16)); }
  ~Global() { cudaFree(memory); }
} global;

int main() {
  VALUE(total);
  SHOW_LAUNCH(use_heap<<<1, 1>>>());
  SHOW(cudaDeviceSynchronize());
  VALUE(total);
}
