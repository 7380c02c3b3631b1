// Arrays and mipmapped arrays. Their texels are stored row by row, outside the map of addresses.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "simulator/core/context.h"
#include "simulator/ptx/texture/texture.h"

namespace cudart_lite_impl::sim {

struct ArrayFormat {
  size_t blocks(size_t length) const { return (length + block_side - 1) / block_side; }

  size_t bytes = 0;                        // of an element, or of a compressed block
  size_t block_side = 1;                   // 4 if it is compressed
  std::optional<ptx::TexelFormat> texels;  // nothing if sampling it is not simulated
  bool plain = false;                      // of integers or floats, so it may also describe linear memory
  bool srgb = false;
};

// Fails unless the format comes with this many channels.
ArrayFormat array_format(CUarray_format format, unsigned channels);

struct Array : Object {
  const char* kind() const override { return is_part ? nullptr : "arrays"; }
  void release() override;

  size_t row_bytes() const { return format.blocks(descriptor.Width) * format.bytes; }
  size_t rows() const { return descriptor.Height == 0 ? 1 : format.blocks(descriptor.Height); }
  size_t slices() const { return descriptor.Depth == 0 ? 1 : descriptor.Depth; }
  size_t bytes() const { return row_bytes() * rows() * slices(); }
  bool has(unsigned flag) const { return (descriptor.Flags & flag) != 0; }

  CUDA_ARRAY3D_DESCRIPTOR descriptor{};
  ArrayFormat format;
  std::shared_ptr<std::byte[]> storage;  // null once destroyed, and in a video frame, whose planes have it
  bool is_part = false;                  // a level or a plane, which ends with its whole
  std::vector<std::shared_ptr<Array>> planes;
};

struct Mipmap : Object {
  const char* kind() const override { return "arrays"; }
  void release() override;

  std::vector<std::shared_ptr<Array>> levels;
};

// These check the descriptor as the driver does.
Array& create_array(Context& context, const CUDA_ARRAY3D_DESCRIPTOR& descriptor);
Mipmap& create_mipmap(Context& context, const CUDA_ARRAY3D_DESCRIPTOR& descriptor, unsigned levels);

// Waits for the work of the object's context, which may be using it, and destroys it.
void wait_and_destroy(Object& object);

}  // namespace cudart_lite_impl::sim
