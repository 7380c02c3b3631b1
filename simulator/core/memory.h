// The map of all memory that the driver knows. Device addresses are host addresses.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "simulator/core/context.h"

namespace cudart_lite_impl::sim {

enum class MemoryKind : uint8_t { kDevice, kManaged, kPinned, kRegistered };

// Which call made it, and so which may free it.
enum class MemoryOrigin : uint8_t { kAllocated, kStreamOrdered, kVariable, kKernelHeap, kImported };

struct Allocation {
  bool is_read_only() const { return kind == MemoryKind::kRegistered && (flags & CU_MEMHOSTREGISTER_READ_ONLY) != 0; }
  bool is_host() const { return kind == MemoryKind::kPinned || kind == MemoryKind::kRegistered; }
  bool holds(CUdeviceptr start, size_t bytes) const {
    return start >= address && start - address <= size && bytes <= size - (start - address);
  }

  CUdeviceptr address = 0;
  size_t size = 0;
  MemoryKind kind = MemoryKind::kDevice;
  MemoryOrigin origin = MemoryOrigin::kAllocated;
  CUdevice device = 0;
  Context* context = nullptr;  // if set, it is freed with this context
  unsigned flags = 0;          // as given to the call that made it
  uint64_t id = 0;
  bool sync_memops = false;
  bool free_submitted = false;       // a stream will free it
  uint32_t peer_devices = 0;         // a bit for each other device that may use it without peer access
  CUmemoryPool pool = nullptr;       // that it came from
  std::shared_ptr<void> storage;     // null for memory that the caller owns
  std::shared_ptr<void> advice;      // about the pages of managed memory
  std::shared_ptr<void> attachment;  // for the API family that made it; dropped when it is freed
};

inline std::byte* to_pointer(CUdeviceptr address) { return reinterpret_cast<std::byte*>(address); }
inline CUdeviceptr to_address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

// New memory, followed by a gap that belongs to no allocation. Variables and a kernel's heap come from malloc, and all
// else has whole pages to itself. Fails with CUDA_ERROR_OUT_OF_MEMORY.
Allocation& allocate(size_t size, MemoryKind kind, MemoryOrigin origin, CUdevice device, Context* owner);
// Enters memory that exists already, and overlaps no allocation.
Allocation& add_allocation(Allocation allocation);
// Frees it at once. Its addresses stay unused for a while, so that a late access is seen.
void free_allocation(Allocation& allocation);
void free_memory_of(const Context& context);

// The allocation that holds the address, or null. The pointer is good until the next wait.
Allocation* find_allocation(CUdeviceptr address);
Allocation* find_overlap(CUdeviceptr address, size_t size);
// Whether the address is in memory that was freed lately.
bool is_freed(CUdeviceptr address);
// Whether a kernel in this context can reach it.
bool is_reachable(const Allocation& allocation, const Context& context);
// "4 bytes past the end of the 1024-byte allocation at 0x7f00", and the like.
std::string describe_address(CUdeviceptr address);

size_t count_allocations();
size_t count_allocated_bytes();

}  // namespace cudart_lite_impl::sim
