// This copy of the library's view of the GPUs. An ordinal is what the runtime API shows; a CUdevice is the driver's.
#pragma once

#include <atomic>

#include "driver/driver.h"

namespace cudart_lite_impl {

// Loads and initialises the driver, and fixes the view. Creates no context. The rest of this file needs it first.
cudaError_t ensure_driver();

int device_count();
// Fails with cudaErrorInvalidDevice for an ordinal outside the view.
cudaError_t to_driver_device(int ordinal, CUdevice& device);
// cudaInvalidDeviceId for a device outside the view. Negative ids (the CPU, no device) pass through.
int to_ordinal(CUdevice device);

// Our reference to a device's primary context, or null while we hold none.
std::atomic<CUcontext>& held_primary_context(int ordinal);

// Replaces CUDART_LITE_DEVICES. Fails once the view is fixed.
cudaError_t set_visible_devices(const char* list);

}  // namespace cudart_lite_impl
