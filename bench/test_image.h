// kernels.fatbin, registered with the calls that nvcc's objects make.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdio>

#include "bench/bare_launch.h"
#include "registry/fatbin.h"

extern "C" {
void** __cudaRegisterFatBinary(void* wrapper);
void __cudaRegisterFunction(void** image, const char* host_function, char* device_function, const char* name, int,
                            uint3*, uint3*, dim3*, dim3*, int*);
void __cudaRegisterFatBinaryEnd(void** image);
void __cudaUnregisterFatBinary(void** image);
}

// It must not move once it is registered.
class TestImage {
 public:
  static constexpr int kKernels = 50;

  TestImage() {
    for (int i = 0; i < kKernels; ++i) snprintf(names_[i], sizeof names_[i], "k%02d", i);
  }

  void register_kernels(const void* code) {
    wrapper_.container = code;
    handle_ = __cudaRegisterFatBinary(&wrapper_);
    for (char* name : names_)
      __cudaRegisterFunction(handle_, name, name, name, -1, nullptr, nullptr, nullptr, nullptr, nullptr);
    __cudaRegisterFatBinaryEnd(handle_);
  }
  void unregister() { __cudaUnregisterFatBinary(handle_); }

  // A kernel's name doubles as its host address.
  const char* kernel(int index) const { return names_[index]; }
  const void* wrapper() const { return &wrapper_; }

 private:
  char names_[kKernels][16]{};
  cudart_lite_impl::FatbinWrapper wrapper_{cudart_lite_impl::kFatbinWrapperMagic, 1, nullptr, nullptr};
  void** handle_ = nullptr;
};
