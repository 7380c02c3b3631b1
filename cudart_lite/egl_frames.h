// The frames of EGL images and streams. The runtime describes each plane, and the driver only the first.
#pragma once

#include "driver/driver.h"

namespace cudart_lite_impl {

// cudaEglPlaneDesc and cudaEglFrame of cuda_egl_interop.h, which needs EGL's headers.
struct EglPlane {
  unsigned width, height, depth, pitch;
  unsigned channels;
  cudaChannelFormatDesc format;
  unsigned reserved[4];
};

struct EglFrame {
  union {
    cudaPitchedPtr pitched[kMaxEglPlanes];
    cudaArray_t arrays[kMaxEglPlanes];
  };
  EglPlane planes[kMaxEglPlanes];
  unsigned plane_count;
  unsigned type;
  unsigned colour_format;
};

cudaError_t to_driver_frame(const EglFrame& frame, DriverEglFrame& result);
cudaError_t to_runtime_frame(const DriverEglFrame& frame, EglFrame& result);

}  // namespace cudart_lite_impl
