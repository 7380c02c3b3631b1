#include "textures/array_shape.h"

#include <algorithm>

#include "driver/known_values.h"

namespace cudart_lite_impl {

static_assert(cudaArrayLayered == CUDA_ARRAY3D_LAYERED && cudaArraySurfaceLoadStore == CUDA_ARRAY3D_SURFACE_LDST &&
              cudaArrayCubemap == CUDA_ARRAY3D_CUBEMAP && cudaArrayTextureGather == CUDA_ARRAY3D_TEXTURE_GATHER &&
              cudaArrayColorAttachment == CUDA_ARRAY3D_COLOR_ATTACHMENT && cudaArraySparse == CUDA_ARRAY3D_SPARSE &&
              cudaArrayDeferredMapping == CUDA_ARRAY3D_DEFERRED_MAPPING);

size_t ArrayShape::bytes(unsigned levels) const {
  if ((descriptor.Flags & (cudaArraySparse | cudaArrayDeferredMapping)) != 0) return 0;
  const bool depth_shrinks = (descriptor.Flags & (cudaArrayLayered | cudaArrayCubemap)) == 0;
  size_t total = 0;
  for (unsigned level = 0; level < std::max(levels, 1U); ++level) {
    const size_t width = std::max<size_t>(descriptor.Width >> level, 1);
    const size_t height = std::max<size_t>(descriptor.Height >> level, 1);
    const size_t depth = std::max<size_t>(descriptor.Depth >> (depth_shrinks ? level : 0), 1);
    total += format.blocks(width) * format.blocks(height) * depth * format.bytes;
    if (width == 1 && height == 1 && (depth == 1 || !depth_shrinks)) break;
  }
  return total;
}

// Without depth the driver also takes the top bit, which has no public name.
cudaError_t check_array_flags(unsigned flags, cudaExtent extent) {
  return check_flags(flags, extent.depth == 0 ? 0x800001ff : 0x1ff, "the array's flags");
}

cudaError_t make_array_shape(const cudaChannelFormatDesc* format, cudaExtent extent, unsigned flags,
                             ArrayShape& shape) {
  if (extent.width == 0) return fail(cudaErrorInvalidValue, "the array's width is 0");
  TRY(find_format(format, shape.format));
  TRY(check_array_flags(flags, extent));
  shape.descriptor = {extent.width, extent.height, extent.depth, shape.format.driver, shape.format.channels, flags};
  return cudaSuccess;
}

cudaError_t find_array_shape(CUarray array, ArrayShape& shape) {
  TRY(cu::Array3DGetDescriptor(&shape.descriptor, array));
  return find_format(shape.descriptor.Format, shape.descriptor.NumChannels, shape.format);
}

cudaError_t find_array_shape(CUmipmappedArray mipmap, ArrayShape& shape) {
  CUarray first = nullptr;
  TRY(cu::MipmappedArrayGetLevel(&first, mipmap, 0));
  return find_array_shape(first, shape);
}

}  // namespace cudart_lite_impl
