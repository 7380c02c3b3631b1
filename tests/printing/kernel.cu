// It prints, from a function of its own, if PRINTS is 1.
#include <cstdio>

__device__ __noinline__ void tell(int* value) {
  ++*value;
#if PRINTS
  printf("%d\n", *value);
#endif
}

__global__ void count(int* value) { tell(value); }
