// Device 0's contexts, as a host that uses the driver API sees them.
#pragma once

#include <cuda.h>

inline int primary_active() {
  unsigned flags = 0;
  int active = -1;
  cuDevicePrimaryCtxGetState(0, &flags, &active);
  return active;
}

inline CUcontext current() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  return context;
}

// Makes it current.
inline CUcontext create_context(unsigned flags) {
  CUcontext context = nullptr;
  cuInit(0);
#if CUDA_VERSION >= 13000
  cuCtxCreate(&context, nullptr, flags, 0);
#else
  cuCtxCreate(&context, flags, 0);
#endif
  return context;
}
