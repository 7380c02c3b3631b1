// What happens at the first call after images have registered. Registration itself calls no driver.
#pragma once

#include "scene/scene.h"

namespace cudart_lite_impl {

cudaError_t accept_new_images();

// Fails with cudaErrorInsufficientDriver if the driver is too old for the program's images, and loads them if
// CUDA_MODULE_LOADING asks for that.
ALWAYS_INLINE cudaError_t notice_new_images() {
  return has_new_images.load(std::memory_order_acquire) ? accept_new_images() : cudaSuccess;
}

// The same, and then ensure_driver() or ensure_context(). Entry points begin with one of these.
cudaError_t ensure_started();
cudaError_t ensure_started_in_context();

// Only the check, and without initialising the driver.
cudaError_t ensure_suitable_driver();

// Only the loading, for a scene that is new or has been reset.
void load_if_eager(Scene& scene);

}  // namespace cudart_lite_impl
