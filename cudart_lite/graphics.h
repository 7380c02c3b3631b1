// What the graphics interoperability calls have in common.
#pragma once

#include "driver/context.h"
#include "driver/devices.h"
#include "driver/known_values.h"

namespace cudart_lite_impl {

// The runtime's graphics resources are the driver's.
inline CUgraphicsResource to_driver_resource(cudaGraphicsResource_t resource) {
  return reinterpret_cast<CUgraphicsResource>(resource);
}
inline CUgraphicsResource* to_driver_resources(cudaGraphicsResource_t* resources) {
  return reinterpret_cast<CUgraphicsResource*>(resources);
}

// Which of the cudaGraphicsRegisterFlags suit a kind of resource is for the driver to say.
inline cudaError_t check_register_flags(unsigned flags) { return check_flags(flags, 0xf); }

// For the calls that choose a device for a graphics API, which must come before that device's first use.
inline cudaError_t find_unused_device(int ordinal, CUdevice& device) {
  unsigned flags = 0;
  int active = 0;
  TRY(to_driver_device(ordinal, device));
  TRY(cu::DevicePrimaryCtxGetState(device, &flags, &active));
  return active == 0 ? cudaSuccess : fail(cudaErrorSetOnActiveProcess, "device %d is already in use", ordinal);
}

}  // namespace cudart_lite_impl
