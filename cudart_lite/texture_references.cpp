// Texture and surface references: CUDA 11.8's calls, and binding by name.
#include "cudart_lite/texture_references.h"

#include "cudart_lite/object_entry.h"
#include "scene/bindings.h"
#include "scene/catalog.h"
#include "scene/current.h"
#include "textures/references.h"

using namespace cudart_lite_impl;

namespace {

// As in libcudart, an unknown symbol does not become the last error.
template <class HostStruct>
cudaError_t get_host_struct(const HostStruct** result, const void* symbol, cudartLiteSymbolKind kind,
                            const char* function = CALLER_NAME) {
  cudaError_t found = cudaSuccess;
  const auto look_up = [&] {
    TRY(require(result, "the reference's address"));
    Reference reference;
    std::shared_ptr<Binding> binding;
    found = find_reference(symbol, kind, reference, binding);
    if (found == cudaErrorInvalidTexture || found == cudaErrorInvalidSurface) return cudaSuccess;
    TRY(found);
    if (!reference.has_host_struct) return fail(cudaErrorInvalidValue, "this reference has no host struct");
    *result = static_cast<const HostStruct*>(symbol);
    return cudaSuccess;
  };
  TRY(entry(look_up, function));
  return found;
}

// Calls bind(handle) inside the scene.
template <class Bind>
cudaError_t bind_by_name(cudartLiteScene_t scene, cudartLiteSymbolKind kind, const char* name, Bind bind) {
  const void* handle = nullptr;
  return inside_scene(scene, [&](Instance& instance) {
    TRY(find_symbol_by_name(*instance.scene, kind, name, handle));
    return bind(handle);
  });
}

}  // namespace

extern "C" {

cudaError_t cudaBindTexture(size_t* offset, const textureReference* texref, const void* devPtr,
                            const cudaChannelFormatDesc* desc, size_t size) {
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {const_cast<void*>(devPtr), {}, size};
  return entry([&] { return bind_texture(texref, resource, desc, offset); });
}

cudaError_t cudaBindTexture2D(size_t* offset, const textureReference* texref, const void* devPtr,
                              const cudaChannelFormatDesc* desc, size_t width, size_t height, size_t pitch) {
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {const_cast<void*>(devPtr), {}, width, height, pitch};
  return entry([&] { return bind_texture(texref, resource, desc, offset); });
}

cudaError_t cudaBindTextureToArray(const textureReference* texref, cudaArray_const_t array,
                                   const cudaChannelFormatDesc* desc) {
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = const_cast<cudaArray_t>(array);
  return entry([&] { return bind_texture(texref, resource, desc, nullptr); });
}

cudaError_t cudaBindTextureToMipmappedArray(const textureReference* texref, cudaMipmappedArray_const_t mipmappedArray,
                                            const cudaChannelFormatDesc* desc) {
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeMipmappedArray;
  resource.res.mipmap.mipmap = const_cast<cudaMipmappedArray_t>(mipmappedArray);
  return entry([&] { return bind_texture(texref, resource, desc, nullptr); });
}

cudaError_t cudaUnbindTexture(const textureReference* texref) {
  return entry_without_context([&] {
    BorrowedContext context;
    TRY(context.take());
    return context.found() ? unbind_texture(texref) : cudaSuccess;
  });
}

cudaError_t cudaGetTextureAlignmentOffset(size_t* offset, const textureReference* texref) {
  return entry_without_context([&] {
    BorrowedContext context;
    TRY(context.take());
    if (!context.found()) return fail(cudaErrorInvalidTextureBinding, "there is no context, so no texture is bound");
    return find_texture_offset(texref, offset);
  });
}

cudaError_t cudaGetTextureReference(const textureReference** texref, const void* symbol) {
  return get_host_struct(texref, symbol, cudartLiteSymbolTexture);
}

// libcudart ignores the descriptor too: a surface has its array's format.
cudaError_t cudaBindSurfaceToArray(const surfaceReference* surfref, cudaArray_const_t array,
                                   const cudaChannelFormatDesc* /*desc*/) {
  return entry([&] { return bind_surface(surfref, array); });
}

cudaError_t cudaGetSurfaceReference(const surfaceReference** surfref, const void* symbol) {
  return get_host_struct(surfref, symbol, cudartLiteSymbolSurface);
}

cudaError_t cudartLiteSceneBindTexture(cudartLiteScene_t scene, const char* name, const cudaResourceDesc* resource,
                                       const cudaTextureDesc* sampling) {
  return entry_without_context([&] {
    return bind_by_name(scene, cudartLiteSymbolTexture, name, [&](const void* handle) {
      if (resource == nullptr) return unbind_texture(handle);
      TRY(require(sampling, "the texture descriptor"));
      return bind_texture(handle, resource, to_sampling(*sampling));
    });
  });
}

cudaError_t cudartLiteSceneBindSurface(cudartLiteScene_t scene, const char* name, cudaArray_const_t array) {
  return entry_without_context([&] {
    return bind_by_name(scene, cudartLiteSymbolSurface, name,
                        [&](const void* handle) { return bind_surface(handle, array); });
  });
}

}  // extern "C"
