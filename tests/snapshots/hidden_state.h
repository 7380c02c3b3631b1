#pragma once

#include <cuda_runtime_api.h>

// Stores how often it has run, which it counts in a variable that nvcc does not register.
void launch_count(int* out, cudaStream_t stream = nullptr);
// Gives each byte three times its value, plus `amount`.
void launch_scramble(void* bytes, size_t count, int amount, cudaStream_t stream = nullptr);
