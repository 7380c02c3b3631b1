// A run of recorded work, with copies of everything that the caller may change after the call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "launch/launch.h"

namespace cudart_lite_impl {

enum class OperationKind : uint32_t { kKernel, kMemset, kUpload, kCopyToDevice, kCopyToHost, kCopyOnDevice };

struct KernelOperation {
  CUfunction function = nullptr;
  uint32_t grid[3]{};
  uint32_t block[3]{};
  uint32_t shared_bytes = 0;
  bool operator==(const KernelOperation&) const = default;
};

struct MemoryOperation {
  CUdeviceptr destination = 0;
  uint64_t source = 0;  // a memset's value; an upload's offset among the segment's uploads
  size_t bytes = 0;
  // An address may come back with another allocation behind it.
  unsigned long long destination_buffer = 0;
  unsigned long long source_buffer = 0;
  bool operator==(const MemoryOperation&) const = default;
};

struct Operation {
  uint64_t identity = 0;  // what a graph's node cannot be patched away from: the kind, and which kernel
  OperationKind kind = OperationKind::kKernel;
  uint32_t arguments_offset = 0;
  uint32_t arguments_size = 0;
  KernelOperation kernel;
  MemoryOperation memory;
};

// Emptying it keeps its capacity, so that recording allocates nothing once warm. Adding either succeeds or throws.
class Segment {
 public:
  void add_launch(const Launch& launch, const Resolved& kernel);
  void add_memory(OperationKind kind, const MemoryOperation& memory);
  // Copies from pageable memory now.
  void add_upload(MemoryOperation memory, const void* source);
  void clear();
  // Copies all but the uploads. It allocates nothing if this already holds the same sequence.
  void copy_operations(const Segment& other);

  const std::vector<Operation>& operations() const { return operations_; }
  const std::byte* arguments_of(const Operation& operation) const {
    return arguments_.data() + operation.arguments_offset;
  }
  const std::vector<std::byte>& uploads() const { return uploads_; }
  // A hash of the operations' identities.
  uint64_t signature() const { return signature_; }

  // Passes each operation to the driver. One that fails does not stop the rest; the first error is returned.
  cudaError_t submit_plainly(CUstream stream) const;

 private:
  Operation& append(OperationKind kind, uint64_t serial);
  cudaError_t submit_one(const Operation& operation, CUstream stream) const;

  std::vector<Operation> operations_;
  std::vector<std::byte> arguments_;  // zero past `arguments_used_`
  size_t arguments_used_ = 0;
  std::vector<std::byte> uploads_;
  uint64_t signature_ = 0;
};

}  // namespace cudart_lite_impl
