// Turns host addresses and handles into the driver's objects, in the thread's current scene and context.
// Each loads what it needs, and makes sure of a context first.
#pragma once

#include <cstddef>

#include "driver/driver.h"

namespace cudart_lite_impl {

struct Resolved;

// Accepts a host address, a handle from a look-up by name, a cudaKernel_t or a CUfunction.
cudaError_t find_function(const void* kernel, CUfunction& function);
// Only the first two of those, or only the last two.
cudaError_t find_registered_kernel(const void* kernel, Resolved*& resolved);
cudaError_t find_foreign_function(const void* kernel, CUfunction& function);
// Fails for what the driver must not be given: null, or a scene's handle.
cudaError_t check_may_be_driver_handle(const void* kernel);
inline CUkernel as_kernel(const void* handle) { return static_cast<CUkernel>(const_cast<void*>(handle)); }
inline CUfunction as_function(const void* handle) { return static_cast<CUfunction>(const_cast<void*>(handle)); }

// The host address or handle of a function of the current scene, or null.
const void* host_address_of(CUfunction function);

struct DeviceVariable {
  CUdeviceptr address = 0;
  size_t size = 0;
};
// Fails with cudaErrorInvalidSymbol.
cudaError_t find_variable(const void* symbol, DeviceVariable& variable);
cudaError_t find_registered_variable(const void* symbol, Resolved*& resolved);

// Points host code at the default scene's managed variables of a registered image. Compiled code follows those pointers
// even after a failure, so they then lead to zeroed host memory.
cudaError_t load_managed_variables(void** image_handle);

}  // namespace cudart_lite_impl
