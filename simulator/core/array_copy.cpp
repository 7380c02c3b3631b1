#include "simulator/core/array_copy.h"

#include "simulator/core/array.h"

namespace cudart_lite_impl::sim {

CopySide array_side(CUarray array, size_t x_bytes, size_t y, size_t z, const CUDA_MEMCPY3D& copy) {
  const auto fits = [](size_t start, size_t length, size_t size) { return start <= size && length <= size - start; };
  const Array& stored = get<Array>(array);
  if (!stored.storage) refuse(CUDA_ERROR_NOT_SUPPORTED, "A video frame is copied plane by plane in the simulator.");
  require(fits(x_bytes, copy.WidthInBytes, stored.row_bytes()) && fits(y, copy.Height, stored.rows()) &&
          fits(z, copy.Depth, stored.slices()));
  const size_t pitch = stored.row_bytes(), slice_pitch = pitch * stored.rows();
  return {sim::to_address(stored.storage.get()) + z * slice_pitch + y * pitch + x_bytes, pitch, slice_pitch,
          Place::kDevice, stored.storage};
}

}  // namespace cudart_lite_impl::sim
