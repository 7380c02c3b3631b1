// Pinned memory from which a graph reads a segment's uploads, for as long as that launch may be running.
// Blocks are pooled and kept, because freeing pinned memory waits for the whole GPU.
#pragma once

#include <cstddef>
#include <list>

#include "driver/context.h"

namespace cudart_lite_impl {

struct StagingBlock {
  ContextRef context;
  size_t size = 0;
  void* memory = nullptr;
  CUevent idle = nullptr;  // completes when the GPU has read the block
};

// One block, out of the pool for as long as this lives.
class StagingLease {
 public:
  StagingLease() = default;
  StagingLease(const StagingLease&) = delete;
  StagingLease& operator=(const StagingLease&) = delete;
  ~StagingLease();

  // Never waits: it fails if too many blocks are busy. Getting `preferred` again spares patching the graph.
  // `context` must be current.
  cudaError_t take(const ContextRef& context, size_t bytes, const void* preferred);
  // Null before take().
  std::byte* memory() const { return held_.empty() ? nullptr : static_cast<std::byte*>(held_.front().memory); }
  // Call it after the launch that reads the block.
  void busy_until_done(CUstream stream);

 private:
  std::list<StagingBlock> held_;
};

}  // namespace cudart_lite_impl
