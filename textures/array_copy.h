// Copies to, from and between arrays that are given in bytes and rows.
#pragma once

#include "driver/driver.h"

namespace cudart_lite_impl {

// Blocks on the legacy or the per-thread stream, or is queued on a stream.
class CopyQueue {
 public:
  static CopyQueue blocking() { return {Kind::kBlocking, nullptr}; }
  static CopyQueue blocking_per_thread() { return {Kind::kBlockingPerThread, nullptr}; }
  static CopyQueue on(cudaStream_t stream) { return {Kind::kStream, stream}; }

  cudaError_t submit(const CUDA_MEMCPY3D& copy) const;
  cudaError_t submit(const CUDA_MEMCPY3D_PEER& copy) const;

 private:
  enum class Kind { kBlocking, kBlockingPerThread, kStream };
  CopyQueue(Kind kind, cudaStream_t stream) : kind_(kind), stream_(stream) {}

  Kind kind_;
  cudaStream_t stream_;
};

struct ArrayPlace {
  cudaArray_const_t array;
  size_t byte, row;
};

enum class ArrayIs { kSource, kDestination };

// A copy between an array and host or device memory.
struct ArrayTransfer {
  ArrayIs role;
  ArrayPlace place;
  const void* memory;
  cudaMemcpyKind kind;
};

cudaError_t copy_rectangle(const ArrayTransfer& transfer, size_t pitch, size_t width, size_t height, CopyQueue queue);
cudaError_t copy_rectangle(ArrayPlace to, ArrayPlace from, size_t width, size_t height, cudaMemcpyKind kind,
                           CopyQueue queue);

// A run of bytes that wraps from each of the array's rows to the next.
cudaError_t copy_run(const ArrayTransfer& transfer, size_t bytes, CopyQueue queue);
cudaError_t copy_run(ArrayPlace to, ArrayPlace from, size_t bytes, cudaMemcpyKind kind, CopyQueue queue);

}  // namespace cudart_lite_impl
