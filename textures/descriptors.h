// What a texture reads and how it samples, as the runtime and the driver describe them.
#pragma once

#include "textures/format.h"

namespace cudart_lite_impl {

// CUDA 11.8's cudaTextureDesc lacks the last field, and a second struct has it.
#if CUDART_VERSION >= 12000
using Sampling = cudaTextureDesc;
#else
using Sampling = cudaTextureDesc_v2;
#endif

Sampling to_sampling(const cudaTextureDesc& from);
cudaTextureDesc from_sampling(const Sampling& from);

struct Resource {
  CUDA_RESOURCE_DESC descriptor;
  Format format;
};

cudaError_t to_driver_resource(const cudaResourceDesc* from, Resource& to);
// Fills in resource.format from resource.descriptor.
cudaError_t find_resource_format(Resource& resource);
cudaResourceDesc to_runtime_resource(const Resource& from);

// Fails with cudaErrorInvalidFilterSetting or cudaErrorInvalidNormSetting if the format cannot be read that way.
cudaError_t check_sampling(const Sampling& sampling, const Format& format);
// Names an address or filter mode that does not exist.
cudaError_t check_sampling_modes(const CUDA_TEXTURE_DESC& sampling);
CUDA_TEXTURE_DESC to_driver_sampling(const Sampling& from, const Format& format);
Sampling to_runtime_sampling(const CUDA_TEXTURE_DESC& from, const Format& format);

CUDA_RESOURCE_VIEW_DESC to_driver_view(const cudaResourceViewDesc& from);
cudaResourceViewDesc to_runtime_view(const CUDA_RESOURCE_VIEW_DESC& from);

}  // namespace cudart_lite_impl
