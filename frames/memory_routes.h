// Which copies, fills and frees a frame may record: those that the driver is sure to accept.
#pragma once

#include <array>
#include <atomic>
#include <variant>

#include "frames/piece.h"
#include "frames/report.h"
#include "launch/frame_hooks.h"

namespace cudart_lite_impl {

// The most that one piece takes from pageable memory, and one read-back brings. It is about what the driver itself
// copies without waiting.
inline constexpr size_t kMaxPageableBytes = size_t{64} << 10;

struct MemoryRoute {
  Transfer transfer;          // an upload's `from` is not set
  bool is_read_back = false;  // to pageable memory: the call waits, and `transfer.to` is not set
};

// Or why there is none.
using Routing = std::variant<MemoryRoute, Cause>;

// What the driver has said of an allocation.
struct Allocation {
  enum class Place { kDevice, kPinned, kPageable, kOther };

  Place place = Place::kOther;
  bool synchronous = false;
  CUdeviceptr start = 0;
  size_t size = 0;
  unsigned long long buffer = 0;
};

// Counts the calls that have gone past open frames and may have freed, unmapped or pinned memory.
inline std::atomic<uint32_t> memory_changes{0};

// Remembers the latest allocations that it has asked about, until that count changes.
class Router {
 public:
  // `context` is current.
  Routing find_route(CUcontext context, const MemoryWork& work, bool has_transfer_kernels);
  // Call it whenever they may go by a call that we cannot see.
  void forget_allocations() { known_count_ = pageable_count_ = 0; }

 private:
  Allocation allocation_at(CUcontext context, const void* pointer);

  std::array<Allocation, 8> known_;
  size_t known_count_ = 0;                  // it goes on counting when the oldest are overwritten
  std::array<const void*, 16> pageable_{};  // each near the stack of the thread that asked
  size_t pageable_count_ = 0;
  uint32_t memory_changes_ = 0;
};

struct PoolAllocation {
  CUmemoryPool pool;
  size_t bytes;
};
// The stream-ordered one that starts at `pointer`.
std::optional<PoolAllocation> pool_allocation_at(const void* pointer);

}  // namespace cudart_lite_impl
