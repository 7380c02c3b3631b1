// Advice, prefetching and discarding of managed memory, and what its ranges report.
#include <algorithm>
#include <span>

#include "cudart_lite/locations.h"
#include "cudart_lite/new_pointer.h"
#include "cudart_lite/object_entry.h"
#include "cudart_lite/same_layout.h"
#include "driver/known_values.h"
#include "launch/frame_hooks.h"

using namespace cudart_lite_impl;

static_assert(same_value(cudaMemAdviseSetReadMostly, CU_MEM_ADVISE_SET_READ_MOSTLY) &&
              same_value(cudaMemAdviseUnsetAccessedBy, CU_MEM_ADVISE_UNSET_ACCESSED_BY));
static_assert(same_value(cudaMemRangeAttributeLastPrefetchLocation, CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION));

// The calls that take a location end in _v2 in CUDA 12. In 13 they have the names of the calls that took an ordinal.
#if CUDART_VERSION >= 13000
#define BY_LOCATION(name, suffix) name##suffix
#else
#define BY_LOCATION(name, suffix) name##_v2##suffix
#endif

namespace {

#if CUDART_VERSION >= 12020
// An id is an ordinal only where the attribute `type_attribute` says that it names a device.
cudaError_t map_location_id(int& id, CUmem_range_attribute type_attribute, CUdeviceptr start, size_t bytes) {
  CUmemLocationType type{};
  TRY(cu::MemRangeGetAttribute(&type, sizeof type, type_attribute, start, bytes));
  if (type == CU_MEM_LOCATION_TYPE_DEVICE) id = to_ordinal(id);
  return cudaSuccess;
}

// A driver before 12.2 takes a device or the CPU in place of a location.
bool has_device_form(CUmemLocation location) {
  return location.type == CU_MEM_LOCATION_TYPE_DEVICE || location.type == CU_MEM_LOCATION_TYPE_HOST;
}
CUdevice device_form(CUmemLocation location) {
  return location.type == CU_MEM_LOCATION_TYPE_HOST ? CU_DEVICE_CPU : location.id;
}

cudaError_t advise(CUdeviceptr start, size_t bytes, CUmem_advise advice, const cudaMemLocation& where) {
  CUmemLocation location{};
  TRY(to_driver_location(where, location));
  if (cu::MemAdvise.available() || !has_device_form(location)) return cu::MemAdvise(start, bytes, advice, location);
  return cu::MemAdviseByDevice(start, bytes, advice, device_form(location));
}

cudaError_t prefetch(CUdeviceptr start, size_t bytes, const cudaMemLocation& where, unsigned flags, CUstream stream) {
  CUmemLocation location{};
  TRY(check_flags(flags, 0));
  TRY(to_driver_location(where, location));
  if (cu::MemPrefetchAsync.available() || !has_device_form(location)) {
    return cu::MemPrefetchAsync(start, bytes, location, flags, stream);
  }
  return cu::MemPrefetchAsyncByDevice(start, bytes, device_form(location), stream);
}
#endif

// Turns the devices in a value that the driver has written into ordinals.
cudaError_t map_range_attribute(cudaMemRangeAttribute attribute, void* value, size_t value_size,
                                [[maybe_unused]] CUdeviceptr start, [[maybe_unused]] size_t bytes) {
  const std::span ids(static_cast<int*>(value), value_size / sizeof(int));
  switch (attribute) {
    case cudaMemRangeAttributePreferredLocation:
    case cudaMemRangeAttributeLastPrefetchLocation:
    case cudaMemRangeAttributeAccessedBy:
      // Hidden devices leave no gaps in a list.
      std::ranges::transform(ids, ids.begin(), to_ordinal);
      std::fill(std::remove(ids.begin(), ids.end(), cudaInvalidDeviceId), ids.end(), cudaInvalidDeviceId);
      return cudaSuccess;
#if CUDART_VERSION >= 12020
    case cudaMemRangeAttributePreferredLocationId:
      return map_location_id(ids[0], CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE, start, bytes);
    case cudaMemRangeAttributeLastPrefetchLocationId:
      return map_location_id(ids[0], CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE, start, bytes);
#endif
    default:
      return cudaSuccess;
  }
}

#if CUDART_VERSION >= 13000
template <class Submit>
cudaError_t prefetch_batch(Submit submit, void** ranges, size_t* sizes, size_t count, const cudaMemLocation* locations,
                           size_t* firsts, size_t location_count, unsigned long long flags, cudaStream_t stream) {
  DriverArray<CUmemLocation> mapped(locations, std::min(location_count, count));
  TRY(check_flags(flags, 0));
  for (CUmemLocation& location : mapped) TRY(map_location(location));
  return submit(to_device_output(ranges), sizes, count, mapped.data(), firsts, location_count, flags, stream);
}
#endif

}  // namespace

