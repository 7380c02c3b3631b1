// Device code only. No host function here launches it.
namespace particles {

__constant__ float gravity;

__global__ void accelerate(float* speeds, int count, float seconds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) speeds[i] += gravity * seconds;
}

}  // namespace particles
