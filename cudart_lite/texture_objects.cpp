// Texture and surface objects.
#include <type_traits>

#include "cudart_lite/object_entry.h"
#include "driver/known_values.h"
#include "textures/descriptors.h"

using namespace cudart_lite_impl;

namespace {

static_assert(std::is_same_v<cudaTextureObject_t, CUtexObject>);
static_assert(std::is_same_v<cudaSurfaceObject_t, CUsurfObject>);

cudaError_t create_texture(cudaTextureObject_t* texture, const cudaResourceDesc* described, const Sampling& sampling,
                           const cudaResourceViewDesc* view) {
  TRY(require(texture, "the texture object's address"));
  Resource resource;
  TRY(to_driver_resource(described, resource));
  TRY(check_sampling(sampling, resource.format));
  if (view != nullptr) TRY(check_enum(view->format, cudaResViewFormatUnsignedBlockCompressed7, "the view's format"));
  const CUDA_TEXTURE_DESC driver_sampling = to_driver_sampling(sampling, resource.format);
  const CUDA_RESOURCE_VIEW_DESC driver_view = view != nullptr ? to_driver_view(*view) : CUDA_RESOURCE_VIEW_DESC{};
  const cudaError_t error =
      cu::TexObjectCreate(texture, &resource.descriptor, &driver_sampling, view != nullptr ? &driver_view : nullptr);
  // The driver ignores the modes that this kind of texture has no use for, so it judges first.
  if (error == cudaErrorInvalidValue) TRY(check_sampling_modes(driver_sampling));
  return error;
}

// The driver accepts a handle that its context does not know, so having no context is no failure either.
template <class Destroy>
cudaError_t destroy_object(unsigned long long object, Destroy destroy) {
  BorrowedContext context;
  TRY(context.take());
  return context.found() ? destroy(object) : cudaSuccess;
}

template <class Query>
cudaError_t find_object_resource(unsigned long long object, Query query, Resource& resource) {
  resource = {};
  TRY(query(&resource.descriptor, object));
  return find_resource_format(resource);
}

template <class Query>
cudaError_t get_object_resource(cudaResourceDesc* described, unsigned long long object, Query query) {
  TRY(require(described, "the descriptor's address"));
  Resource resource;
  TRY(find_object_resource(object, query, resource));
  *described = to_runtime_resource(resource);
  return cudaSuccess;
}

cudaError_t get_sampling(Sampling& sampling, cudaTextureObject_t texture) {
  Resource resource;
  CUDA_TEXTURE_DESC driver_sampling = {};
  TRY(find_object_resource(texture, cu::TexObjectGetResourceDesc, resource));
  TRY(cu::TexObjectGetTextureDesc(&driver_sampling, texture));
  sampling = to_runtime_sampling(driver_sampling, resource.format);
  return cudaSuccess;
}

}  // namespace

extern "C" {

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* pTexObject, const cudaResourceDesc* pResDesc,
                                    const cudaTextureDesc* pTexDesc, const cudaResourceViewDesc* pResViewDesc) {
  return entry([&] {
    TRY(require(pTexDesc, "the texture descriptor"));
    return create_texture(pTexObject, pResDesc, to_sampling(*pTexDesc), pResViewDesc);
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texObject) {
  return entry_to_free([&] { return destroy_object(texObject, cu::TexObjectDestroy); });
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* pResDesc, cudaTextureObject_t texObject) {
  return entry_borrowing([&] { return get_object_resource(pResDesc, texObject, cu::TexObjectGetResourceDesc); });
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* pTexDesc, cudaTextureObject_t texObject) {
  return entry_borrowing([&] {
    TRY(require(pTexDesc, "the descriptor's address"));
    Sampling sampling;
    TRY(get_sampling(sampling, texObject));
    *pTexDesc = from_sampling(sampling);
    return cudaSuccess;
  });
}

cudaError_t cudaGetTextureObjectResourceViewDesc(cudaResourceViewDesc* pResViewDesc, cudaTextureObject_t texObject) {
  return entry_borrowing([&] {
    TRY(require(pResViewDesc, "the descriptor's address"));
    CUDA_RESOURCE_VIEW_DESC view = {};
    TRY(cu::TexObjectGetResourceViewDesc(&view, texObject));
    *pResViewDesc = to_runtime_view(view);
    return cudaSuccess;
  });
}

#if CUDART_VERSION < 12000
cudaError_t cudaCreateTextureObject_v2(cudaTextureObject_t* pTexObject, const cudaResourceDesc* pResDesc,
                                       const cudaTextureDesc_v2* pTexDesc, const cudaResourceViewDesc* pResViewDesc) {
  return entry([&] {
    TRY(require(pTexDesc, "the texture descriptor"));
    return create_texture(pTexObject, pResDesc, *pTexDesc, pResViewDesc);
  });
}

cudaError_t cudaGetTextureObjectTextureDesc_v2(cudaTextureDesc_v2* pTexDesc, cudaTextureObject_t texObject) {
  return entry([&] {
    TRY(require(pTexDesc, "the descriptor's address"));
    return get_sampling(*pTexDesc, texObject);
  });
}
#endif

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* pSurfObject, const cudaResourceDesc* pResDesc) {
  return entry([&] {
    TRY(require(pSurfObject, "the surface object's address"));
    Resource resource;
    TRY(to_driver_resource(pResDesc, resource));
    return cu::SurfObjectCreate(pSurfObject, &resource.descriptor);
  });
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surfObject) {
  return entry_to_free([&] { return destroy_object(surfObject, cu::SurfObjectDestroy); });
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* pResDesc, cudaSurfaceObject_t surfObject) {
  return entry_borrowing([&] { return get_object_resource(pResDesc, surfObject, cu::SurfObjectGetResourceDesc); });
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t* maxWidthInElements, const cudaChannelFormatDesc* fmtDesc,
                                                 int device) {
  return entry_without_context([&] {
    CUdevice driver_device = 0;
    Format format;
    TRY(to_driver_device(device, driver_device));
    TRY(find_format(fmtDesc, format));
    return cu::DeviceGetTexture1DLinearMaxWidth(maxWidthInElements, format.driver, format.channels, driver_device);
  });
}

}  // extern "C"
