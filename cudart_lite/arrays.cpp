// Making, describing and freeing arrays.
#include <cstddef>

#include "cudart_lite/object_entry.h"
#include "scene/ledger.h"
#include "textures/array_shape.h"
#include "textures/bound_array.h"

using namespace cudart_lite_impl;

namespace {

cudaError_t allocate_array(cudaArray_t* array, const cudaChannelFormatDesc* format, cudaExtent extent, unsigned flags) {
  TRY(require(array, "the array's address"));
  *array = nullptr;
  ArrayShape shape;
  CUarray made = nullptr;
  TRY(make_array_shape(format, extent, flags, shape));
  TRY(cu::Array3DCreate(&made, &shape.descriptor));
  TRY(count_allocation(made, shape.bytes(1), cudartLiteAllocationArray, [&] { return cu::ArrayDestroy(made); }));
  *array = to_runtime_array(made);
  return cudaSuccess;
}

template <class Handle, class Destroy>
cudaError_t free_array(Handle handle, Destroy destroy) {
  TRY(revive_context());
  if (handle == nullptr) return cudaSuccess;
  BoundArray::will_free(handle);
  return free_allocation(handle, [&] { return destroy(handle); });
}

template <class Handle, class Query>
cudaError_t get_sparse_properties(cudaArraySparseProperties* properties, Handle handle, Query query) {
  static_assert(sizeof *properties == sizeof(CUDA_ARRAY_SPARSE_PROPERTIES) &&
                offsetof(cudaArraySparseProperties, flags) == offsetof(CUDA_ARRAY_SPARSE_PROPERTIES, flags) &&
                cudaArraySparsePropertiesSingleMipTail == CU_ARRAY_SPARSE_PROPERTIES_SINGLE_MIPTAIL);
  TRY(require(properties, "the properties' address"));
  *properties = {};
  return query(reinterpret_cast<CUDA_ARRAY_SPARSE_PROPERTIES*>(properties), handle);
}

template <class Handle, class Query>
cudaError_t get_memory_requirements(cudaArrayMemoryRequirements* needs, Handle handle, int ordinal, Query query) {
  static_assert(sizeof *needs == sizeof(CUDA_ARRAY_MEMORY_REQUIREMENTS) &&
                offsetof(cudaArrayMemoryRequirements, alignment) ==
                    offsetof(CUDA_ARRAY_MEMORY_REQUIREMENTS, alignment));
  TRY(require(needs, "the requirements' address"));
  *needs = {};
  CUdevice device = 0;
  TRY(to_driver_device(ordinal, device));
  return query(reinterpret_cast<CUDA_ARRAY_MEMORY_REQUIREMENTS*>(needs), handle, device);
}

}  // namespace

extern "C" {

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind f) {
  return {x, y, z, w, f};
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* desc, size_t width, size_t height,
                            unsigned flags) {
  return entry([&] { return allocate_array(array, desc, {width, height, 0}, flags); });
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* desc, cudaExtent extent,
                              unsigned flags) {
  return entry([&] { return allocate_array(array, desc, extent, flags); });
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* mipmappedArray, const cudaChannelFormatDesc* desc,
                                     cudaExtent extent, unsigned numLevels, unsigned flags) {
  return entry([&] {
    TRY(require(mipmappedArray, "the mipmapped array's address"));
    *mipmappedArray = nullptr;
    ArrayShape shape;
    CUmipmappedArray made = nullptr;
    TRY(make_array_shape(desc, extent, flags, shape));
    TRY(cu::MipmappedArrayCreate(&made, &shape.descriptor, numLevels));
    TRY(count_allocation(made, shape.bytes(numLevels), cudartLiteAllocationMipmappedArray,
                         [&] { return cu::MipmappedArrayDestroy(made); }));
    *mipmappedArray = to_runtime_mipmap(made);
    return cudaSuccess;
  });
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return entry_to_free([&] { return free_array(to_driver_array(array), cu::ArrayDestroy); });
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t mipmappedArray) {
  return entry_to_free([&] { return free_array(to_driver_mipmap(mipmappedArray), cu::MipmappedArrayDestroy); });
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* levelArray, cudaMipmappedArray_const_t mipmappedArray,
                                       unsigned level) {
  return entry_on_object([&] {
    return cu::MipmappedArrayGetLevel(reinterpret_cast<CUarray*>(levelArray), to_driver_mipmap(mipmappedArray), level);
  });
}

cudaError_t cudaArrayGetPlane(cudaArray_t* pPlaneArray, cudaArray_t hArray, unsigned planeIdx) {
  return entry_borrowing(
      [&] { return cu::ArrayGetPlane(reinterpret_cast<CUarray*>(pPlaneArray), to_driver_array(hArray), planeIdx); });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* desc, cudaExtent* extent, unsigned* flags, cudaArray_t array) {
  return entry_on_object([&] {
    ArrayShape shape = {};  // a failure leaves zeros in the results
    const cudaError_t error = find_array_shape(to_driver_array(array), shape);
    if (error != cudaSuccess) shape = {};
    if (desc != nullptr) *desc = shape.format.descriptor();
    if (extent != nullptr) *extent = {shape.descriptor.Width, shape.descriptor.Height, shape.descriptor.Depth};
    if (flags != nullptr) *flags = shape.descriptor.Flags;
    return error;
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* desc, cudaArray_const_t array) {
  return entry_on_object([&] {
    TRY(require(desc, "the descriptor's address"));
    ArrayShape shape;
    TRY(find_array_shape(to_driver_array(array), shape));
    *desc = shape.format.descriptor();
    return cudaSuccess;
  });
}

cudaError_t cudaArrayGetSparseProperties(cudaArraySparseProperties* sparseProperties, cudaArray_t array) {
  return entry_borrowing(
      [&] { return get_sparse_properties(sparseProperties, to_driver_array(array), cu::ArrayGetSparseProperties); });
}

cudaError_t cudaMipmappedArrayGetSparseProperties(cudaArraySparseProperties* sparseProperties,
                                                  cudaMipmappedArray_t mipmap) {
  return entry_borrowing([&] {
    return get_sparse_properties(sparseProperties, to_driver_mipmap(mipmap), cu::MipmappedArrayGetSparseProperties);
  });
}

cudaError_t cudaArrayGetMemoryRequirements(cudaArrayMemoryRequirements* memoryRequirements, cudaArray_t array,
                                           int device) {
  return entry_borrowing([&] {
    return get_memory_requirements(memoryRequirements, to_driver_array(array), device, cu::ArrayGetMemoryRequirements);
  });
}

cudaError_t cudaMipmappedArrayGetMemoryRequirements(cudaArrayMemoryRequirements* memoryRequirements,
                                                    cudaMipmappedArray_t mipmap, int device) {
  return entry_borrowing([&] {
    return get_memory_requirements(memoryRequirements, to_driver_mipmap(mipmap), device,
                                   cu::MipmappedArrayGetMemoryRequirements);
  });
}

}  // extern "C"
