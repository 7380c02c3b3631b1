// Device code only, as in an engine that launches through the driver API.
extern "C" __global__ void push(float* forces, float wind) { forces[threadIdx.x] += wind; }

extern "C" __global__ void integrate(float* speeds, const float* forces) { speeds[threadIdx.x] += forces[threadIdx.x]; }
