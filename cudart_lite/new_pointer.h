// What the calls that allocate have in common.
#pragma once

#include "driver/driver.h"

namespace cudart_lite_impl {

static_assert(sizeof(CUdeviceptr) == sizeof(void*));

// Where the driver is to write a device pointer.
inline CUdeviceptr* to_device_output(void** pointer) { return reinterpret_cast<CUdeviceptr*>(pointer); }

// Leaves `*pointer` null if `allocate` fails. A request for no bytes succeeds with null, whatever else is wrong with
// it.
template <class Allocate>
cudaError_t allocate_unless_empty(void** pointer, size_t bytes, Allocate&& allocate) {
  TRY(require(pointer, "the address for the new pointer"));
  *pointer = nullptr;
  const cudaError_t error = bytes == 0 ? cudaSuccess : allocate();
  if (error != cudaSuccess) *pointer = nullptr;
  return error;
}

}  // namespace cudart_lite_impl
