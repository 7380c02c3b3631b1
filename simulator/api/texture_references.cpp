// Texture and surface references.
#include <algorithm>

#include "simulator/core/entry.h"
#include "simulator/core/texture.h"

namespace cudart_lite_impl::sim {
namespace {

Reference& get_reference(const void* handle, bool is_surface = false) {
  auto& reference = get<Reference>(handle);
  require(reference.is_surface == is_surface, CUDA_ERROR_INVALID_HANDLE);
  return reference;
}

template <bool kIsSurface, class Handle>
void module_get_reference(Handle* handle, CUmodule module, const char* name) {
  current_context();
  Handle& result = required(handle);
  result = find_reference(get<Module>(module), name, kIsSurface).template as<Handle>();
}

BoundTexture bind_one_array(CUarray array) {
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY, {}, 0};
  resource.res.array.hArray = array;
  return bind_resource(resource);
}

void surf_ref_set_array(CUsurfref handle, CUarray array, unsigned flags) {
  Reference& reference = get_reference(handle, true);
  require(get<Array>(array).has(CUDA_ARRAY3D_SURFACE_LDST) && flags == 0);
  reference.bound = bind_one_array(array);
}

void tex_ref_set_array(CUtexref handle, CUarray array, unsigned flags) {
  Reference& reference = get_reference(handle);
  require(flags == CU_TRSA_OVERRIDE_FORMAT);
  reference.bound = bind_one_array(array);
}

void tex_ref_set_mipmap(CUtexref handle, CUmipmappedArray mipmap, unsigned flags) {
  Reference& reference = get_reference(handle);
  require(flags == CU_TRSA_OVERRIDE_FORMAT);
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_MIPMAPPED_ARRAY, {}, 0};
  resource.res.mipmap.hMipmappedArray = mipmap;
  reference.bound = bind_resource(resource);
}

// A null address unbinds it.
void tex_ref_set_address(size_t* offset, CUtexref handle, CUdeviceptr address, size_t bytes) {
  Reference& reference = get_reference(handle);
  const size_t misalignment = address % device_attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_LINEAR, {}, 0};
  resource.res.linear = {address - misalignment, reference.format, reference.channels, bytes + misalignment};
  reference.bound = address != 0 ? bind_resource(resource) : BoundTexture{};
  set_optional(offset, misalignment);
}

void tex_ref_set_address_2d(CUtexref handle, const CUDA_ARRAY_DESCRIPTOR* descriptor, CUdeviceptr address,
                            size_t pitch) {
  Reference& reference = get_reference(handle);
  const auto& [width, height, format, channels] = required(descriptor);
  require(width <= pitch / array_format(format, channels).bytes);
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_PITCH2D, {}, 0};
  resource.res.pitch2D = {address, format, channels, width, height, height > 1 ? pitch : 0};
  reference.bound = bind_resource(resource);
}

void tex_ref_set_format(CUtexref handle, CUarray_format format, int channels) {
  Reference& reference = get_reference(handle);
  const ArrayFormat checked = array_format(format, channels);
  reference.format = format;
  reference.channels = channels;
  ptx::Texture& texture = reference.bound.texture;
  if (texture.shape != ptx::TextureShape::kBuffer || !checked.texels) return;
  uint32_t& width = texture.levels[0].size[0];
  width = static_cast<uint32_t>(width * texture.format.bytes() / checked.bytes);
  texture.format = *checked.texels;
}

void tex_ref_set_address_mode(CUtexref handle, int axis, CUaddress_mode mode) {
  Reference& reference = get_reference(handle);
  require(axis >= 0 && axis < 3 && static_cast<unsigned>(mode) <= CU_TR_ADDRESS_MODE_BORDER);
  reference.sampling.addressMode[axis] = mode;
}

template <CUfilter_mode CUDA_TEXTURE_DESC::*kSetting>
void tex_ref_set_filter(CUtexref handle, CUfilter_mode mode) {
  Reference& reference = get_reference(handle);
  require(static_cast<unsigned>(mode) <= CU_TR_FILTER_MODE_LINEAR);
  reference.sampling.*kSetting = mode;
}

template <auto kSetting, class Value>
void tex_ref_set(CUtexref handle, Value value) {
  get_reference(handle).sampling.*kSetting = value;
}

void tex_ref_set_level_clamp(CUtexref handle, float least, float greatest) {
  CUDA_TEXTURE_DESC& sampling = get_reference(handle).sampling;
  sampling.minMipmapLevelClamp = least;
  sampling.maxMipmapLevelClamp = greatest;
}

void tex_ref_set_border(CUtexref handle, float* colour) {
  std::copy_n(&required(colour), 4, get_reference(handle).sampling.borderColor);
}

}  // namespace

EXPORT(cuModuleGetTexRef, 2000, "", module_get_reference<false>);
EXPORT(cuModuleGetSurfRef, 3000, "", module_get_reference<true>);
EXPORT(cuSurfRefSetArray, 3000, "", surf_ref_set_array);
EXPORT(cuTexRefSetArray, 2000, "", tex_ref_set_array);
EXPORT(cuTexRefSetMipmappedArray, 5000, "", tex_ref_set_mipmap);
EXPORT(cuTexRefSetAddress, 3020, "_v2", tex_ref_set_address);
EXPORT(cuTexRefSetAddress2D, 4010, "_v3", tex_ref_set_address_2d);
EXPORT(cuTexRefSetFormat, 2000, "", tex_ref_set_format);
EXPORT(cuTexRefSetAddressMode, 2000, "", tex_ref_set_address_mode);
EXPORT(cuTexRefSetFilterMode, 2000, "", tex_ref_set_filter<&CUDA_TEXTURE_DESC::filterMode>);
EXPORT(cuTexRefSetMipmapFilterMode, 5000, "", tex_ref_set_filter<&CUDA_TEXTURE_DESC::mipmapFilterMode>);
EXPORT(cuTexRefSetMipmapLevelBias, 5000, "", tex_ref_set<&CUDA_TEXTURE_DESC::mipmapLevelBias>);
EXPORT(cuTexRefSetMipmapLevelClamp, 5000, "", tex_ref_set_level_clamp);
EXPORT(cuTexRefSetMaxAnisotropy, 5000, "", tex_ref_set<&CUDA_TEXTURE_DESC::maxAnisotropy>);
EXPORT(cuTexRefSetBorderColor, 8000, "", tex_ref_set_border);
EXPORT(cuTexRefSetFlags, 2000, "", tex_ref_set<&CUDA_TEXTURE_DESC::flags>);

}  // namespace cudart_lite_impl::sim
