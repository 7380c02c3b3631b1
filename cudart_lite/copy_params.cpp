#include "cudart_lite/copy_params.h"

#include <cstddef>
#include <cstring>

#include "driver/context.h"
#include "driver/copy_queue.h"
#include "textures/array_shape.h"

namespace cudart_lite_impl {
namespace {

// Where there is no array, extents and positions count bytes.
constexpr Format kBytes = {CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, 1, 8, 1, 1, Reads::kInteger};

// A copy's extent counts the elements of its array. Whatever the documentation says, libcudart takes both x positions
// in that unit too, even one in linear memory. For a compressed array they count texels, of which a block has several.
struct CopyUnits {
  Format extent = kBytes;
  size_t source_block = 1, destination_block = 1;
};

cudaError_t find_copy_units(CUarray source, CUarray destination, CopyUnits& units) {
  ArrayShape from = {{}, kBytes}, to = {{}, kBytes};
  if (source != nullptr) TRY(find_array_shape(source, from));
  if (destination != nullptr) TRY(find_array_shape(destination, to));
  units = {source != nullptr ? from.format : to.format, from.format.block_side, to.format.block_side};
  if (destination == nullptr || to.format.bytes == units.extent.bytes) return cudaSuccess;
  return fail(cudaErrorInvalidValue, "the arrays have elements of %d and %d bytes", from.format.bytes, to.format.bytes);
}

cudaError_t check_copy_side(cudaArray_t array, const cudaPitchedPtr& memory, cudaExtent extent, const char* side) {
  if ((array != nullptr) == (memory.ptr != nullptr)) {
    return fail(cudaErrorInvalidValue, "the %s must be either an array or a pointer", side);
  }
  if (array != nullptr) return cudaSuccess;
  if ((extent.height > 1 || extent.depth > 1) && extent.width > memory.pitch) {
    return fail(cudaErrorInvalidPitchValue, "the %s's pitch is %zu, and the copy is %zu wide", side, memory.pitch,
                extent.width);
  }
  if (extent.depth > 1 && extent.height > memory.ysize) {
    return fail(cudaErrorInvalidPitchValue, "the %s's slices have %zu rows, and the copy has %zu", side, memory.ysize,
                extent.height);
  }
  return cudaSuccess;
}

CUmemorytype memory_type(cudaArray_t array, cudaMemcpyKind kind, cudaMemcpyKind host_kind) {
  return array != nullptr ? CU_MEMORYTYPE_ARRAY : memory_type_of_side(kind, host_kind);
}

cudaMemcpyKind copy_kind(CUmemorytype source, CUmemorytype destination) {
  if (source == CU_MEMORYTYPE_UNIFIED || destination == CU_MEMORYTYPE_UNIFIED) return cudaMemcpyDefault;
  if (source == CU_MEMORYTYPE_HOST) return destination == source ? cudaMemcpyHostToHost : cudaMemcpyHostToDevice;
  return destination == CU_MEMORYTYPE_HOST ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice;
}

}  // namespace

cudaError_t to_driver_copy(const cudaMemcpy3DParms& from, CUDA_MEMCPY3D& to) {
  TRY(check_copy_kind(from.kind));
  if (from.srcArray != nullptr && (from.kind == cudaMemcpyHostToHost || from.kind == cudaMemcpyHostToDevice)) {
    return fail(cudaErrorInvalidValue, "the source is an array, and the kind says that it is host memory");
  }
  to = {};
  to.srcArray = to_driver_array(from.srcArray);
  to.dstArray = to_driver_array(from.dstArray);
  CopyUnits units;
  TRY(find_copy_units(to.srcArray, to.dstArray, units));
  const cudaExtent checked = {from.extent.width, units.extent.blocks(from.extent.height), from.extent.depth};
  TRY(check_copy_side(from.srcArray, from.srcPtr, checked, "source"));
  TRY(check_copy_side(from.dstArray, from.dstPtr, checked, "destination"));

  to.srcMemoryType = memory_type(from.srcArray, from.kind, cudaMemcpyHostToDevice);
  if (to.srcMemoryType == CU_MEMORYTYPE_HOST) {
    to.srcHost = from.srcPtr.ptr;
  } else {
    to.srcDevice = to_device_pointer(from.srcPtr.ptr);
  }
  if (from.srcArray == nullptr) to.srcPitch = from.srcPtr.pitch, to.srcHeight = from.srcPtr.ysize;
  to.srcXInBytes = from.srcPos.x / units.source_block * units.extent.bytes;
  to.srcY = from.srcPos.y / units.source_block;
  to.srcZ = from.srcPos.z;

  to.dstMemoryType = memory_type(from.dstArray, from.kind, cudaMemcpyDeviceToHost);
  if (to.dstMemoryType == CU_MEMORYTYPE_HOST) {
    to.dstHost = from.dstPtr.ptr;
  } else {
    to.dstDevice = to_device_pointer(from.dstPtr.ptr);
  }
  if (from.dstArray == nullptr) to.dstPitch = from.dstPtr.pitch, to.dstHeight = from.dstPtr.ysize;
  to.dstXInBytes = from.dstPos.x / units.destination_block * units.extent.bytes;
  to.dstY = from.dstPos.y / units.destination_block;
  to.dstZ = from.dstPos.z;

  to.WidthInBytes = units.extent.blocks(from.extent.width) * units.extent.bytes;
  to.Height = checked.height;
  to.Depth = checked.depth;
  return cudaSuccess;
}

cudaError_t to_driver_copy(const cudaMemcpy3DPeerParms& from, CUDA_MEMCPY3D_PEER& to) {
  // The peer struct has its contexts where the other has reserved fields.
  static_assert(sizeof(CUDA_MEMCPY3D_PEER) == sizeof(CUDA_MEMCPY3D) &&
                offsetof(CUDA_MEMCPY3D_PEER, srcContext) == offsetof(CUDA_MEMCPY3D, reserved0) &&
                offsetof(CUDA_MEMCPY3D_PEER, dstContext) == offsetof(CUDA_MEMCPY3D, reserved1));
  CUDA_MEMCPY3D copy;
  TRY(to_driver_copy({from.srcArray, from.srcPos, from.srcPtr, from.dstArray, from.dstPos, from.dstPtr, from.extent,
                      cudaMemcpyDeviceToDevice},
                     copy));
  std::memcpy(&to, &copy, sizeof to);
  TRY(primary_context(from.srcDevice, to.srcContext));
  return primary_context(from.dstDevice, to.dstContext);
}

cudaError_t to_runtime_copy(const CUDA_MEMCPY3D& from, cudaMemcpy3DParms& to) {
  to = {};
  to.kind = copy_kind(from.srcMemoryType, from.dstMemoryType);
  if (from.srcMemoryType == CU_MEMORYTYPE_ARRAY) {
    to.srcArray = to_runtime_array(from.srcArray);
  } else {
    const bool on_host = from.srcMemoryType == CU_MEMORYTYPE_HOST;
    to.srcPtr = {on_host ? const_cast<void*>(from.srcHost) : to_pointer(from.srcDevice), from.srcPitch, 0,
                 from.srcHeight};
  }
  if (from.dstMemoryType == CU_MEMORYTYPE_ARRAY) {
    to.dstArray = to_runtime_array(from.dstArray);
  } else {
    const bool on_host = from.dstMemoryType == CU_MEMORYTYPE_HOST;
    to.dstPtr = {on_host ? from.dstHost : to_pointer(from.dstDevice), from.dstPitch, 0, from.dstHeight};
  }

  CopyUnits units;
  TRY(find_copy_units(to_driver_array(to.srcArray), to_driver_array(to.dstArray), units));
  const auto texels = [&](size_t block, size_t x_bytes, size_t y, size_t z) {
    return cudaPos{x_bytes / units.extent.bytes * block, y * block, z};
  };
  to.srcPos = texels(units.source_block, from.srcXInBytes, from.srcY, from.srcZ);
  to.dstPos = texels(units.destination_block, from.dstXInBytes, from.dstY, from.dstZ);
  const cudaPos size = texels(units.extent.block_side, from.WidthInBytes, from.Height, from.Depth);
  to.extent = {size.x, size.y, size.z};
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
