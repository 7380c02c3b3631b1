// Many copies within one context's memory, in few calls. None may depend on another.
#pragma once

#include <array>

#include "driver/driver.h"
#include "frames/transfer_batch.h"

namespace cudart_lite_impl {

class BulkCopy {
 public:
  // `kernel` is the built-in one for kBulkBatchBytes. Without it, each copy is a call.
  BulkCopy(CUfunction kernel, CUstream stream) : kernel_(kernel), stream_(stream) {}

  // `to` and `from` are equal modulo 16. Unless they are `local`, the driver copies.
  cudaError_t add(CUdeviceptr to, CUdeviceptr from, size_t bytes, bool local);
  cudaError_t add(const CUDA_MEMCPY3D& copy) { return note(cu::Memcpy3DAsync(&copy, stream_)); }
  cudaError_t finish();
  bool has_submitted() const { return has_submitted_; }

 private:
  // Each entry gets as many blocks as the largest needs, so a batch takes those of like size.
  struct Batch {
    std::array<BatchEntry, kBulkBatchBytes / sizeof(BatchEntry)> entries{};
    uint32_t count = 0;
    uint32_t most_units = 0;
  };

  cudaError_t add_entry(CUdeviceptr to, CUdeviceptr from, uint32_t bytes);
  cudaError_t launch(Batch& batch);
  cudaError_t note(cudaError_t error) {
    has_submitted_ |= error == cudaSuccess;
    return error;
  }

  const CUfunction kernel_;
  const CUstream stream_;
  std::array<Batch, 4> batches_;
  bool has_submitted_ = false;
};

}  // namespace cudart_lite_impl
