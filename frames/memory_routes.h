// Which copies, fills and frees a frame may record: those that the driver is sure to accept.
#pragma once

#include <optional>

#include "frames/piece.h"
#include "launch/frame_hooks.h"

namespace cudart_lite_impl {

// The most that one piece takes from pageable memory, and one read-back brings. It is about what the driver itself
// copies without waiting.
inline constexpr size_t kMaxPageableBytes = size_t{64} << 10;

struct MemoryRoute {
  enum class Then {
    kReturn,
    kWait,         // the call would have waited for the copy
    kWaitAndCopy,  // the same, to pageable memory, which takes a pinned stop on the way: `transfer.to` is not set
  };

  Transfer transfer;  // an upload's `from` is not set
  Then then = Then::kReturn;
};

// `context` is current.
std::optional<MemoryRoute> find_route(CUcontext context, const MemoryWork& work, bool has_transfer_kernels);

// The size of the stream-ordered allocation that starts at `pointer`, or 0.
size_t pool_allocation_size(const void* pointer);

}  // namespace cudart_lite_impl
