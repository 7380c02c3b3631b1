// Counts device memory to the scene in which it was allocated. Outside scenes these add next to nothing.
#pragma once

#include <cstddef>

#include "cudart_lite/cudart_lite.h"
#include "driver/context.h"

namespace cudart_lite_impl {

// cudaMalloc: from the current scene's allocator or the driver, within the scene's budget. `bytes` is not 0.
cudaError_t allocate_device_memory(void** pointer, size_t bytes);

bool allocations_are_counted();
// Counts a new pointer or array to the current scene. Fails if that would pass its budget: then free it again.
cudaError_t count_allocation(const void* handle, size_t bytes, cudartLiteAllocationKind kind) noexcept;

// The same, and calls `undo` on failure.
template <class Undo>
cudaError_t count_allocation(const void* handle, size_t bytes, cudartLiteAllocationKind kind, Undo&& undo) {
  const cudaError_t error = count_allocation(handle, bytes, kind);
  if (error != cudaSuccess) (void)undo();
  return error;
}

// Comes before any free. It gives a thread with no context none, but revives one that was reset. Programs free null in
// order to create their context, so that does.
cudaError_t prepare_to_free(const void* handle);

// Frees a pointer or array, whichever scene it is counted to. Calls `free_in_driver` unless an allocator made it.
// Of a pool and a piece with one address, it frees the piece first.
cudaError_t free_allocation(const void* handle, cudaError_t (*free_in_driver)(void* closure), void* closure);

template <class Free>
cudaError_t free_allocation(const void* handle, Free free_in_driver) {
  return free_allocation(
      handle, [](void* closure) { return (*static_cast<Free*>(closure))(); }, &free_in_driver);
}

uint64_t latest_allocation();
void note_freed_in_driver(const void* handle, uint64_t latest_before_it);

// For a free that does not go through free_allocation(). It stops counting the memory, and the pieces that lay in it.
template <class Free>
cudaError_t free_past_allocators(const void* handle, Free free_in_driver) {
  const uint64_t latest = latest_allocation();
  TRY(free_in_driver());
  note_freed_in_driver(handle, latest);
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
