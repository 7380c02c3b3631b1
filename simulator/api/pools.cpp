// Creating, choosing and configuring memory pools.
#include <span>

#include "simulator/core/capture.h"
#include "simulator/core/entry.h"
#include "simulator/core/pool.h"

namespace cudart_lite_impl::sim {
namespace {

constexpr CUmemAllocationType kPinnedType = CU_MEM_ALLOCATION_TYPE_PINNED;

void pool_create(CUmemoryPool* handle, const CUmemPoolProps* properties) {
  require(handle != nullptr && properties != nullptr);
  require(properties->handleTypes == CU_MEM_HANDLE_TYPE_NONE ||
          properties->handleTypes == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
  Pool& pool = create_pool(properties->location, properties->allocType);
  if (properties->maxSize != 0) pool.limit = properties->maxSize;
  *handle = pool.as<CUmemoryPool>();
}

void pool_destroy(CUmemoryPool handle) {
  Pool& pool = get_pool(handle);
  require(!pool.is_default);
  destroy(pool);
}

void device_get_default_pool(CUmemoryPool* handle, CUdevice device) {
  required(handle) =
      default_pool({CU_MEM_LOCATION_TYPE_DEVICE, get_device(device).ordinal}, kPinnedType).as<CUmemoryPool>();
}

void device_get_pool(CUmemoryPool* handle, CUdevice device) {
  required(handle) = current_pool({CU_MEM_LOCATION_TYPE_DEVICE, device}, kPinnedType).as<CUmemoryPool>();
}

void device_set_pool(CUdevice device, CUmemoryPool handle) {
  set_current_pool({CU_MEM_LOCATION_TYPE_DEVICE, device}, kPinnedType, get_pool(handle));
}

#if CUDA_VERSION >= 13000
CUmemLocation pool_location(const CUmemLocation* location) {
  require(static_cast<unsigned>(required(location).type) <= CU_MEM_LOCATION_TYPE_HOST_NUMA, CUDA_ERROR_NOT_SUPPORTED);
  return *location;
}

void location_get_default_pool(CUmemoryPool* handle, CUmemLocation* location, CUmemAllocationType type) {
  required(handle) = default_pool(pool_location(location), type).as<CUmemoryPool>();
}

void location_get_pool(CUmemoryPool* handle, CUmemLocation* location, CUmemAllocationType type) {
  required(handle) = current_pool(pool_location(location), type).as<CUmemoryPool>();
}

void location_set_pool(CUmemLocation* location, CUmemAllocationType type, CUmemoryPool handle) {
  set_current_pool(pool_location(location), type, get_pool(handle));
}
#endif

void pool_trim_to(CUmemoryPool handle, size_t bytes_to_keep) { get_pool(handle).trim(bytes_to_keep); }

// Null if the attribute is none of the three.
int* reuse_policy(Pool& pool, CUmemPool_attribute attribute) {
  const size_t index = attribute - CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES;
  return index < pool.reuse_policies.size() ? &pool.reuse_policies[index] : nullptr;
}

uint64_t pool_bytes(const Pool& pool, CUmemPool_attribute attribute) {
  switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
      return pool.release_threshold;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
      return pool.reserved.now;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
      return pool.reserved.highest;
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
      return pool.used.now;
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
      return pool.used.highest;
    default:
      fail(CUDA_ERROR_INVALID_VALUE);
  }
}

void pool_get_attribute(CUmemoryPool handle, CUmemPool_attribute attribute, void* value) {
  Pool& pool = get_pool(handle);
  forbid_unsafe_call();
  if (const int* policy = reuse_policy(pool, attribute)) {
    required(static_cast<int*>(value)) = *policy;
  } else {
    required(static_cast<uint64_t*>(value)) = pool_bytes(pool, attribute);
  }
}

void pool_set_attribute(CUmemoryPool handle, CUmemPool_attribute attribute, void* value) {
  Pool& pool = get_pool(handle);
  forbid_unsafe_call();
  if (int* policy = reuse_policy(pool, attribute)) {
    *policy = required(static_cast<int*>(value)) != 0 ? 1 : 0;
  } else if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
    pool.release_threshold = required(static_cast<uint64_t*>(value));
  } else {
    require(attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH || attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH);
    require(required(static_cast<uint64_t*>(value)) == 0);
    Pool::Gauge& gauge = attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH ? pool.used : pool.reserved;
    gauge.highest = gauge.now;
  }
}

void pool_set_access(CUmemoryPool handle, const CUmemAccessDesc* list, size_t count) {
  Pool& pool = get_pool(handle);
  require(list != nullptr || count == 0);
  for (const auto& [location, flags] : std::span(list, count)) {
    const bool writes = flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    require(location.type == CU_MEM_LOCATION_TYPE_DEVICE, CUDA_ERROR_NOT_SUPPORTED);
    require(writes || flags == CU_MEM_ACCESS_FLAGS_PROT_READ || flags == CU_MEM_ACCESS_FLAGS_PROT_NONE);
    require(is_device(location.id) && (writes || !pool.belongs_to(location.id)), CUDA_ERROR_INVALID_DEVICE);
  }
  for (const auto& [location, flags] : std::span(list, count)) pool.set_access(location.id, flags);
}

void pool_get_access(CUmemAccess_flags* flags, CUmemoryPool handle, CUmemLocation* location) {
  require(required(location).type == CU_MEM_LOCATION_TYPE_DEVICE && is_device(location->id));
  required(flags) = get_pool(handle).access(location->id);
}

}  // namespace

EXPORT(cuMemPoolCreate, 11020, "", pool_create);
EXPORT(cuMemPoolDestroy, 11020, "", pool_destroy);
EXPORT(cuDeviceGetDefaultMemPool, 11020, "", device_get_default_pool);
EXPORT(cuDeviceGetMemPool, 11020, "", device_get_pool);
EXPORT(cuDeviceSetMemPool, 11020, "", device_set_pool);
EXPORT(cuMemPoolTrimTo, 11020, "", pool_trim_to);
EXPORT(cuMemPoolGetAttribute, 11020, "", pool_get_attribute);
EXPORT(cuMemPoolSetAttribute, 11020, "", pool_set_attribute);
EXPORT(cuMemPoolSetAccess, 11020, "", pool_set_access);
EXPORT(cuMemPoolGetAccess, 11020, "", pool_get_access);
#if CUDA_VERSION >= 13000
EXPORT(cuMemGetDefaultMemPool, 13000, "", location_get_default_pool);
EXPORT(cuMemGetMemPool, 13000, "", location_get_pool);
EXPORT(cuMemSetMemPool, 13000, "", location_set_pool);
#endif

}  // namespace cudart_lite_impl::sim
