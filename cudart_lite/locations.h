// Takes the ordinals in memory locations through the device map.
// Whether a location matters, and which error a bad one gives, differs from call to call. So an ordinal outside the
// view becomes one that no driver has, and the driver judges it.
#pragma once

#include <bit>
#include <boost/container/small_vector.hpp>
#include <climits>
#include <cstring>

#include "driver/devices.h"
#include "driver/known_values.h"

namespace cudart_lite_impl {

static_assert(sizeof(cudaMemLocation) == sizeof(CUmemLocation));
static_assert(int{cudaMemLocationTypeDevice} == CU_MEM_LOCATION_TYPE_DEVICE);
static_assert(cudaCpuDeviceId == CU_DEVICE_CPU && cudaInvalidDeviceId == CU_DEVICE_INVALID);

// Negative ids (the CPU, no device) pass through.
inline CUdevice driver_device_or_absent(int ordinal) {
  CUdevice device = ordinal;
  return ordinal < 0 || to_driver_device(ordinal, device) == cudaSuccess ? device : INT_MAX;
}

// For a hint whose type the driver does not check.
inline void map_hint(CUmemLocation& location) {
  if (std::bit_cast<int>(location.type) == CU_MEM_LOCATION_TYPE_DEVICE)
    location.id = driver_device_or_absent(location.id);
}

inline cudaError_t map_location(CUmemLocation& location) {
  TRY(check_enum(location.type, 4, "a location's type"));
  map_hint(location);
  return cudaSuccess;
}

// The calls that choose a pool or set its access have another code for an unknown type.
inline cudaError_t map_pool_location(CUmemLocation& location) {
  if (map_location(location) == cudaSuccess) return cudaSuccess;
  return fail(cudaErrorNotSupported, "a location's type is %d, which no pool supports",
              std::bit_cast<int>(location.type));
}

inline cudaError_t to_driver_location(const cudaMemLocation& location, CUmemLocation& mapped) {
  memcpy(&mapped, &location, sizeof mapped);
  return map_location(mapped);
}

template <class Type>
cudaError_t check_allocation_type(const Type& type) {
  return check_enum(type, 2, "the allocation type");
}

// It is an enum in name, and a set of bits in use.
template <class Types>
cudaError_t check_handle_types(const Types& types) {
  return check_flags(std::bit_cast<unsigned>(types), 0xf, "the handle type");
}

inline cudaError_t map_pool_properties(CUmemPoolProps& properties) {
  TRY(check_allocation_type(properties.allocType));
  TRY(check_handle_types(properties.handleTypes));
  return map_location(properties.location);
}

// A copy of a caller's array as the driver's type, for mapping in place. A null array that should have items
// stays null.
template <class DriverType>
class DriverArray {
 public:
  template <class RuntimeType>
  DriverArray(const RuntimeType* items, size_t count) : is_null_(items == nullptr && count != 0) {
    static_assert(sizeof(RuntimeType) == sizeof(DriverType));
    if (items == nullptr) return;
    items_.resize(count);
    memcpy(items_.data(), items, count * sizeof(DriverType));
  }

  DriverType* data() { return is_null_ ? nullptr : items_.data(); }
  auto begin() { return items_.begin(); }
  auto end() { return items_.end(); }

 private:
  boost::container::small_vector<DriverType, 4> items_;
  bool is_null_;
};

inline cudaError_t map_access_list(DriverArray<CUmemAccessDesc>& list, cudaError_t (*map)(CUmemLocation&)) {
  for (CUmemAccessDesc& access : list) {
    TRY(check_enum(access.flags, CU_MEM_ACCESS_FLAGS_PROT_READWRITE, "an access's flags"));
    TRY(map(access.location));
  }
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
