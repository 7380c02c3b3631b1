// Turns host addresses and handles into the driver's objects, in the thread's current scene and context.
// Each loads what it needs, and makes sure of a context first.
#pragma once

#include <cstddef>

#include "driver/driver.h"

namespace cudart_lite {

// Also accepts a cudaKernel_t. Any other unknown address is passed on as a CUfunction, for the driver to judge.
cudaError_t find_function(const void* kernel, CUfunction& function);
// The host address or handle of a function of the current scene, or null.
const void* host_address_of(CUfunction function);

struct DeviceVariable {
  CUdeviceptr address = 0;
  size_t size = 0;
};
// Fails with cudaErrorInvalidSymbol.
cudaError_t find_variable(const void* symbol, DeviceVariable& variable);

}  // namespace cudart_lite
