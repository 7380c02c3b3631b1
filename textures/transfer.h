// Copies to, from and between arrays that are given in bytes and rows.
#pragma once

#include "driver/copy_queue.h"

namespace cudart_lite_impl {

struct ArrayPlace {
  cudaArray_const_t array;
  size_t byte, row;
};

enum class ArrayIs { kSource, kDestination };

// A copy between an array and host or device memory.
struct ArrayTransfer {
  ArrayIs role;
  ArrayPlace place;
  const void* memory;
  cudaMemcpyKind kind;
};

cudaError_t copy_rectangle(const ArrayTransfer& transfer, size_t pitch, size_t width, size_t height, CopyQueue queue);
cudaError_t copy_rectangle(ArrayPlace to, ArrayPlace from, size_t width, size_t height, cudaMemcpyKind kind,
                           CopyQueue queue);

// A run of bytes that wraps from each of the array's rows to the next.
cudaError_t copy_run(const ArrayTransfer& transfer, size_t bytes, CopyQueue queue);
cudaError_t copy_run(ArrayPlace to, ArrayPlace from, size_t bytes, cudaMemcpyKind kind, CopyQueue queue);

}  // namespace cudart_lite_impl
