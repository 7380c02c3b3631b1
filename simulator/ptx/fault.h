// How a kernel fails.
#pragma once

#include <string>

namespace cudart_lite_impl::ptx {

enum class FaultKind {
  kIllegalAddress,       // CUDA_ERROR_ILLEGAL_ADDRESS
  kMisalignedAddress,    // CUDA_ERROR_MISALIGNED_ADDRESS
  kInvalidAddressSpace,  // CUDA_ERROR_INVALID_ADDRESS_SPACE
  kInvalidPc,            // CUDA_ERROR_INVALID_PC
  kIllegalInstruction,   // CUDA_ERROR_ILLEGAL_INSTRUCTION
  kAssert,               // CUDA_ERROR_ASSERT
  kTrap,                 // CUDA_ERROR_LAUNCH_FAILED
  kDeadlock,             // CUDA_ERROR_LAUNCH_TIMEOUT: a GPU would hang
  kUnsupported,          // CUDA_ERROR_NOT_SUPPORTED
};

struct Fault {
  FaultKind kind = FaultKind::kTrap;
  std::string sentence;  // names the kernel, block and thread
};

}  // namespace cudart_lite_impl::ptx
