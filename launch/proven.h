// A frame must refuse an impossible launch at the call, with the driver's code. So it records only launches within what
// the driver has already accepted for that kernel. Any other goes to the driver, and widens that if it succeeds.
#pragma once

#include "launch/launch.h"

namespace cudart_lite_impl {

namespace proven_detail {

inline std::atomic<uint32_t> epoch{1};
// Two different blocks were accepted, so the kernel does not require a particular one.
inline constexpr uint32_t kAnyBlock = UINT32_MAX;

// 0 for a block that no GPU accepts.
inline uint32_t pack_block(const dim3& block) {
  const bool possible = block.x - 1 < 1024 && block.y - 1 < 1024 && block.z - 1 < 64;
  return possible ? block.x | block.y << 11 | block.z << 22 : 0;
}

}  // namespace proven_detail

inline bool is_proven(const Launch& launch, const Resolved& kernel) {
  constexpr auto kRelaxed = std::memory_order_relaxed;
  const ProvenShapes& proven = kernel.proven;
  if (proven.epoch.load(std::memory_order_acquire) != proven_detail::epoch.load(kRelaxed)) return false;
  const uint32_t block = proven_detail::pack_block(launch.block);
  const uint32_t proven_block = proven.block.load(kRelaxed);
  return block != 0 && (block == proven_block || proven_block == proven_detail::kAnyBlock) &&
         launch.block.x * launch.block.y * launch.block.z <= proven.threads.load(kRelaxed) &&
         launch.shared_bytes <= proven.shared_bytes.load(kRelaxed) && launch.grid.x - 1 < 0x7fffffffU &&
         launch.grid.y - 1 < 65535 && launch.grid.z - 1 < 65535 &&
         (launch.arguments != nullptr || kernel.parameters.empty());
}

// Notes a launch that the driver has accepted. The kernel's parameters must have been read.
void prove(const Launch& launch, Resolved& kernel);

// Call it after changing a kernel's attributes, which can narrow what the driver accepts.
inline void forget_proven_shapes() { ++proven_detail::epoch; }

}  // namespace cudart_lite_impl
