#ifndef BOUNCE
#define BOUNCE 0.5f
#endif

__device__ float height = 64;

__global__ void bounce() { height *= BOUNCE; }

void bounce_ball() { bounce<<<1, 1>>>(); }
