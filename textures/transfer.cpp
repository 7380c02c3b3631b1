#include "textures/transfer.h"

#include "textures/array_shape.h"

namespace cudart_lite_impl {
namespace {

// What `kind` says about the side that is not the array.
cudaError_t find_memory_type(const ArrayTransfer& transfer, CUmemorytype& type) {
  const bool uploads = transfer.role == ArrayIs::kDestination;
  if (transfer.kind == (uploads ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost)) {
    type = CU_MEMORYTYPE_HOST;
  } else if (transfer.kind == cudaMemcpyDeviceToDevice) {
    type = CU_MEMORYTYPE_DEVICE;
  } else if (transfer.kind == cudaMemcpyDefault) {
    type = CU_MEMORYTYPE_UNIFIED;
  } else {
    return fail(cudaErrorInvalidMemcpyDirection, "kind %d does not copy %s an array", transfer.kind,
                uploads ? "to" : "from");
  }
  return cudaSuccess;
}

cudaError_t check_kind_between_arrays(cudaMemcpyKind kind) {
  if (kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault) return cudaSuccess;
  return fail(cudaErrorInvalidMemcpyDirection, "kind %d does not copy between arrays", kind);
}

cudaError_t require_array(cudaArray_const_t array) {
  return array != nullptr ? cudaSuccess : fail(cudaErrorInvalidResourceHandle, "the array is null");
}

CUDA_MEMCPY3D rectangle(size_t width, size_t height) {
  CUDA_MEMCPY3D copy = {};
  copy.WidthInBytes = width;
  copy.Height = height;
  copy.Depth = 1;
  return copy;
}

void set_source_array(CUDA_MEMCPY3D& copy, ArrayPlace place) {
  copy.srcMemoryType = CU_MEMORYTYPE_ARRAY;
  copy.srcArray = to_driver_array(place.array);
  copy.srcXInBytes = place.byte;
  copy.srcY = place.row;
}

void set_destination_array(CUDA_MEMCPY3D& copy, ArrayPlace place) {
  copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
  copy.dstArray = to_driver_array(place.array);
  copy.dstXInBytes = place.byte;
  copy.dstY = place.row;
}

}  // namespace

cudaError_t copy_rectangle(const ArrayTransfer& transfer, size_t pitch, size_t width, size_t height, CopyQueue queue) {
  if (width == 0 || height == 0) return cudaSuccess;
  if (height > 1 && width > pitch) {
    return fail(cudaErrorInvalidPitchValue, "the pitch is %zu, and the copy is %zu bytes wide", pitch, width);
  }
  CUmemorytype type = {};
  TRY(find_memory_type(transfer, type));
  TRY(require_array(transfer.place.array));

  CUDA_MEMCPY3D copy = rectangle(width, height);
  void* const host = type == CU_MEMORYTYPE_HOST ? const_cast<void*>(transfer.memory) : nullptr;
  const CUdeviceptr device = type == CU_MEMORYTYPE_HOST ? 0 : to_device_pointer(transfer.memory);
  if (transfer.role == ArrayIs::kDestination) {
    set_destination_array(copy, transfer.place);
    copy.srcMemoryType = type;
    copy.srcHost = host;
    copy.srcDevice = device;
    copy.srcPitch = pitch;
  } else {
    set_source_array(copy, transfer.place);
    copy.dstMemoryType = type;
    copy.dstHost = host;
    copy.dstDevice = device;
    copy.dstPitch = pitch;
  }
  return queue.submit(copy);
}

cudaError_t copy_rectangle(ArrayPlace to, ArrayPlace from, size_t width, size_t height, cudaMemcpyKind kind,
                           CopyQueue queue) {
  if (width == 0 || height == 0) return cudaSuccess;
  TRY(check_kind_between_arrays(kind));
  TRY(require_array(from.array));
  TRY(require(to.array, "the destination array"));
  CUDA_MEMCPY3D copy = rectangle(width, height);
  set_source_array(copy, from);
  set_destination_array(copy, to);
  return queue.submit(copy);
}

cudaError_t copy_run(const ArrayTransfer& transfer, size_t bytes, CopyQueue queue) {
  if (bytes == 0) return cudaSuccess;
  CUmemorytype type = {};
  TRY(find_memory_type(transfer, type));
  ArrayShape shape;
  TRY(find_array_shape(to_driver_array(transfer.place.array), shape));
  const size_t row = shape.row_bytes();
  if (transfer.place.byte > row) {
    return fail(cudaErrorInvalidValue, "byte %zu is outside a row of %zu", transfer.place.byte, row);
  }

  ArrayTransfer rest = transfer;
  const auto copy_next = [&](size_t width, size_t height) {
    TRY(copy_rectangle(rest, width, width, height, queue));
    rest.memory = to_pointer(to_device_pointer(rest.memory) + width * height);
    rest.place = {rest.place.array, 0, rest.place.row + height};
    bytes -= width * height;
    return cudaSuccess;
  };
  // The end of the first row, the whole rows, and the start of the last.
  if (rest.place.byte != 0 && bytes >= row - rest.place.byte) TRY(copy_next(row - rest.place.byte, 1));
  if (bytes >= row) TRY(copy_next(row, bytes / row));
  return copy_next(bytes, 1);
}

// The two arrays' rows can differ in length and phase, so the bytes go through linear memory.
cudaError_t copy_run(ArrayPlace to, ArrayPlace from, size_t bytes, cudaMemcpyKind kind, CopyQueue queue) {
  if (bytes == 0) return cudaSuccess;
  TRY(check_kind_between_arrays(kind));
  CUdeviceptr staging = 0;
  TRY(cu::MemAlloc(&staging, bytes));
  cudaError_t error = copy_run({ArrayIs::kSource, from, to_pointer(staging), kind}, bytes, queue);
  if (error == cudaSuccess) error = copy_run({ArrayIs::kDestination, to, to_pointer(staging), kind}, bytes, queue);
  const cudaError_t freed = cu::MemFree(staging);
  return error != cudaSuccess ? error : freed;
}

}  // namespace cudart_lite_impl
