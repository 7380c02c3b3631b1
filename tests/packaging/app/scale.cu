// A device function in a file of its own, which only relocatable device code can call.
__constant__ int factor = 3;

__device__ int scale(int value) { return value * factor; }
