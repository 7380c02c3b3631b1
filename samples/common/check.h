#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>

inline void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}
