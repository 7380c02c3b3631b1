// What all copies share: their kinds, and how they are ordered.
#pragma once

#include "driver/driver.h"

namespace cudart_lite_impl {

cudaError_t check_copy_kind(cudaMemcpyKind kind);
// Of the side in linear memory that is on the host in a copy of kind `host_kind`.
CUmemorytype memory_type_of_side(cudaMemcpyKind kind, cudaMemcpyKind host_kind);

// Blocks on the legacy or the per-thread stream, or is queued on a stream. A scene's `own` stream, unless it is null,
// takes the place of the first two.
class CopyQueue {
 public:
  static CopyQueue blocking(cudaStream_t own) { return {Kind::kBlocking, own}; }
  static CopyQueue blocking_per_thread(cudaStream_t own) {
    return {own != nullptr ? Kind::kBlocking : Kind::kBlockingPerThread, own};
  }
  static CopyQueue on(cudaStream_t stream) { return {Kind::kStream, stream}; }

  cudaError_t submit(const CUDA_MEMCPY3D& copy) const;
  cudaError_t submit(const CUDA_MEMCPY3D_PEER& copy) const;

 private:
  enum class Kind { kBlocking, kBlockingPerThread, kStream };
  CopyQueue(Kind kind, cudaStream_t stream) : kind_(kind), stream_(stream) {}

  Kind kind_;
  cudaStream_t stream_;
};

}  // namespace cudart_lite_impl
