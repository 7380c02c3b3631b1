#include "launch/proven.h"

#include <algorithm>

namespace cudart_lite_impl {
namespace {

// A required cluster size constrains the grid too.
bool takes_any_grid(CUfunction function) {
  int cluster_width = 0;
  return cu::FuncGetAttribute(&cluster_width, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, function) == cudaSuccess &&
         cluster_width == 0;
}

}  // namespace

// Threads that race here can only lose a widening, or combine limits that were each accepted.
void prove(const Launch& launch, Resolved& kernel) {
  ProvenShapes& proven = kernel.proven;
  const uint32_t epoch = proven_detail::epoch;
  const uint32_t block = proven_detail::pack_block(launch.block);
  const uint32_t threads = launch.block.x * launch.block.y * launch.block.z;
  const bool first = proven.epoch != epoch;
  if (first && !takes_any_grid(kernel.function)) return;
  proven.block = first || proven.block == block ? block : proven_detail::kAnyBlock;
  proven.threads = std::max(threads, first ? 0 : proven.threads.load());
  proven.shared_bytes = std::max(launch.shared_bytes, first ? 0 : proven.shared_bytes.load());
  proven.epoch = epoch;
}

}  // namespace cudart_lite_impl
