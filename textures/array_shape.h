// Arrays and mipmapped arrays. The runtime's handles are the driver's.
#pragma once

#include "textures/format.h"

namespace cudart_lite_impl {

inline CUarray to_driver_array(cudaArray_const_t array) {
  return reinterpret_cast<CUarray>(const_cast<cudaArray_t>(array));
}
inline CUmipmappedArray to_driver_mipmap(cudaMipmappedArray_const_t mipmap) {
  return reinterpret_cast<CUmipmappedArray>(const_cast<cudaMipmappedArray_t>(mipmap));
}
inline cudaArray_t to_runtime_array(CUarray array) { return reinterpret_cast<cudaArray_t>(array); }
inline cudaMipmappedArray_t to_runtime_mipmap(CUmipmappedArray mipmap) {
  return reinterpret_cast<cudaMipmappedArray_t>(mipmap);
}

struct ArrayShape {
  CUDA_ARRAY3D_DESCRIPTOR descriptor;
  Format format;

  size_t row_bytes() const { return format.blocks(descriptor.Width) * format.bytes; }
  // The texels' own size over the first mipmap levels, without the driver's padding. 0 if memory is mapped in later.
  size_t bytes(unsigned levels) const;
};

// The shape that an allocation asks for.
cudaError_t make_array_shape(const cudaChannelFormatDesc* format, cudaExtent extent, unsigned flags, ArrayShape& shape);
// The shape of an array, or of a mipmapped array's first level.
cudaError_t find_array_shape(CUarray array, ArrayShape& shape);
cudaError_t find_array_shape(CUmipmappedArray mipmap, ArrayShape& shape);

cudaError_t check_array_flags(unsigned flags, cudaExtent extent);

}  // namespace cudart_lite_impl
