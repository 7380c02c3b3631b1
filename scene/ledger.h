// Counts device memory to the scene in which it was allocated. Outside scenes these add next to nothing.
#pragma once

#include <cstddef>

#include "driver/context.h"

namespace cudart_lite_impl {

// cudaMalloc: from the current scene's allocator or the driver, within the scene's budget. `bytes` is not 0.
cudaError_t allocate_device_memory(void** pointer, size_t bytes);

// Counts a new pointer or array to the current scene. Fails if that would pass its budget: then free it again.
cudaError_t count_allocation(const void* handle, size_t bytes) noexcept;

// The same, and calls `undo` on failure.
template <class Undo>
cudaError_t count_allocation(const void* handle, size_t bytes, Undo&& undo) {
  const cudaError_t error = count_allocation(handle, bytes);
  if (error != cudaSuccess) (void)undo();
  return error;
}

// Comes before any free. It gives a thread with no context none, but revives one that was reset. Programs free null in
// order to create their context, so that does.
cudaError_t prepare_to_free(const void* handle);

// Frees a pointer or array, whichever scene it is counted to. Calls `free_in_driver` unless an allocator made it.
cudaError_t free_allocation(const void* handle, cudaError_t (*free_in_driver)(void* closure), void* closure);

template <class Free>
cudaError_t free_allocation(const void* handle, Free free_in_driver) {
  return free_allocation(
      handle, [](void* closure) { return (*static_cast<Free*>(closure))(); }, &free_in_driver);
}

}  // namespace cudart_lite_impl
