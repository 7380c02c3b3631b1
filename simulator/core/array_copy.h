// Where copies meet arrays.
#pragma once

#include "simulator/core/copy.h"

namespace cudart_lite_impl::sim {

// The side of `copy` that starts at this position in the array, whose bounds it checks.
CopySide array_side(CUarray array, size_t x_bytes, size_t y, size_t z, const CUDA_MEMCPY3D& copy);

}  // namespace cudart_lite_impl::sim
