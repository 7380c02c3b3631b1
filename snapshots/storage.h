// A snapshot's device memory, as one range of offsets. It grows by another block, since freeing one would wait.
#pragma once

#include <vector>

#include "scene/accounts.h"

namespace cudart_lite_impl {

class Storage {
 public:
  Storage() = default;
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  // It must be empty, and then belongs to `context`, which is current.
  cudaError_t start_in(const ContextRef& context);
  bool is_in(const ContextRef& context) const { return done_ != nullptr && context_.id == context.id; }
  // Waits for the copies. After an error it may be tried again.
  cudaError_t clear();

  size_t size() const { return blocks_.empty() ? 0 : blocks_.back().end; }
  // The first offset from `offset` on at which `bytes` lie in one block, once it has grown to hold them.
  size_t offset_of_whole(size_t offset, size_t bytes) const;
  // Changes nothing if it fails.
  cudaError_t grow_to(size_t bytes);
  // From `offset` to the end of its block.
  AddressRange range_from(size_t offset) const;

  // These two go around the copies, so that those on different streams keep the order of their calls.
  cudaError_t wait_for_copies_in(CUstream stream) const { return cu::StreamWaitEvent(stream, done_, 0); }
  cudaError_t note_copies_in(CUstream stream) const { return cu::EventRecord(done_, stream); }

 private:
  struct Block {
    CUdeviceptr address;
    size_t start;
    size_t end;
  };

  cudaError_t add_block(size_t bytes);

  ContextRef context_;
  CUevent done_ = nullptr;
  std::vector<Block> blocks_;
};

// Blocks are multiples of it, and arrays start at one.
inline constexpr size_t kStorageAlignment = 512;
constexpr size_t round_up(size_t bytes, size_t multiple) { return (bytes + multiple - 1) / multiple * multiple; }

}  // namespace cudart_lite_impl
