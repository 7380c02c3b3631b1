// Texture and surface objects.
#include <algorithm>

#include "simulator/core/entry.h"
#include "simulator/core/texture.h"

namespace cudart_lite_impl::sim {
namespace {

ResourceObject* find_resource_object(CUtexObject handle, bool is_surface) {
  current_context();
  auto* object = dynamic_cast<ResourceObject*>(find_object(handle));
  return object != nullptr && object->is_surface == is_surface ? object : nullptr;
}

ResourceObject& add_resource_object(const CUDA_RESOURCE_DESC& resource, BoundTexture bound) {
  auto& object = create<ResourceObject>(&current_context());
  object.resource = resource;
  object.bound = std::move(bound);
  return object;
}

void tex_object_create(CUtexObject* handle, const CUDA_RESOURCE_DESC* resource, const CUDA_TEXTURE_DESC* sampling,
                       const CUDA_RESOURCE_VIEW_DESC* view) {
  current_context();
  require(handle != nullptr);
  BoundTexture bound = bind_resource(required(resource));
  if (view != nullptr) apply_view(bound, *view);
  apply_sampling(bound, required(sampling));
  require(!bound.texture.sampler.seamless || bound.texture.shape == ptx::TextureShape::kCubes);
  require(bound.texture.sampler.srgb || bound.arrays.empty() || !bound.arrays.front()->format.srgb);
  ResourceObject& object = add_resource_object(*resource, std::move(bound));
  object.sampling = *sampling;
  if (view != nullptr) object.view = *view;
  *handle = object.handle;
}

void surf_object_create(CUsurfObject* handle, const CUDA_RESOURCE_DESC* resource) {
  current_context();
  require(handle != nullptr && required(resource).resType == CU_RESOURCE_TYPE_ARRAY);
  ResourceObject& object = add_resource_object(*resource, bind_resource(*resource));
  object.is_surface = true;
  *handle = object.handle;
}

// The driver accepts any handle.
template <bool kIsSurface>
void resource_object_destroy(CUtexObject handle) {
  if (ResourceObject* object = find_resource_object(handle, kIsSurface)) retire(*object);
}

template <bool kIsSurface>
void resource_object_get_resource(CUDA_RESOURCE_DESC* resource, CUtexObject handle) {
  required(resource) = required(find_resource_object(handle, kIsSurface)).resource;
}

// The driver does not return the border colour.
void tex_object_get_sampling(CUDA_TEXTURE_DESC* sampling, CUtexObject handle) {
  CUDA_TEXTURE_DESC stored = required(find_resource_object(handle, false)).sampling;
  std::ranges::copy(required(sampling).borderColor, stored.borderColor);
  *sampling = stored;
}

void tex_object_get_view(CUDA_RESOURCE_VIEW_DESC* view, CUtexObject handle) {
  const ResourceObject& object = required(find_resource_object(handle, false));
  if (object.view) required(view) = *object.view;
}

void get_linear_texture_width(size_t* width, CUarray_format format, unsigned channels, CUdevice device) {
  array_format(format, channels);
  required(width) = device_attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH, get_device(device).ordinal);
}

}  // namespace

EXPORT(cuTexObjectCreate, 5000, "", tex_object_create);
EXPORT(cuTexObjectDestroy, 5000, "", resource_object_destroy<false>);
EXPORT(cuTexObjectGetResourceDesc, 5000, "", resource_object_get_resource<false>);
EXPORT(cuTexObjectGetTextureDesc, 5000, "", tex_object_get_sampling);
EXPORT(cuTexObjectGetResourceViewDesc, 5000, "", tex_object_get_view);
EXPORT(cuSurfObjectCreate, 5000, "", surf_object_create);
EXPORT(cuSurfObjectDestroy, 5000, "", resource_object_destroy<true>);
EXPORT(cuSurfObjectGetResourceDesc, 5000, "", resource_object_get_resource<true>);
EXPORT(cuDeviceGetTexture1DLinearMaxWidth, 11010, "", get_linear_texture_width);

}  // namespace cudart_lite_impl::sim
