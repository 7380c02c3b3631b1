#include "frames/staging.h"

#include <algorithm>
#include <bit>
#include <mutex>

#include "base/global.h"
#include "base/log.h"

namespace cudart_lite_impl {
namespace {

constexpr size_t kSmallestBlock = 4096;
constexpr size_t kMaxBlocksOfOneSize = 256;  // in one context
constexpr int kMaxQueries = 4;               // if the oldest few are busy, the rest most likely are

struct StagingPool {
  std::mutex mutex;
  std::list<StagingBlock> blocks;  // those known to be idle first, and then the longest unused

  void release() {
    for (const StagingBlock& block : blocks) {
      ScopedContext scope;
      if (!block.context.is_alive() || scope.enter(block.context.handle) != cudaSuccess) continue;
      if (block.idle != nullptr) clean_up("destroying an event", [&] { return cu::EventDestroy(block.idle); });
      if (block.memory != nullptr)
        clean_up("freeing pinned memory", [&] { return cu::MemFreeHost.unordered(block.memory); });
    }
    blocks.clear();
  }
};

bool is_idle(const StagingBlock& block) {
  return !block.may_be_busy || cu::EventQuery.unordered(block.idle) == cudaSuccess;
}

}  // namespace

cudaError_t StagingLease::take(const ContextRef& context, size_t bytes) {
  const size_t size = std::max(kSmallestBlock, std::bit_ceil(bytes));
  const auto fits = [&](const StagingBlock& block) { return block.context.id == context.id && block.size == size; };
  StagingPool& pool = global<StagingPool>();
  std::unique_lock lock(pool.mutex);
  int queries = 0;
  const auto found = std::ranges::find_if(pool.blocks, [&](const StagingBlock& block) {
    return fits(block) && ++queries <= kMaxQueries && is_idle(block);
  });
  if (found != pool.blocks.end()) {
    held_.splice(held_.begin(), pool.blocks, found);
  } else if (static_cast<size_t>(queries) < kMaxBlocksOfOneSize) {
    pool.blocks.remove_if(
        [&](const StagingBlock& block) { return block.context.id != context.id && !block.context.is_alive(); });
    held_.push_front({context, size});
  } else {
    return fail(cudaErrorNotReady, "every staging block is busy");
  }
  lock.unlock();

  StagingBlock& block = held_.front();
  block.may_be_busy = false;
  if (block.memory == nullptr) TRY(cu::MemHostAlloc(&block.memory, size, 0));
  return block.idle == nullptr ? cu::EventCreate(&block.idle, CU_EVENT_DISABLE_TIMING) : cudaSuccess;
}

void StagingLease::give_back_after(CUstream stream) {
  for (StagingBlock& block : held_) {
    if (block.idle == nullptr) continue;
    block.may_be_busy = cu::EventRecord.unordered(block.idle, stream) == cudaSuccess;
    if (block.may_be_busy) continue;
    // Without the event, only waiting makes the block safe to use again.
    log_if_failed(cu::StreamSynchronize.unordered(stream), "waiting for a frame's uploads");
  }
  give_back();
}

void StagingLease::give_back() {
  if (held_.empty()) return;
  StagingPool& pool = global<StagingPool>();
  const std::lock_guard lock(pool.mutex);
  // A read-back that finds the same block again needs no patch.
  pool.blocks.splice(held_.front().may_be_busy ? pool.blocks.end() : pool.blocks.begin(), held_);
}

}  // namespace cudart_lite_impl
