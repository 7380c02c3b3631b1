// Pinned memory for a piece's uploads and for read-backs, for as long as the GPU may be using it.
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
  bool may_be_busy = false;
};

// Blocks that are out of the pool for as long as this lives.
class StagingLease {
 public:
  StagingLease() = default;
  StagingLease(const StagingLease&) = delete;
  StagingLease& operator=(const StagingLease&) = delete;
  ~StagingLease() { give_back(); }

  // Never waits: it fails if too many blocks are busy. `context` must be current.
  cudaError_t take(const ContextRef& context, size_t bytes);
  // The block of the latest take().
  std::byte* memory() const { return static_cast<std::byte*>(held_.front().memory); }
  // Keeps another lease's block too.
  void keep(StagingLease& other) { held_.splice(held_.end(), other.held_); }
  // Gives back every block, for use once the stream has done what it holds now.
  void give_back_after(CUstream stream);
  // The same, for blocks that nothing is using.
  void give_back();

 private:
  std::list<StagingBlock> held_;
};

}  // namespace cudart_lite_impl
