#include "textures/descriptors.h"

#include <algorithm>
#include <cstring>

#include "driver/known_values.h"
#include "textures/array_shape.h"

namespace cudart_lite_impl {
namespace {

static_assert(int{cudaResourceTypeArray} == CU_RESOURCE_TYPE_ARRAY &&
              int{cudaResourceTypeMipmappedArray} == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY &&
              int{cudaResourceTypeLinear} == CU_RESOURCE_TYPE_LINEAR &&
              int{cudaResourceTypePitch2D} == CU_RESOURCE_TYPE_PITCH2D);
static_assert(int{cudaAddressModeWrap} == CU_TR_ADDRESS_MODE_WRAP &&
              int{cudaAddressModeClamp} == CU_TR_ADDRESS_MODE_CLAMP &&
              int{cudaAddressModeMirror} == CU_TR_ADDRESS_MODE_MIRROR &&
              int{cudaAddressModeBorder} == CU_TR_ADDRESS_MODE_BORDER);
static_assert(int{cudaFilterModePoint} == CU_TR_FILTER_MODE_POINT &&
              int{cudaFilterModeLinear} == CU_TR_FILTER_MODE_LINEAR);
static_assert(int{cudaResViewFormatUnsignedChar1} == CU_RES_VIEW_FORMAT_UINT_1X8 &&
              int{cudaResViewFormatFloat4} == CU_RES_VIEW_FORMAT_FLOAT_4X32 &&
              int{cudaResViewFormatUnsignedBlockCompressed7} == CU_RES_VIEW_FORMAT_UNSIGNED_BC7);

bool reads_integers(const Sampling& sampling, const Format& format) {
  return format.reads == Reads::kInteger ||
         (format.reads == Reads::kIntegerOrNormalized && sampling.readMode == cudaReadModeElementType);
}

// The fields that the two sides name alike.
template <class To, class From>
To convert_sampling(const From& from) {
  To to = {};
  static_assert(sizeof to.addressMode == sizeof from.addressMode);
  std::memcpy(to.addressMode, from.addressMode, sizeof to.addressMode);
  std::copy_n(from.borderColor, 4, to.borderColor);
  to.filterMode = decltype(to.filterMode)(from.filterMode);
  to.maxAnisotropy = from.maxAnisotropy;
  to.mipmapFilterMode = decltype(to.mipmapFilterMode)(from.mipmapFilterMode);
  to.mipmapLevelBias = from.mipmapLevelBias;
  to.minMipmapLevelClamp = from.minMipmapLevelClamp;
  to.maxMipmapLevelClamp = from.maxMipmapLevelClamp;
  return to;
}

template <class To, class From>
To convert_view(const From& from) {
  To to = {};
  to.format = decltype(to.format)(from.format);
  to.width = from.width;
  to.height = from.height;
  to.depth = from.depth;
  to.firstMipmapLevel = from.firstMipmapLevel;
  to.lastMipmapLevel = from.lastMipmapLevel;
  to.firstLayer = from.firstLayer;
  to.lastLayer = from.lastLayer;
  return to;
}

}  // namespace

Sampling to_sampling(const cudaTextureDesc& from) {
  Sampling to = {};
  std::memcpy(&to, &from, sizeof from);
  return to;
}

cudaTextureDesc from_sampling(const Sampling& from) {
  cudaTextureDesc to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

cudaError_t to_driver_resource(const cudaResourceDesc* from, Resource& to) {
  TRY(require(from, "the resource descriptor"));
  to.descriptor = {};
  to.descriptor.resType = CUresourcetype(from->resType);
  auto& res = to.descriptor.res;
  switch (from->resType) {
    case cudaResourceTypeArray:
      res.array.hArray = to_driver_array(from->res.array.array);
      return find_resource_format(to);
    case cudaResourceTypeMipmappedArray:
      res.mipmap.hMipmappedArray = to_driver_mipmap(from->res.mipmap.mipmap);
      return find_resource_format(to);
    case cudaResourceTypeLinear: {
      const auto& line = from->res.linear;
      TRY(find_format(&line.desc, to.format));
      res.linear = {to_device_pointer(line.devPtr), to.format.driver, to.format.channels, line.sizeInBytes};
      return cudaSuccess;
    }
    case cudaResourceTypePitch2D: {
      const auto& plane = from->res.pitch2D;
      TRY(find_format(&plane.desc, to.format));
      res.pitch2D = {to_device_pointer(plane.devPtr),
                     to.format.driver,
                     to.format.channels,
                     plane.width,
                     plane.height,
                     plane.pitchInBytes};
      return cudaSuccess;
    }
  }
  return fail(cudaErrorInvalidValue, "%d is not a cudaResourceType", from->resType);
}

cudaError_t find_resource_format(Resource& resource) {
  const auto& res = resource.descriptor.res;
  const CUresourcetype type = resource.descriptor.resType;
  if (type == CU_RESOURCE_TYPE_LINEAR) return find_format(res.linear.format, res.linear.numChannels, resource.format);
  if (type == CU_RESOURCE_TYPE_PITCH2D)
    return find_format(res.pitch2D.format, res.pitch2D.numChannels, resource.format);
  ArrayShape shape;
  TRY(type == CU_RESOURCE_TYPE_ARRAY ? find_array_shape(res.array.hArray, shape)
                                     : find_array_shape(res.mipmap.hMipmappedArray, shape));
  resource.format = shape.format;
  return cudaSuccess;
}

cudaResourceDesc to_runtime_resource(const Resource& from) {
  const auto& res = from.descriptor.res;
  cudaResourceDesc to = {};
  to.resType = cudaResourceType(from.descriptor.resType);
  switch (to.resType) {
    case cudaResourceTypeArray:
      to.res.array.array = to_runtime_array(res.array.hArray);
      break;
    case cudaResourceTypeMipmappedArray:
      to.res.mipmap.mipmap = to_runtime_mipmap(res.mipmap.hMipmappedArray);
      break;
    case cudaResourceTypeLinear:
      to.res.linear = {to_pointer(res.linear.devPtr), from.format.descriptor(), res.linear.sizeInBytes};
      break;
    case cudaResourceTypePitch2D:
      to.res.pitch2D = {to_pointer(res.pitch2D.devPtr), from.format.descriptor(), res.pitch2D.width, res.pitch2D.height,
                        res.pitch2D.pitchInBytes};
      break;
  }
  return to;
}

cudaError_t check_sampling(const Sampling& sampling, const Format& format) {
  if (reads_integers(sampling, format) && sampling.filterMode == cudaFilterModeLinear) {
    return fail(cudaErrorInvalidFilterSetting, "a texture that is read as integers cannot be filtered");
  }
  if (sampling.readMode == cudaReadModeNormalizedFloat &&
      (format.reads == Reads::kInteger || format.reads == Reads::kFloat)) {
    return fail(cudaErrorInvalidNormSetting, "floats and 32-bit integers cannot be read as normalized floats");
  }
  if (sampling.readMode != cudaReadModeNormalizedFloat && format.reads == Reads::kNormalized) {
    return fail(cudaErrorInvalidNormSetting, "a normalized format must be read with cudaReadModeNormalizedFloat");
  }
  return cudaSuccess;
}

cudaError_t check_sampling_modes(const CUDA_TEXTURE_DESC& sampling) {
  TRY(check_enum(sampling.filterMode, CU_TR_FILTER_MODE_LINEAR, "filterMode"));
  TRY(check_enum(sampling.mipmapFilterMode, CU_TR_FILTER_MODE_LINEAR, "mipmapFilterMode"));
  return check_enums(sampling.addressMode, 3, CU_TR_ADDRESS_MODE_BORDER, "an addressMode");
}

CUDA_TEXTURE_DESC to_driver_sampling(const Sampling& from, const Format& format) {
  auto to = convert_sampling<CUDA_TEXTURE_DESC>(from);
  if (reads_integers(from, format)) to.flags |= CU_TRSF_READ_AS_INTEGER;
  if (from.normalizedCoords != 0) to.flags |= CU_TRSF_NORMALIZED_COORDINATES;
  if (from.sRGB != 0) to.flags |= CU_TRSF_SRGB;
  if (from.disableTrilinearOptimization != 0) to.flags |= CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION;
  if (from.seamlessCubemap != 0) to.flags |= CU_TRSF_SEAMLESS_CUBEMAP;
  return to;
}

Sampling to_runtime_sampling(const CUDA_TEXTURE_DESC& from, const Format& format) {
  const auto has = [&](unsigned flag) { return (from.flags & flag) != 0 ? 1 : 0; };
  const bool normalized = format.reads == Reads::kNormalized ||
                          (format.reads == Reads::kIntegerOrNormalized && has(CU_TRSF_READ_AS_INTEGER) == 0);
  auto to = convert_sampling<Sampling>(from);
  to.readMode = normalized ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
  to.normalizedCoords = has(CU_TRSF_NORMALIZED_COORDINATES);
  to.sRGB = has(CU_TRSF_SRGB);
  to.disableTrilinearOptimization = has(CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION);
  to.seamlessCubemap = has(CU_TRSF_SEAMLESS_CUBEMAP);
  return to;
}

CUDA_RESOURCE_VIEW_DESC to_driver_view(const cudaResourceViewDesc& from) {
  return convert_view<CUDA_RESOURCE_VIEW_DESC>(from);
}

cudaResourceViewDesc to_runtime_view(const CUDA_RESOURCE_VIEW_DESC& from) {
  return convert_view<cudaResourceViewDesc>(from);
}

}  // namespace cudart_lite_impl
