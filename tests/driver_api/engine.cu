// An engine's kernels, which its host code loads and launches through the driver API.
extern "C" __global__ void advance(unsigned char salt, unsigned* total, unsigned amount) {
  *total = *total * FACTOR + amount + salt;
}

extern "C" __global__ void retreat(unsigned char salt, unsigned* total, unsigned amount) { *total -= amount + salt; }

extern "C" __global__ void scramble(unsigned* words, unsigned key) {
  words[threadIdx.x] = words[threadIdx.x] * FACTOR + key + threadIdx.x;
}
