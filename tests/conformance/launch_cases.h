// Launches that are run twice: with the legacy default stream, and with the per-thread one.
#pragma once

#include "tests/conformance/cases.h"

__device__ int total;
__global__ void add(int amount) { atomicAdd(&total, amount); }

template <class Function>
const void* address_of(Function* function) {
  return reinterpret_cast<const void*>(function);
}

inline int take_total() {
  int value = -1;
  const int zero = 0;
  cudaMemcpyFromSymbol(&value, total, sizeof value);
  cudaMemcpyToSymbol(total, &zero, sizeof zero);
  return value;
}

CASE(each_launch_call) {
  int amount = 2;
  void* arguments[] = {&amount};
  const cudaLaunchConfig_t config{dim3(2), dim3(4), 0, nullptr, nullptr, 0};
  SHOW_LAUNCH(add<<<2, 3>>>(1));
  VALUE(take_total());
  SHOW(cudaLaunchKernel(address_of(add), 2, 5, arguments, 0, nullptr));
  VALUE(take_total());
  SHOW(cudaLaunchKernelExC(&config, address_of(add), arguments));
  VALUE(take_total());
  SHOW(cudaLaunchCooperativeKernel(address_of(add), 2, 32, arguments, 0, nullptr));
  VALUE(take_total());
  SHOW_LAUNCH(add<<<1, 1, 0, cudaStreamPerThread>>>(7));
  SHOW_LAUNCH(add<<<1, 1, 0, cudaStreamLegacy>>>(70));
  VALUE(take_total());
}
