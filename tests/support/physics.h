// The device code that the library's tests share: two images, each launched through <<<>>>.
#pragma once

#include <cuda_runtime_api.h>

// physics.cu, which the tests also reload.
// Stores gravity * REVISION, and adds one to `steps` and to the managed `score`.
void launch_fall(int* out, cudaStream_t stream = nullptr);
const void* fall_kernel();
const void* gravity_symbol();
const void* steps_symbol();
// As host code names it.
int& host_score();

// kernels.cu
inline constexpr int kMixInts = 256;
inline constexpr int kBiases = 4;
// Stirs `data`, so that the result depends on the kernel, the shape, the arguments, bias[slot] and what came before.
// Variants 0 to 2 are different kernels.
void launch_mix(int variant, unsigned grid, unsigned block, cudaStream_t stream, int* data, int argument, int slot = 0);
void launch_add(int* total, int amount, cudaStream_t stream = nullptr);
// Spins until the host sets the flag.
const void* wait_kernel();
// Takes an int*, and has __launch_bounds__(64).
const void* bounded_kernel();
const void* add_kernel();
const void* bias_symbol();
