// The parameters of a 3D copy, as the runtime and the driver give them.
#pragma once

#include "driver/driver.h"

namespace cudart_lite_impl {

// Copies with no extent succeed whatever else they say, so callers look for that first.
inline bool is_empty(cudaExtent extent) { return extent.width == 0 || extent.height == 0 || extent.depth == 0; }

cudaError_t to_driver_copy(const cudaMemcpy3DParms& from, CUDA_MEMCPY3D& to);
// Names the devices' primary contexts, creating them if need be.
cudaError_t to_driver_copy(const cudaMemcpy3DPeerParms& from, CUDA_MEMCPY3D_PEER& to);
cudaError_t to_runtime_copy(const CUDA_MEMCPY3D& from, cudaMemcpy3DParms& to);

}  // namespace cudart_lite_impl
