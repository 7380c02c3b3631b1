// Registers images by hand, with the calls that nvcc's objects make.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <string>
#include <utility>

#include "registry/fatbin.h"

extern "C" {
void** __cudaRegisterFatBinary(void* wrapper);
void __cudaRegisterFunction(void** image, const char* host_function, char* device_function, const char* name, int,
                            uint3*, uint3*, dim3*, dim3*, int*);
void __cudaRegisterShared(void** image, void** variable);
void __cudaRegisterFatBinaryEnd(void** image);
void __cudaUnregisterFatBinary(void** image);
}

// A kernel `store(int* out)` that stores `value`, a PTX operand.
inline std::string store_ptx(const std::string& value, const std::string& version = "7.8") {
  return ".version " + version +
         "\n.target sm_75\n.address_size 64\n"
         ".visible .entry store(.param .u64 out) { .reg .u64 p; ld.param.u64 p, [out]; st.u32 [p], " +
         value + "; ret; }\n";
}

// A fatbin whose one entry is this text.
inline std::string fatbin_of(std::string ptx, uint32_t major = 7, uint32_t minor = 8) {
  ptx.resize(ptx.size() / 8 * 8 + 8);
  const auto size = static_cast<uint32_t>(ptx.size());
  const uint32_t entry[18] = {0x01010001, sizeof entry, size, 0, 0, 64, major << 16 | minor, 75, 0, 0, 0x11};
  const uint32_t container[4] = {cudart_lite_impl::kFatbinContainerMagic, 0x00100001, 72 + size, 0};
  return std::string(reinterpret_cast<const char*>(container), sizeof container) +
         std::string(reinterpret_cast<const char*>(entry), sizeof entry) + ptx;
}

// While it lives, `host_address` stands for the kernel `store` of this fatbin.
class Registration {
 public:
  Registration(std::string fatbin, const char* host_address) : code_(std::move(fatbin)) {
    char name[] = "store";
    __cudaRegisterFunction(handle_, host_address, name, "store", -1, nullptr, nullptr, nullptr, nullptr, nullptr);
    __cudaRegisterShared(handle_, nullptr);
    __cudaRegisterFatBinaryEnd(handle_);
  }
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;
  ~Registration() { __cudaUnregisterFatBinary(handle_); }

 private:
  std::string code_;
  cudart_lite_impl::FatbinWrapper wrapper_{cudart_lite_impl::kFatbinWrapperMagic, 1, code_.data(), nullptr};
  void** handle_ = __cudaRegisterFatBinary(&wrapper_);
};

inline cudaError_t launch_store(const char* host_address, int* out) {
  void* arguments[] = {&out};
  return cudaLaunchKernel(host_address, 1, 1, arguments, 0, nullptr);
}
