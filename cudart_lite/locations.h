// Takes the ordinals in memory locations through the device map.
// Whether a location matters, and which error a bad one gives, differs from call to call. So an ordinal outside the
// view becomes one that no driver has, and the driver judges it.
#pragma once

#include <boost/container/small_vector.hpp>
#include <climits>
#include <cstring>

#include "driver/devices.h"

namespace cudart_lite_impl {

static_assert(sizeof(cudaMemLocation) == sizeof(CUmemLocation));
static_assert(int{cudaMemLocationTypeDevice} == CU_MEM_LOCATION_TYPE_DEVICE);
static_assert(cudaCpuDeviceId == CU_DEVICE_CPU && cudaInvalidDeviceId == CU_DEVICE_INVALID);

// Negative ids (the CPU, no device) pass through.
inline CUdevice driver_device_or_absent(int ordinal) {
  CUdevice device = ordinal;
  return ordinal < 0 || to_driver_device(ordinal, device) == cudaSuccess ? device : INT_MAX;
}

inline void map_location(CUmemLocation& location) {
  if (location.type == CU_MEM_LOCATION_TYPE_DEVICE) location.id = driver_device_or_absent(location.id);
}

inline CUmemLocation to_driver_location(cudaMemLocation location) {
  CUmemLocation mapped{static_cast<CUmemLocationType>(location.type), location.id};
  map_location(mapped);
  return mapped;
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

}  // namespace cudart_lite_impl
