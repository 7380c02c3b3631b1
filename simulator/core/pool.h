// Memory pools. Each allocation has pages of its own, so a pool only keeps the books and the access rights.
#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>
#include <set>

#include "simulator/core/memory.h"

namespace cudart_lite_impl::sim {

struct Pool : Object {
  // A number of bytes and its high-water mark.
  struct Gauge {
    uint64_t now = 0;
    uint64_t highest = 0;
  };

  const char* kind() const override { return is_default ? nullptr : "pools"; }

  Allocation& allocate(size_t size);
  // Gives back reserved memory that is not in use, down to about `bytes_to_keep`.
  void trim(uint64_t bytes_to_keep);
  void set_access(CUdevice device, CUmemAccess_flags flags);
  CUmemAccess_flags access(CUdevice device) const;
  bool belongs_to(CUdevice device) const { return memory == MemoryKind::kDevice && location.id == device; }

  CUmemLocation location{};
  MemoryKind memory = MemoryKind::kDevice;
  bool is_default = false;
  uint64_t limit = UINT64_MAX;
  uint64_t release_threshold = 0;
  std::array<int, 3> reuse_policies{1, 1, 1};  // which change nothing, since no address is reused
  Gauge used;
  Gauge reserved;

 private:
  uint32_t readers_ = 0;  // a bit for each device
  uint32_t writers_ = 0;
  std::set<CUdeviceptr> allocations_;
};

// To their release thresholds. The calls with "Synchronize" in their names do that, and a copy that waits does not.
void trim_pools();

// These fail with CUDA_ERROR_INVALID_VALUE for a place or type that has no pools.
Pool& create_pool(CUmemLocation location, CUmemAllocationType type);
Pool& default_pool(CUmemLocation location, CUmemAllocationType type);
Pool& current_pool(CUmemLocation location, CUmemAllocationType type);
void set_current_pool(CUmemLocation location, CUmemAllocationType type, Pool& pool);

inline Pool& get_pool(CUmemoryPool handle) { return get<Pool>(handle, CUDA_ERROR_INVALID_VALUE); }
inline bool is_device(int ordinal) { return ordinal >= 0 && ordinal < settings().devices; }

}  // namespace cudart_lite_impl::sim
