#include "simulator/core/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>

namespace cudart_lite_impl::sim {
namespace {

constexpr size_t kPageBytes = 4096;
constexpr size_t kSmallAlignment = 256;
constexpr size_t kNearBytes = size_t{1} << 20;  // a bad address further than this from an allocation is not its overrun
// New device memory starts with this many bytes that are not zero, so that code which counts on zeros goes wrong.
constexpr size_t kScribbledBytes = size_t{1} << 20;
constexpr int kScribble = 0xCD;

struct FreedMemory {
  CUdeviceptr address = 0;
  size_t size = 0;
  std::shared_ptr<void> storage;
};

auto& allocations = *new std::map<CUdeviceptr, Allocation>;
auto& quarantine = *new std::array<FreedMemory, 64>;
constinit size_t frees = 0;
constinit uint64_t last_allocation_id = 0;

bool has_own_pages(MemoryOrigin origin) {
  return origin == MemoryOrigin::kAllocated || origin == MemoryOrigin::kStreamOrdered;
}

bool uses_device_memory(const Allocation& allocation) {
  return allocation.kind == MemoryKind::kDevice && allocation.origin != MemoryOrigin::kImported;
}

std::shared_ptr<void> map_pages(size_t size) {
  const size_t length = round_up(size, kPageBytes) + kPageBytes;
  void* pages = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(pages != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
  return {pages, [length](void* start) { munmap(start, length); }};
}

std::shared_ptr<void> allocate_small(size_t size) {
  const size_t alignment = size < kPageBytes ? kSmallAlignment : kPageBytes;
  void* block = aligned_alloc(alignment, round_up(size + kSmallAlignment, alignment));
  require(block != nullptr, CUDA_ERROR_OUT_OF_MEMORY);
  return {block, free};
}

std::string name_allocation(CUdeviceptr address, size_t size, bool freed) {
  std::array<char, 96> text{};
  snprintf(text.data(), text.size(), "the %s%zu-byte allocation at 0x%llx", freed ? "freed " : "", size, address);
  return text.data();
}

}  // namespace

Allocation& allocate(size_t size, MemoryKind kind, MemoryOrigin origin, CUdevice device, Context* owner) {
  const size_t used = kind == MemoryKind::kDevice ? get_device(device).used_bytes : 0;
  require(size <= kDeviceMemoryBytes - std::min(used, kDeviceMemoryBytes), CUDA_ERROR_OUT_OF_MEMORY);
  Allocation made;
  made.storage = has_own_pages(origin) ? map_pages(size) : allocate_small(size);
  made.address = to_address(made.storage.get());
  made.size = size;
  made.kind = kind;
  made.origin = origin;
  made.device = device;
  made.context = owner;
  if (kind == MemoryKind::kDevice) memset(made.storage.get(), kScribble, std::min(size, kScribbledBytes));
  return add_allocation(std::move(made));
}

Allocation& add_allocation(Allocation allocation) {
  allocation.id = ++last_allocation_id;
  const CUdeviceptr address = allocation.address;
  Allocation& added = allocations.emplace(address, std::move(allocation)).first->second;
  if (uses_device_memory(added)) get_device(added.device).used_bytes += added.size;
  return added;
}

void free_allocation(Allocation& allocation) {
  const auto node = allocations.extract(allocation.address);
  if (uses_device_memory(allocation)) get_device(allocation.device).used_bytes -= allocation.size;
  if (!allocation.storage) return;
  if (has_own_pages(allocation.origin)) madvise(to_pointer(allocation.address), allocation.size, MADV_DONTNEED);
  quarantine[frees++ % quarantine.size()] = {allocation.address, allocation.size, std::move(allocation.storage)};
}

void free_memory_of(const Context& context) {
  for (auto next = allocations.begin(); next != allocations.end();) {
    const CUdeviceptr address = next->first;
    if (next->second.context == &context) free_allocation(next->second);
    next = allocations.upper_bound(address);
  }
}

Allocation* find_allocation(CUdeviceptr address) { return find_overlap(address, 1); }

Allocation* find_overlap(CUdeviceptr address, size_t size) {
  const auto above = allocations.upper_bound(address);
  if (above != allocations.begin() && std::prev(above)->second.holds(address, 1)) return &std::prev(above)->second;
  return above != allocations.end() && above->first - address < size ? &above->second : nullptr;
}

bool is_freed(CUdeviceptr address) {
  return std::ranges::any_of(quarantine,
                             [&](const FreedMemory& freed) { return address - freed.address < freed.size; });
}

bool is_reachable(const Allocation& allocation, const Context& context) {
  if (allocation.kind == MemoryKind::kManaged || (allocation.peer_devices >> context.device.ordinal & 1) != 0)
    return true;
  if (allocation.is_host()) return allocation.pool == nullptr;
  if (allocation.device == context.device.ordinal) return true;
  return allocation.context != nullptr && std::ranges::count(context.peers, allocation.context->id) != 0;
}

std::string describe_address(CUdeviceptr address) {
  if (const Allocation* holder = find_allocation(address)) {
    return "inside " + name_allocation(holder->address, holder->size, false) + " on device " +
           std::to_string(holder->device);
  }
  for (const FreedMemory& freed : quarantine) {
    if (address - freed.address < freed.size) return "inside " + name_allocation(freed.address, freed.size, true);
  }
  const auto above = allocations.upper_bound(address);
  const Allocation* below = above == allocations.begin() ? nullptr : &std::prev(above)->second;
  const size_t past = below == nullptr ? SIZE_MAX : address - below->address - below->size;
  const size_t before = above == allocations.end() ? SIZE_MAX : above->first - address;
  if (std::min(past, before) > kNearBytes) return "far from any allocation";
  if (past <= before) {
    return std::to_string(past) + " bytes past the end of " + name_allocation(below->address, below->size, false);
  }
  return std::to_string(before) + " bytes before " + name_allocation(above->first, above->second.size, false);
}

size_t count_allocations() { return allocations.size(); }

size_t count_allocated_bytes() {
  size_t bytes = 0;
  for (const auto& [address, allocation] : allocations) bytes += allocation.size;
  return bytes;
}

}  // namespace cudart_lite_impl::sim
