// An image of its own, since frames take all kernels of one to print if any does.
#include <cstdio>

#include "kernels.h"

namespace {

__global__ void say(int number) { printf("device %d\n", number); }

}  // namespace

void launch_say(int number, cudaStream_t stream) { say<<<1, 1, 0, stream>>>(number); }
