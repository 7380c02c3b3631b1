#include "simulator/core/pool.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace cudart_lite_impl::sim {
namespace {

constexpr uint64_t kReservationBytes = uint64_t{32} << 20;

// A location's type and id, and the kind of memory.
using PoolPlace = std::tuple<CUmemLocationType, int, MemoryKind>;

struct PoolChoice {
  std::shared_ptr<Pool> fallback;
  std::shared_ptr<Pool> chosen;
};
auto& pool_choices = *new std::map<PoolPlace, PoolChoice>;
auto& pools_to_trim = *new std::set<std::shared_ptr<Pool>>;

uint64_t whole_reservations(uint64_t bytes) {
  return (bytes + kReservationBytes - 1) / kReservationBytes * kReservationBytes;
}

void raise_gauge(Pool::Gauge& gauge, uint64_t bytes) {
  gauge.now = std::max(gauge.now, bytes);
  gauge.highest = std::max(gauge.highest, gauge.now);
}

PoolPlace pool_place(CUmemLocation location, CUmemAllocationType type) {
  const bool on_device = location.type == CU_MEM_LOCATION_TYPE_DEVICE;
  const int id = location.type == CU_MEM_LOCATION_TYPE_HOST ? 0 : location.id;
  const bool on_host = location.type == CU_MEM_LOCATION_TYPE_HOST || location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA;
  require(on_device ? is_device(id) : on_host && id == 0);
#if CUDA_VERSION >= 13000
  if (type == CU_MEM_ALLOCATION_TYPE_MANAGED) return {location.type, id, MemoryKind::kManaged};
#endif
  require(type == CU_MEM_ALLOCATION_TYPE_PINNED);
  return {location.type, id, on_device ? MemoryKind::kDevice : MemoryKind::kPinned};
}

}  // namespace

Allocation& Pool::allocate(size_t size) {
  require(size <= limit - used.now, CUDA_ERROR_OUT_OF_MEMORY);
  Allocation& made = sim::allocate(size, memory, MemoryOrigin::kStreamOrdered, location.id, nullptr);
  made.pool = as<CUmemoryPool>();
  made.peer_devices = readers_;
  allocations_.insert(made.address);
  raise_gauge(used, used.now + size);
  raise_gauge(reserved, whole_reservations(used.now));
  // The allocation keeps the pool's books alive, even after the pool is destroyed.
  made.attachment = {this, [pool = share(*this), address = made.address, size](void*) {
                       pool->allocations_.erase(address);
                       pool->used.now -= size;
                       pools_to_trim.insert(pool);
                     }};
  return made;
}

void Pool::trim(uint64_t bytes_to_keep) {
  reserved.now = whole_reservations(std::max(used.now, std::min(reserved.now, bytes_to_keep)));
}

void trim_pools() {
  for (const std::shared_ptr<Pool>& pool : std::exchange(pools_to_trim, {})) pool->trim(pool->release_threshold);
}

void Pool::set_access(CUdevice device, CUmemAccess_flags flags) {
  const uint32_t bit = 1U << device;
  readers_ = flags == CU_MEM_ACCESS_FLAGS_PROT_NONE ? readers_ & ~bit : readers_ | bit;
  writers_ = flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE ? writers_ | bit : writers_ & ~bit;
  for (const CUdeviceptr address : allocations_) find_allocation(address)->peer_devices = readers_;
}

CUmemAccess_flags Pool::access(CUdevice device) const {
  if (belongs_to(device) || memory == MemoryKind::kManaged || (writers_ >> device & 1) != 0) {
    return CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  }
  return (readers_ >> device & 1) != 0 ? CU_MEM_ACCESS_FLAGS_PROT_READ : CU_MEM_ACCESS_FLAGS_PROT_NONE;
}

Pool& create_pool(CUmemLocation location, CUmemAllocationType type) {
  const auto [location_type, id, memory] = pool_place(location, type);
  Pool& pool = create<Pool>(nullptr);
  pool.location = {location_type, id};
  pool.memory = memory;
  return pool;
}

Pool& default_pool(CUmemLocation location, CUmemAllocationType type) {
  std::shared_ptr<Pool>& pool = pool_choices[pool_place(location, type)].fallback;
  if (!pool) {
    pool = share(create_pool(location, type));
    pool->is_default = true;
  }
  return *pool;
}

Pool& current_pool(CUmemLocation location, CUmemAllocationType type) {
  const std::shared_ptr<Pool>& chosen = pool_choices[pool_place(location, type)].chosen;
  return chosen && !chosen->destroyed ? *chosen : default_pool(location, type);
}

void set_current_pool(CUmemLocation location, CUmemAllocationType type, Pool& pool) {
  const PoolPlace place = pool_place(location, type);
  require(place == PoolPlace{pool.location.type, pool.location.id, pool.memory});
  pool_choices[place].chosen = share(pool);
}

}  // namespace cudart_lite_impl::sim
