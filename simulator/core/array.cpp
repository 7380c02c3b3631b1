#include "simulator/core/array.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "simulator/core/stream.h"

namespace cudart_lite_impl::sim {
namespace {

// Newer than some of the toolkits that this builds with.
constexpr unsigned kVideoFlag = 0x100;
constexpr int kPackedTenBitFormat = 0x50;

ArrayFormat uncompressed(ptx::ChannelKind kind, unsigned bits, unsigned channels, bool plain) {
  require(channels == 1 || channels == 2 || channels == 4);
  const ptx::TexelFormat texels{kind, static_cast<uint8_t>(bits), static_cast<uint8_t>(channels)};
  return {texels.bytes(), 1, texels, plain};
}

ArrayFormat compressed(CUarray_format format, unsigned channels) {
  struct Block {
    unsigned bytes, channels;
    bool srgb;
  };
  constexpr Block kBlocks[] = {{8, 4, false},  {8, 4, true},   {16, 4, false}, {16, 4, true},  {16, 4, false},
                               {16, 4, true},  {8, 1, false},  {8, 1, false},  {16, 2, false}, {16, 2, false},
                               {16, 3, false}, {16, 3, false}, {16, 4, false}, {16, 4, true}};
  const Block& block = kBlocks[format - CU_AD_FORMAT_BC1_UNORM];
  require(channels == block.channels);
  return {block.bytes, 4, std::nullopt, false, block.srgb};
}

bool fits(size_t size, CUdevice_attribute limit) { return size <= static_cast<size_t>(device_attribute(limit)); }

bool has_valid_extent(const CUDA_ARRAY3D_DESCRIPTOR& array) {
  const size_t width = array.Width, height = array.Height, depth = array.Depth;
  const bool layered = (array.Flags & CUDA_ARRAY3D_LAYERED) != 0;
  if ((array.Flags & CUDA_ARRAY3D_CUBEMAP) != 0) {
    return width == height && (layered ? depth != 0 && depth % 6 == 0 : depth == 6) &&
           fits(width, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_WIDTH) &&
           fits(depth, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS);
  }
  if (layered) {
    return depth != 0 && fits(width, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH) &&
           fits(height, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT) &&
           fits(depth, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS);
  }
  if (depth == 0) {
    return fits(width, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH) &&
           fits(height, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT);
  }
  return height != 0 && (fits(std::max({width, height, depth}), CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH) ||
                         (fits(std::max(width, height), CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE) &&
                          fits(depth, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE)));
}

void check_array(const CUDA_ARRAY3D_DESCRIPTOR& array) {
  constexpr unsigned kUnnamedFlag = 0x80000000;
  const auto has = [&](unsigned flags) { return (array.Flags & flags) != 0; };
  if (has(CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) {
    refuse(CUDA_ERROR_NOT_SUPPORTED, "Sparse and deferred-mapping arrays are not simulated.");
  }
  require(!has(~(CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_SURFACE_LDST | CUDA_ARRAY3D_CUBEMAP | CUDA_ARRAY3D_TEXTURE_GATHER |
                 kVideoFlag | kUnnamedFlag)));
  require(array.Width != 0 && has_valid_extent(array));
  const bool is_plane = array.Height != 0 && array.Depth == 0;
  require(is_plane || !has(CUDA_ARRAY3D_TEXTURE_GATHER | kUnnamedFlag));
  if (array.Format == CU_AD_FORMAT_NV12) require(is_plane && has(kVideoFlag) && (array.Width | array.Height) % 2 == 0);
  if (array_format(array.Format, array.NumChannels).block_side == 1) return;
  require(array.Height != 0);
  require(!has(CUDA_ARRAY3D_SURFACE_LDST), CUDA_ERROR_NOT_SUPPORTED);
}

// Runs `fill`, and destroys the new object if that fails.
template <class T, class Fill>
T& create_whole(Context& context, Fill fill) {
  T& object = create<T>(&context);
  try {
    fill(object);
  } catch (...) {
    destroy(object);
    throw;
  }
  return object;
}

Array& create_stored_array(Context& context, const CUDA_ARRAY3D_DESCRIPTOR& descriptor, bool is_part) {
  return create_whole<Array>(context, [&](Array& array) {
    array.descriptor = descriptor;
    array.format = array_format(descriptor.Format, descriptor.NumChannels);
    array.is_part = is_part;
    require(array.bytes() <= kDeviceMemoryBytes - context.device.used_bytes, CUDA_ERROR_OUT_OF_MEMORY);
    array.storage = std::make_unique_for_overwrite<std::byte[]>(array.bytes());
    context.device.used_bytes += array.bytes();
    std::memset(array.storage.get(), 0xCD, array.bytes());
  });
}

// NV12 has a plane of luminance, and one of colour pairs at half the resolution.
Array& create_video_frame(Context& context, const CUDA_ARRAY3D_DESCRIPTOR& descriptor) {
  return create_whole<Array>(context, [&](Array& frame) {
    frame.descriptor = descriptor;
    frame.format = array_format(descriptor.Format, descriptor.NumChannels);
    frame.planes.reserve(2);
    for (const unsigned channels : {1, 2}) {
      const CUDA_ARRAY3D_DESCRIPTOR plane = {descriptor.Width / channels,
                                             descriptor.Height / channels,
                                             0,
                                             CU_AD_FORMAT_UNSIGNED_INT8,
                                             channels,
                                             descriptor.Flags};
      frame.planes.push_back(share(create_stored_array(context, plane, true)));
    }
  });
}

}  // namespace

ArrayFormat array_format(CUarray_format format, unsigned channels) {
  using enum ptx::ChannelKind;
  const auto within = [&](int first, int last) { return format >= first && format <= last; };
  if (within(CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT32)) {
    return uncompressed(kUnsigned, 8 << (format - CU_AD_FORMAT_UNSIGNED_INT8), channels, true);
  }
  if (within(CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SIGNED_INT32)) {
    return uncompressed(kSigned, 8 << (format - CU_AD_FORMAT_SIGNED_INT8), channels, true);
  }
  if (format == CU_AD_FORMAT_HALF || format == CU_AD_FORMAT_FLOAT) {
    return uncompressed(kFloat, format == CU_AD_FORMAT_HALF ? 16 : 32, channels, true);
  }
  if (within(CU_AD_FORMAT_UNORM_INT8X1, CU_AD_FORMAT_SNORM_INT16X4)) {
    // They count through 1, 2 and 4 channels, then 8 and 16 bits, then unsigned and signed.
    const int index = format - CU_AD_FORMAT_UNORM_INT8X1;
    require(channels == 1U << index % 3);
    return uncompressed(index < 6 ? kUnsigned : kSigned, index % 6 < 3 ? 8 : 16, channels, false);
  }
  if (within(CU_AD_FORMAT_BC1_UNORM, CU_AD_FORMAT_BC7_UNORM_SRGB)) return compressed(format, channels);
  require((format == CU_AD_FORMAT_NV12 && channels == 3) || (format == kPackedTenBitFormat && channels == 4));
  return {channels, 1, std::nullopt};
}

void Array::release() {
  if (storage) context->device.used_bytes -= bytes();
  storage.reset();
  for (const auto& plane : planes) destroy(*plane);
}

void Mipmap::release() {
  for (const auto& level : levels) destroy(*level);
}

Array& create_array(Context& context, const CUDA_ARRAY3D_DESCRIPTOR& descriptor) {
  check_array(descriptor);
  return descriptor.Format == CU_AD_FORMAT_NV12 ? create_video_frame(context, descriptor)
                                                : create_stored_array(context, descriptor, false);
}

Mipmap& create_mipmap(Context& context, const CUDA_ARRAY3D_DESCRIPTOR& descriptor, unsigned levels) {
  check_array(descriptor);
  require(descriptor.Format != CU_AD_FORMAT_NV12);
  const bool is_volume = (descriptor.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP)) == 0;
  const size_t longest = std::max({descriptor.Width, descriptor.Height, is_volume ? descriptor.Depth : 0});
  levels = std::clamp<unsigned>(levels, 1, std::bit_width(longest));
  return create_whole<Mipmap>(context, [&](Mipmap& mipmap) {
    const auto halve = [](size_t& size) { size = size > 1 ? size / 2 : size; };
    mipmap.levels.reserve(levels);
    for (CUDA_ARRAY3D_DESCRIPTOR level = descriptor; mipmap.levels.size() < levels;) {
      mipmap.levels.push_back(share(create_stored_array(context, level, true)));
      halve(level.Width);
      halve(level.Height);
      if (is_volume) halve(level.Depth);
    }
  });
}

void wait_and_destroy(Object& object) {
  synchronize(pin(object.context));
  destroy(object);
}

}  // namespace cudart_lite_impl::sim
