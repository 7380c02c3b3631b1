// Channel formats, as the runtime and the driver name them.
#pragma once

#include <cstdint>

#include "driver/driver.h"

namespace cudart_lite_impl {

// What a kernel can read from a texture of some format.
enum class Reads : uint8_t {
  kIntegerOrNormalized,
  kInteger,
  kFloat,
  kNormalized,
  kPlanes,  // nothing: its planes are read instead
};

struct Format {
  CUarray_format driver;
  uint8_t kind;  // a cudaChannelFormatKind
  uint8_t channels;
  uint8_t bits;        // of the first channel
  uint8_t bytes;       // of an element, or of a compressed block
  uint8_t block_side;  // texels along a block's edge: 1 unless it is compressed
  Reads reads;

  cudaChannelFormatDesc descriptor() const;
  size_t blocks(size_t texels) const { return texels / block_side + (texels % block_side != 0 ? 1 : 0); }
};

// These fail with cudaErrorInvalidChannelDescriptor, or cudaErrorInvalidValue for a null descriptor.
cudaError_t find_format(const cudaChannelFormatDesc* descriptor, Format& format);
cudaError_t find_format(CUarray_format driver, unsigned channels, Format& format);

}  // namespace cudart_lite_impl
