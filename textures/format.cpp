#include "textures/format.h"

#include <cstring>

namespace cudart_lite_impl {
namespace {

// Formats that come with 1, 2 or 4 channels. These rows are for one channel.
constexpr Format kPlainFormats[] = {
    {CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, 1, 8, 1, 1, Reads::kIntegerOrNormalized},
    {CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, 1, 16, 2, 1, Reads::kIntegerOrNormalized},
    {CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, 1, 32, 4, 1, Reads::kInteger},
    {CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, 1, 8, 1, 1, Reads::kIntegerOrNormalized},
    {CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, 1, 16, 2, 1, Reads::kIntegerOrNormalized},
    {CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, 1, 32, 4, 1, Reads::kInteger},
    {CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, 1, 16, 2, 1, Reads::kFloat},
    {CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, 1, 32, 4, 1, Reads::kFloat},
};

constexpr Format normalized_format(CUarray_format driver, cudaChannelFormatKind kind, uint8_t channels, uint8_t bits) {
  return {driver, uint8_t(kind), channels, bits, uint8_t(channels * bits / 8), 1, Reads::kNormalized};
}

constexpr Format compressed_format(CUarray_format driver, cudaChannelFormatKind kind, uint8_t channels, uint8_t bytes) {
  return {driver, uint8_t(kind), channels, 8, bytes, 4, Reads::kNormalized};
}

// Formats whose name fixes their channels.
constexpr Format kNamedFormats[] = {
    {CU_AD_FORMAT_NV12, cudaChannelFormatKindNV12, 3, 8, 3, 1, Reads::kPlanes},
    normalized_format(CU_AD_FORMAT_UNORM_INT8X1, cudaChannelFormatKindUnsignedNormalized8X1, 1, 8),
    normalized_format(CU_AD_FORMAT_UNORM_INT8X2, cudaChannelFormatKindUnsignedNormalized8X2, 2, 8),
    normalized_format(CU_AD_FORMAT_UNORM_INT8X4, cudaChannelFormatKindUnsignedNormalized8X4, 4, 8),
    normalized_format(CU_AD_FORMAT_UNORM_INT16X1, cudaChannelFormatKindUnsignedNormalized16X1, 1, 16),
    normalized_format(CU_AD_FORMAT_UNORM_INT16X2, cudaChannelFormatKindUnsignedNormalized16X2, 2, 16),
    normalized_format(CU_AD_FORMAT_UNORM_INT16X4, cudaChannelFormatKindUnsignedNormalized16X4, 4, 16),
    normalized_format(CU_AD_FORMAT_SNORM_INT8X1, cudaChannelFormatKindSignedNormalized8X1, 1, 8),
    normalized_format(CU_AD_FORMAT_SNORM_INT8X2, cudaChannelFormatKindSignedNormalized8X2, 2, 8),
    normalized_format(CU_AD_FORMAT_SNORM_INT8X4, cudaChannelFormatKindSignedNormalized8X4, 4, 8),
    normalized_format(CU_AD_FORMAT_SNORM_INT16X1, cudaChannelFormatKindSignedNormalized16X1, 1, 16),
    normalized_format(CU_AD_FORMAT_SNORM_INT16X2, cudaChannelFormatKindSignedNormalized16X2, 2, 16),
    normalized_format(CU_AD_FORMAT_SNORM_INT16X4, cudaChannelFormatKindSignedNormalized16X4, 4, 16),
    compressed_format(CU_AD_FORMAT_BC1_UNORM, cudaChannelFormatKindUnsignedBlockCompressed1, 4, 8),
    compressed_format(CU_AD_FORMAT_BC1_UNORM_SRGB, cudaChannelFormatKindUnsignedBlockCompressed1SRGB, 4, 8),
    compressed_format(CU_AD_FORMAT_BC2_UNORM, cudaChannelFormatKindUnsignedBlockCompressed2, 4, 16),
    compressed_format(CU_AD_FORMAT_BC2_UNORM_SRGB, cudaChannelFormatKindUnsignedBlockCompressed2SRGB, 4, 16),
    compressed_format(CU_AD_FORMAT_BC3_UNORM, cudaChannelFormatKindUnsignedBlockCompressed3, 4, 16),
    compressed_format(CU_AD_FORMAT_BC3_UNORM_SRGB, cudaChannelFormatKindUnsignedBlockCompressed3SRGB, 4, 16),
    compressed_format(CU_AD_FORMAT_BC4_UNORM, cudaChannelFormatKindUnsignedBlockCompressed4, 1, 8),
    compressed_format(CU_AD_FORMAT_BC4_SNORM, cudaChannelFormatKindSignedBlockCompressed4, 1, 8),
    compressed_format(CU_AD_FORMAT_BC5_UNORM, cudaChannelFormatKindUnsignedBlockCompressed5, 2, 16),
    compressed_format(CU_AD_FORMAT_BC5_SNORM, cudaChannelFormatKindSignedBlockCompressed5, 2, 16),
    {CU_AD_FORMAT_BC6H_UF16, cudaChannelFormatKindUnsignedBlockCompressed6H, 3, 16, 16, 4, Reads::kFloat},
    {CU_AD_FORMAT_BC6H_SF16, cudaChannelFormatKindSignedBlockCompressed6H, 3, 16, 16, 4, Reads::kFloat},
    compressed_format(CU_AD_FORMAT_BC7_UNORM, cudaChannelFormatKindUnsignedBlockCompressed7, 4, 16),
    compressed_format(CU_AD_FORMAT_BC7_UNORM_SRGB, cudaChannelFormatKindUnsignedBlockCompressed7SRGB, 4, 16),
#if CUDART_VERSION >= 12080
    {CU_AD_FORMAT_UNORM_INT_101010_2, cudaChannelFormatKindUnsignedNormalized1010102, 4, 10, 4, 1, Reads::kNormalized},
#endif
};

template <class Predicate>
bool search_formats(Format& format, Predicate matches) {
  for (const Format& plain : kPlainFormats) {
    for (format = plain; format.channels <= 4; format.channels *= 2, format.bytes *= 2) {
      if (matches()) return true;
    }
  }
  for (const Format& named : kNamedFormats) {
    format = named;
    if (matches()) return true;
  }
  return false;
}

}  // namespace

cudaChannelFormatDesc Format::descriptor() const {
  const int last = bits == 10 ? 2 : bits;
  return {bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 3 ? last : 0, cudaChannelFormatKind(kind)};
}

cudaError_t find_format(const cudaChannelFormatDesc* descriptor, Format& format) {
  TRY(require(descriptor, "the channel descriptor"));
  const auto matches = [&] {
    const cudaChannelFormatDesc candidate = format.descriptor();
    return std::memcmp(&candidate, descriptor, sizeof candidate) == 0;
  };
  if (search_formats(format, matches)) return cudaSuccess;
  return fail(cudaErrorInvalidChannelDescriptor, "no format of kind %d has channels of %d, %d, %d and %d bits",
              descriptor->f, descriptor->x, descriptor->y, descriptor->z, descriptor->w);
}

cudaError_t find_format(CUarray_format driver, unsigned channels, Format& format) {
  if (search_formats(format, [&] { return format.driver == driver && format.channels == channels; }))
    return cudaSuccess;
  return fail(cudaErrorInvalidChannelDescriptor, "the runtime has no name for the driver's format %#x with %u channels",
              driver, channels);
}

}  // namespace cudart_lite_impl
