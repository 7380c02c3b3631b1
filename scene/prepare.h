// Loads ahead of time. The instance's context must be current.
#pragma once

#include <span>

#include "scene/scene.h"

namespace cudart_lite_impl {

// Goes on past an image that fails, and returns the first error.
cudaError_t prepare_all(Instance& instance);
cudaError_t prepare_kernels(Instance& instance, std::span<const void* const> kernels);

cudaError_t hand_out_module(Instance& instance, ImageId id, CUmodule& module);

}  // namespace cudart_lite_impl
