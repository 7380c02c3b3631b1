// Relocatable device code that launches from the device, and so links cudadevrt in. It is never run.
__global__ void child() {}
__global__ void parent() { child<<<1, 1>>>(); }
