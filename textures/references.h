// Binds the current scene's texture and surface references. A handle is a host struct's address, or a symbol's handle.
#pragma once

#include "cudart_lite/texture_references.h"
#include "textures/descriptors.h"

namespace cudart_lite_impl {

// Binds as the cudaBindTexture* calls do, with the host struct's settings. `format` is the one that the caller names.
// Memory need not be aligned if `offset` is given. In the default scene, launches pick up later changes to the struct.
cudaError_t bind_texture(const textureReference* handle, cudaResourceDesc resource, const cudaChannelFormatDesc* format,
                         size_t* offset);
// Binds with settings of the caller's own. The host struct, if there is one, is not read.
cudaError_t bind_texture(const void* handle, const cudaResourceDesc* resource, const Sampling& sampling);
cudaError_t unbind_texture(const void* handle);
// How far into the texture the memory given to the bind starts.
cudaError_t find_texture_offset(const void* handle, size_t* offset);

cudaError_t bind_surface(const void* handle, cudaArray_const_t array);

}  // namespace cudart_lite_impl
