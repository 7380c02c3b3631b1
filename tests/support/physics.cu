// Linked into the tests, and built again with other settings as the new code of a hot reload.
#include "physics.h"

#ifndef REVISION
#define REVISION 1
#endif
#ifdef CHANGE_PARAMETERS
#define EXTRA_PARAMETER , float
#else
#define EXTRA_PARAMETER
#endif

namespace physics {

__constant__ int gravity = 1;
__device__ int steps;
__managed__ int score;
__device__ int history[REVISION] = {REVISION};

__global__ void fall(int* out EXTRA_PARAMETER) {
  *out = gravity * REVISION;
  ++steps;
  ++score;
}

__global__ void recall(int* out) { *out = history[0]++; }

}  // namespace physics

#if REVISION == 1
void launch_fall(int* out, cudaStream_t stream) { physics::fall<<<1, 1, 0, stream>>>(out); }
const void* fall_kernel() { return reinterpret_cast<const void*>(physics::fall); }
const void* gravity_symbol() { return &physics::gravity; }
const void* steps_symbol() { return &physics::steps; }
int& host_score() { return physics::score; }
#endif
