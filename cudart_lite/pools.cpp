// Stream-ordered memory, and the pools that it comes from.
#include <bit>

#include "cudart_lite/locations.h"
#include "cudart_lite/new_pointer.h"
#include "cudart_lite/object_entry.h"
#include "cudart_lite/same_layout.h"
#include "driver/captures.h"
#include "driver/known_values.h"
#include "launch/frame_hooks.h"
#include "scene/ledger.h"

using namespace cudart_lite_impl;

static_assert(same_value(cudaMemPoolReuseFollowEventDependencies, CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES) &&
              same_value(cudaMemPoolAttrUsedMemHigh, CU_MEMPOOL_ATTR_USED_MEM_HIGH));
static_assert(same_value(cudaMemAccessFlagsProtReadWrite, CU_MEM_ACCESS_FLAGS_PROT_READWRITE));
static_assert(same_value(cudaMemAllocationTypePinned, CU_MEM_ALLOCATION_TYPE_PINNED));
static_assert(same_value(cudaMemHandleTypePosixFileDescriptor, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
static_assert(offsetof(cudaMemPoolProps, location) == offsetof(CUmemPoolProps, location));

namespace {

template <class Allocate, class... Pool>
cudaError_t allocate_in_order(Allocate allocate, void** pointer, size_t bytes, cudaStream_t stream, Pool... pool) {
  TRY(allocate_beside_frames(stream,
                             [&] { return allocate.unordered(to_device_output(pointer), bytes, pool..., stream); }));
  // A captured one is a graph's, and has not run.
  if (!allocations_are_counted() || is_captured(stream)) return cudaSuccess;
  return count_allocation(*pointer, bytes, cudartLiteAllocationStreamOrdered,
                          [&] { return cu::MemFreeAsync(to_device_pointer(*pointer), stream); });
}

cudaError_t free_in_order(void* pointer, cudaStream_t stream) {
  if (const Recorded recorded = offer_free(pointer, stream)) return *recorded;
  return cu::MemFreeAsync(to_device_pointer(pointer), stream);
}

#if CUDART_VERSION >= 13000
template <class Call>
cudaError_t with_pool_location(const cudaMemLocation* location, cudaMemAllocationType type, Call&& call) {
  static_assert(same_value(cudaMemAllocationTypeManaged, CU_MEM_ALLOCATION_TYPE_MANAGED));
  TRY(require(location, "the location"));
  auto mapped = std::bit_cast<CUmemLocation>(*location);
  TRY(map_pool_location(mapped));
  TRY(check_allocation_type(type));
  return call(&mapped, static_cast<CUmemAllocationType>(type));
}
#endif

}  // namespace

extern "C" {

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  return entry(stream, [&] {
    return allocate_unless_empty(pointer, bytes,
                                 [&] { return allocate_in_order(cu::MemAllocAsync, pointer, bytes, stream); });
  });
}
cudaError_t cudaMallocAsync_ptsz(void** pointer, size_t bytes, cudaStream_t stream) {
  return cudaMallocAsync(pointer, bytes, per_thread(stream));
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return entry(stream, [&] {
    return allocate_unless_empty(
        pointer, bytes, [&] { return allocate_in_order(cu::MemAllocFromPoolAsync, pointer, bytes, stream, pool); });
  });
}
cudaError_t cudaMallocFromPoolAsync_ptsz(void** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return cudaMallocFromPoolAsync(pointer, bytes, pool, per_thread(stream));
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return entry_to_free([&] {
    TRY(is_default_stream(stream) ? prepare_to_free(pointer) : revive_context());
    if (pointer == nullptr) return cudaSuccess;
    StreamUse use;
    TRY(use.begin(stream));
    return free_allocation(pointer, [&] { return free_in_order(pointer, stream); });
  });
}
cudaError_t cudaFreeAsync_ptsz(void* pointer, cudaStream_t stream) {
  return cudaFreeAsync(pointer, per_thread(stream));
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int ordinal) {
  return entry_on_device(ordinal, [&](CUdevice device) { return cu::DeviceGetDefaultMemPool(pool, device); });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int ordinal) {
  return entry_without_context([&] { return cu::DeviceGetMemPool(pool, driver_device_or_absent(ordinal)); });
}

cudaError_t cudaDeviceSetMemPool(int ordinal, cudaMemPool_t pool) {
  return entry_without_context([&] { return cu::DeviceSetMemPool(driver_device_or_absent(ordinal), pool); });
}

#if CUDART_VERSION >= 13000
cudaError_t cudaMemGetDefaultMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  return entry_without_context([&] {
    return with_pool_location(location, type, [&](auto... where) { return cu::MemGetDefaultMemPool(pool, where...); });
  });
}

cudaError_t cudaMemGetMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  return entry_without_context([&] {
    return with_pool_location(location, type, [&](auto... where) { return cu::MemGetMemPool(pool, where...); });
  });
}

