#include "tests/devices/kernels.h"

__device__ int variable = 7;

__global__ void increment(int* value) { ++*value; }
__global__ void increment_variable() { ++variable; }

void launch_increment(int* value) { increment<<<1, 1>>>(value); }
void launch_increment_variable() { increment_variable<<<1, 1>>>(); }
const void* variable_symbol() { return &variable; }
