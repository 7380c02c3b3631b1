#include "snapshots/storage.h"

#include <algorithm>

#include "base/log.h"

namespace cudart_lite_impl {

Storage::~Storage() {
  clean_up("freeing a snapshot", [&] { return clear(); });
}

cudaError_t Storage::start_in(const ContextRef& context) {
  context_ = context;
  CUevent event = nullptr;
  TRY(cu::EventCreate(&event, CU_EVENT_DISABLE_TIMING));
  done_ = event;
  return cudaSuccess;
}

cudaError_t Storage::clear() {
  const auto unless_beyond_cleanup = [](cudaError_t error) { return is_beyond_cleanup(error) ? cudaSuccess : error; };
  if (done_ != nullptr && context_.is_alive()) {
    ScopedContext scope;
    TRY(scope.enter(context_.handle));
    const RelaxedCapture relaxed;
    TRY(unless_beyond_cleanup(cu::EventSynchronize(done_)));
    for (; !blocks_.empty(); blocks_.pop_back()) TRY(unless_beyond_cleanup(cu::MemFree(blocks_.back().address)));
    TRY(unless_beyond_cleanup(cu::EventDestroy(done_)));
  }
  blocks_.clear();
  done_ = nullptr;
  return cudaSuccess;
}

size_t Storage::offset_of_whole(size_t offset, size_t bytes) const {
  for (const Block& block : blocks_) {
    if (offset < block.end && offset + bytes > block.end) offset = block.end;
  }
  return offset;
}

cudaError_t Storage::add_block(size_t bytes) {
  Block block{0, size(), size() + round_up(bytes, kStorageAlignment)};
  TRY(cu::MemAlloc(&block.address, block.end - block.start));
  blocks_.push_back(block);
  return cudaSuccess;
}

cudaError_t Storage::grow_to(size_t bytes) {
  if (bytes <= size()) return cudaSuccess;
  blocks_.reserve(blocks_.size() + 1);
  const size_t missing = bytes - size();
  // The spare room keeps a scene that grows in each step to few blocks.
  if (size() / 8 > missing && add_block(size() / 8) == cudaSuccess) return cudaSuccess;
  const cudaError_t error = add_block(missing);
  return error == cudaSuccess ? error : fail_while(error, "cannot allocate %zu bytes for the snapshot", missing);
}

AddressRange Storage::range_from(size_t offset) const {
  const Block& block = *std::ranges::upper_bound(blocks_, offset, {}, &Block::end);
  return {block.address + (offset - block.start), block.address + (block.end - block.start)};
}

}  // namespace cudart_lite_impl
