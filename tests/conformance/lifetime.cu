// CUDA before main, in templates and unnamed namespaces, and in managed variables.
#include "tests/conformance/show.h"

__managed__ int total = 5;
__constant__ float gravity[3] = {0, -9.5f, 0};
template <int N>
__global__ void add() {
  total += N;
}
namespace {
__global__ void fall(float* y) { *y += gravity[1]; }
}  // namespace

struct Early {
  float* y = nullptr;
  Early() { SHOW(cudaMallocManaged(&y, sizeof *y)); }
} early;

int main() {
  VALUE(total);
  total = 10;
  add<1><<<1, 1>>>();
  add<20><<<1, 1>>>();
  *early.y = 100;
  fall<<<1, 1>>>(early.y);
  SHOW(cudaDeviceSynchronize());
  VALUE(total);
  VALUE(*early.y * 2);
  size_t size = 0;
  SHOW(cudaGetSymbolSize(&size, gravity));
  VALUE(size);
  SHOW(cudaFree(early.y));
}