extern "C" {

#if CUDART_VERSION < 13000
cudaError_t cudaMemAdvise(const void* start, size_t bytes, cudaMemoryAdvise advice, int ordinal) {
  return entry([&] {
    TRY(check_enum(advice, cudaMemAdviseUnsetAccessedBy, "advice"));
    return cu::MemAdviseByDevice(to_device_pointer(start), bytes, static_cast<CUmem_advise>(advice),
                                 driver_device_or_absent(ordinal));
  });
}

cudaError_t cudaMemPrefetchAsync(const void* start, size_t bytes, int ordinal, cudaStream_t stream) {
  return entry(stream, [&] {
    return cu::MemPrefetchAsyncByDevice(to_device_pointer(start), bytes, driver_device_or_absent(ordinal), stream);
  });
}
cudaError_t cudaMemPrefetchAsync_ptsz(const void* start, size_t bytes, int ordinal, cudaStream_t stream) {
  return cudaMemPrefetchAsync(start, bytes, ordinal, per_thread(stream));
}
#endif

#if CUDART_VERSION >= 12020
cudaError_t BY_LOCATION(cudaMemAdvise, )(const void* start, size_t bytes, cudaMemoryAdvise advice,
                                         cudaMemLocation location) {
  return entry([&] {
    TRY(check_enum(advice, cudaMemAdviseUnsetAccessedBy, "advice"));
    return advise(to_device_pointer(start), bytes, static_cast<CUmem_advise>(advice), location);
  });
}

cudaError_t BY_LOCATION(cudaMemPrefetchAsync, )(const void* start, size_t bytes, cudaMemLocation location,
                                                unsigned flags, cudaStream_t stream) {
  return entry(stream, [&] { return prefetch(to_device_pointer(start), bytes, location, flags, stream); });
}
cudaError_t BY_LOCATION(cudaMemPrefetchAsync, _ptsz)(const void* start, size_t bytes, cudaMemLocation location,
                                                     unsigned flags, cudaStream_t stream) {
  return BY_LOCATION(cudaMemPrefetchAsync, )(start, bytes, location, flags, per_thread(stream));
}
#endif

#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchBatchAsync(void** ranges, size_t* sizes, size_t count, cudaMemLocation* locations,
                                      size_t* firsts, size_t location_count, unsigned long long flags,
                                      cudaStream_t stream) {
  return entry(stream, [&] {
    return prefetch_batch(cu::MemPrefetchBatchAsync, ranges, sizes, count, locations, firsts, location_count, flags,
                          stream);
  });
}
cudaError_t cudaMemPrefetchBatchAsync_ptsz(void** ranges, size_t* sizes, size_t count, cudaMemLocation* locations,
                                           size_t* firsts, size_t location_count, unsigned long long flags,
                                           cudaStream_t stream) {
  return cudaMemPrefetchBatchAsync(ranges, sizes, count, locations, firsts, location_count, flags, per_thread(stream));
}

cudaError_t cudaMemDiscardAndPrefetchBatchAsync(void** ranges, size_t* sizes, size_t count, cudaMemLocation* locations,
                                                size_t* firsts, size_t location_count, unsigned long long flags,
                                                cudaStream_t stream) {
  return entry(stream, [&] {
    return prefetch_batch(cu::MemDiscardAndPrefetchBatchAsync, ranges, sizes, count, locations, firsts, location_count,
                          flags, stream);
  });
}
cudaError_t cudaMemDiscardAndPrefetchBatchAsync_ptsz(void** ranges, size_t* sizes, size_t count,
                                                     cudaMemLocation* locations, size_t* firsts, size_t location_count,
                                                     unsigned long long flags, cudaStream_t stream) {
  return cudaMemDiscardAndPrefetchBatchAsync(ranges, sizes, count, locations, firsts, location_count, flags,
                                             per_thread(stream));
}

cudaError_t cudaMemDiscardBatchAsync(void** ranges, size_t* sizes, size_t count, unsigned long long flags,
                                     cudaStream_t stream) {
  return entry(stream, [&] {
    TRY(check_flags(flags, 0));
    return cu::MemDiscardBatchAsync(to_device_output(ranges), sizes, count, flags, stream);
  });
}
cudaError_t cudaMemDiscardBatchAsync_ptsz(void** ranges, size_t* sizes, size_t count, unsigned long long flags,
                                          cudaStream_t stream) {
  return cudaMemDiscardBatchAsync(ranges, sizes, count, flags, per_thread(stream));
}
#endif

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* start, size_t bytes, unsigned flags) {
  static_assert(cudaMemAttachSingle == CU_MEM_ATTACH_SINGLE);
  return entry(stream, [&] {
    // The driver crashes on this.
    if (flags == 0) return fail(cudaErrorInvalidValue, "the flags name no cudaMemAttach mode");
    TRY(check_flags(flags, cudaMemAttachGlobal | cudaMemAttachHost | cudaMemAttachSingle));
    if ((flags & cudaMemAttachSingle) != 0) rounds_are_ruled_out = true;
    return cu::StreamAttachMemAsync(stream, to_device_pointer(start), bytes, flags);
  });
}
cudaError_t cudaStreamAttachMemAsync_ptsz(cudaStream_t stream, void* start, size_t bytes, unsigned flags) {
  return cudaStreamAttachMemAsync(per_thread(stream), start, bytes, flags);
}

cudaError_t cudaMemRangeGetAttribute(void* value, size_t value_size, cudaMemRangeAttribute attribute, const void* start,
                                     size_t bytes) {
  return entry_on_pointer(start, [&] {
    TRY(check_enum(attribute, 8, "attribute"));
    TRY(cu::MemRangeGetAttribute(value, value_size, static_cast<CUmem_range_attribute>(attribute),
                                 to_device_pointer(start), bytes));
    return map_range_attribute(attribute, value, value_size, to_device_pointer(start), bytes);
  });
}

cudaError_t cudaMemRangeGetAttributes(void** values, size_t* value_sizes, cudaMemRangeAttribute* attributes,
                                      size_t count, const void* start, size_t bytes) {
  return entry_on_pointer(start, [&] {
    TRY(check_enums(attributes, count, 8, "an attribute"));
    TRY(cu::MemRangeGetAttributes(values, value_sizes, as_driver<CUmem_range_attribute>(attributes), count,
                                  to_device_pointer(start), bytes));
    for (size_t i = 0; i < count; ++i) {
      TRY(map_range_attribute(attributes[i], values[i], value_sizes[i], to_device_pointer(start), bytes));
    }
    return cudaSuccess;
  });
}

}  // extern "C"

#undef BY_LOCATION
