// Kernels that show how they were run.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

// Twenty different kernels. Each does *total = *total * 3 + stage.
inline constexpr int kStages = 20;
void launch_stage(int stage, int* total, cudaStream_t stream);

// Stores 1 + 2 + ... + depth, with over 64 bytes of stack for each term.
void launch_recursion(int* out, int depth, cudaStream_t stream);
// Sets *mine, waits up to five seconds for *theirs, and stores what it then saw.
void launch_meeting(int* mine, const int* theirs, int* saw, cudaStream_t stream);
void launch_slow_store(int* out, int value, cudaStream_t stream);
// Stores `value` in each of `count` words, which is a multiple of 16, from many blocks.
void launch_spread(int* out, int count, int value, cudaStream_t stream);
void launch_trap_if(bool wanted, cudaStream_t stream);
// Prints "device NUMBER".
void launch_say(int number, cudaStream_t stream);

// Each stores 3 * value, from arguments that are huge or oddly aligned.
void launch_huge_arguments(int* out, int value, cudaStream_t stream);
void launch_aligned_arguments(int* out, int value, cudaStream_t stream);
// From CUDA 13. Each block adds 128 threads or two blocks of 64, which the kernel and not the launch asks for.
void launch_fixed_blocks(int* count, unsigned blocks, bool clustered, cudaStream_t stream);

inline constexpr size_t kMostMultiprocessors = 1024;
// Sets a word for each multiprocessor that it runs on.
void launch_census(int* used, cudaStream_t stream);
// With `counts` zeroed, its last word becomes the most blocks that shared a multiprocessor, each with 30 KB.
void launch_crowd(int* counts, cudaStream_t stream);
const void* crowd_kernel();

void launch_sweep(const int* data, size_t count, cudaStream_t stream);
// Stores the cycles that a load from `data`, which is zeroed, takes.
void launch_latency(const int* data, size_t count, int* cycles, cudaStream_t stream);
