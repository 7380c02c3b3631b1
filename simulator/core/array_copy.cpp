#include "simulator/core/array_copy.h"

namespace cudart_lite::sim {

// No function creates an array, so no handle names one.
CopySide array_side(CUarray /*array*/, size_t /*x_bytes*/, size_t /*y*/, size_t /*z*/, const CUDA_MEMCPY3D& /*copy*/) {
  fail(CUDA_ERROR_INVALID_HANDLE);
}

}  // namespace cudart_lite::sim
