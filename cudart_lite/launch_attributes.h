// Turns a cudaLaunchConfig_t into a Launch.
#pragma once

#include "cudart_lite/attribute_checks.h"
#include "launch/launch.h"

namespace cudart_lite_impl {

static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute) &&
              offsetof(cudaLaunchAttribute, val) == offsetof(CUlaunchAttribute, value) &&
              int{cudaLaunchAttributeCooperative} == CU_LAUNCH_ATTRIBUTE_COOPERATIVE &&
              int{cudaLaunchAttributeClusterDimension} == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION &&
              int{cudaLaunchAttributePriority} == CU_LAUNCH_ATTRIBUTE_PRIORITY);

// As in libcudart, the size of shared memory is cut to the driver's 32 bits.
inline Launch plain_launch(const void* kernel, const dim3& grid, const dim3& block, void** arguments,
                           size_t shared_bytes, cudaStream_t stream) {
  // Copied whole, the two would be read across the stores that have just written them, which stalls the processor.
  return {kernel,   {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, static_cast<unsigned>(shared_bytes), stream,
          arguments};
}

inline cudaError_t configured_launch(const cudaLaunchConfig_t* config, const void* kernel, void** arguments,
                                     Launch& launch) {
  TRY(require(config, "config"));
  if (config->numAttrs != 0) TRY(check_launch_attributes(*config));
  launch = plain_launch(kernel, config->gridDim, config->blockDim, arguments, config->dynamicSmemBytes, config->stream);
  launch.attributes = {reinterpret_cast<CUlaunchAttribute*>(config->attrs), config->numAttrs};
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