cudaError_t cudaMemSetMemPool(cudaMemLocation* location, cudaMemAllocationType type, cudaMemPool_t pool) {
  return entry_without_context([&] {
    return with_pool_location(location, type, [&](auto... where) { return cu::MemSetMemPool(where..., pool); });
  });
}
#endif

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return entry_without_context([&] {
    TRY(require(properties, "the pool's properties"));
    auto mapped = std::bit_cast<CUmemPoolProps>(*properties);
    TRY(map_pool_properties(mapped));
    return cu::MemPoolCreate(pool, &mapped);
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return entry_to_free([&] { return cu::MemPoolDestroy(pool); });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t bytes_to_keep) {
  return entry_without_context([&] { return cu::MemPoolTrimTo(pool, bytes_to_keep); });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return entry_without_context([&] {
    TRY(require(value, "the attribute's value"));
    TRY(check_enum(attribute, 8, "attr"));
    return cu::MemPoolSetAttribute(pool, static_cast<CUmemPool_attribute>(attribute), value);
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return entry_without_context([&] {
    TRY(check_enum(attribute, 8, "attr"));
    TRY(cu::MemPoolGetAttribute(pool, static_cast<CUmemPool_attribute>(attribute), value));
#if CUDART_VERSION >= 13020
    if (attribute == cudaMemPoolAttrLocationId) {
      CUmemLocationType type{};
      TRY(cu::MemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_LOCATION_TYPE, &type));
      int& id = *static_cast<int*>(value);
      if (type == CU_MEM_LOCATION_TYPE_DEVICE) id = to_ordinal(id);
    }
#endif
    return cudaSuccess;
  });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* list, size_t count) {
  return entry_without_context([&] {
    if (count != 0) TRY(require(list, "the access list"));
    DriverArray<CUmemAccessDesc> mapped(list, count);
    TRY(map_access_list(mapped, map_pool_location));
    return cu::MemPoolSetAccess(pool, mapped.data(), count);
  });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t pool, cudaMemLocation* location) {
  return entry_without_context([&] {
    TRY(require(flags, "the address for the flags"));
    TRY(require(location, "the location"));
    CUmemLocation mapped{};
    TRY(to_driver_location(*location, mapped));
    return cu::MemPoolGetAccess(as_driver<CUmemAccess_flags>(flags), pool, &mapped);
  });
}

cudaError_t cudaMemPoolExportToShareableHandle(void* handle, cudaMemPool_t pool, cudaMemAllocationHandleType type,
                                               unsigned flags) {
  return entry_without_context([&] {
    TRY(check_handle_types(type));
    TRY(check_flags(flags, 0));
    return cu::MemPoolExportToShareableHandle(handle, pool, static_cast<CUmemAllocationHandleType>(type), flags);
  });
}

cudaError_t cudaMemPoolImportFromShareableHandle(cudaMemPool_t* pool, void* handle, cudaMemAllocationHandleType type,
                                                 unsigned flags) {
  return entry_without_context([&] {
    TRY(check_handle_types(type));
    TRY(check_flags(flags, 0));
    return cu::MemPoolImportFromShareableHandle(pool, handle, static_cast<CUmemAllocationHandleType>(type), flags);
  });
}

cudaError_t cudaMemPoolExportPointer(cudaMemPoolPtrExportData* data, void* pointer) {
  return entry_without_context(
      [&] { return cu::MemPoolExportPointer(as_driver<CUmemPoolPtrExportData>(data), to_device_pointer(pointer)); });
}

cudaError_t cudaMemPoolImportPointer(void** pointer, cudaMemPool_t pool, cudaMemPoolPtrExportData* data) {
  return entry_without_context([&] {
    return cu::MemPoolImportPointer(to_device_output(pointer), pool, as_driver<CUmemPoolPtrExportData>(data));
  });
}

}  // extern "C"
