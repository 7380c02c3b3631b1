#include "frames/graph_cache.h"

#include <algorithm>
#include <cstring>

#include "frames/staging.h"

namespace cudart_lite_impl {
namespace {

constexpr size_t kMaxSequences = 256;
constexpr size_t kMaxNodes = 32768;

}  // namespace

GraphCache::Entry* GraphCache::find_or_add(uint64_t key, size_t nodes) {
  if (const auto found = std::ranges::find(entries_, key, &Entry::key); found != entries_.end()) return &*found;
  while (entries_.size() == kMaxSequences || nodes_ + nodes > kMaxNodes) {
    const auto oldest = std::ranges::min_element(entries_, {}, &Entry::last_used);
    // A frame that is larger than the cache keeps its beginning there, instead of pushing it out with its end.
    if (oldest->last_used > frame_start_) return nullptr;
    nodes_ -= oldest->nodes;
    std::swap(*oldest, entries_.back());
    entries_.pop_back();
  }
  Entry& entry = entries_.emplace_back();
  entry.key = key;
  entry.nodes = nodes;
  nodes_ += nodes;
  return &entry;
}

cudaError_t GraphCache::launch_graph(Entry& entry, const Segment& segment, const ContextRef& context, CUstream stream,
                                     Submission& how) {
  StagingLease staging;
  if (const std::vector<std::byte>& uploads = segment.uploads(); !uploads.empty()) {
    TRY(staging.take(context, uploads.size(), entry.graph ? entry.graph->staged() : nullptr));
    memcpy(staging.memory(), uploads.data(), uploads.size());
  }
  if (entry.graph) {
    bool changed = false;
    TRY(entry.graph->patch(segment, staging.memory(), changed));
    how = changed ? Submission::kPatched : Submission::kReplayed;
  } else {
    entry.graph = std::make_unique<PatchedGraph>(context);
    TRY(entry.graph->build(segment, staging.memory()));
    how = Submission::kRebuilt;
  }
  TRY(entry.graph->launch(stream));
  staging.busy_until_done(stream);
  return cudaSuccess;
}

Submission GraphCache::launch(const Segment& segment, uint32_t position, const ContextRef& context,
                              CUstream stream) noexcept {
  const RelaxedCapture relaxed;
  Entry* entry = nullptr;
  cudaError_t error = cudaSuccess;
  try {
    entry = find_or_add(segment.signature() + position, segment.operations().size());
    if (entry == nullptr) return Submission::kPlain;
    entry->last_used = ++clock_;
    if (entry->waits != 0) {
      --entry->waits;
      return Submission::kPlain;
    }
    Submission how = Submission::kNone;
    error = launch_graph(*entry, segment, context, stream, how);
    if (error == cudaSuccess) return how;
  } catch (const std::exception&) {
    error = cudaErrorMemoryAllocation;
  }
  if (entry != nullptr && error != cudaErrorNotReady) {
    entry->graph.reset();
    entry->waits = (1U << std::min(entry->failures++, 10U)) - 1;
  }
  return Submission::kPlain;
}

void GraphCache::clear() {
  if (entries_.empty()) return;
  const RelaxedCapture relaxed;
  entries_.clear();
  nodes_ = 0;
}

}  // namespace cudart_lite_impl
