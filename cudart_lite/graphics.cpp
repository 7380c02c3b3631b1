// Mapping resources that were registered from a graphics API.
#include "cudart_lite/graphics.h"

#include "cudart_lite/new_pointer.h"
#include "cudart_lite/object_entry.h"
#include "cudart_lite/same_layout.h"

using namespace cudart_lite_impl;

static_assert(same_value(cudaGraphicsMapFlagsWriteDiscard, CU_GRAPHICS_MAP_RESOURCE_FLAGS_WRITE_DISCARD));
static_assert(same_value(cudaGraphicsRegisterFlagsTextureGather, CU_GRAPHICS_REGISTER_FLAGS_TEXTURE_GATHER));

extern "C" {

cudaError_t cudaGraphicsUnregisterResource(cudaGraphicsResource_t resource) {
  return entry_to_free_borrowing([&] { return cu::GraphicsUnregisterResource(to_driver_resource(resource)); });
}

cudaError_t cudaGraphicsResourceSetMapFlags(cudaGraphicsResource_t resource, unsigned flags) {
  return entry([&] { return cu::GraphicsResourceSetMapFlags(to_driver_resource(resource), flags); });
}

cudaError_t cudaGraphicsMapResources(int count, cudaGraphicsResource_t* resources, cudaStream_t stream) {
  return entry(stream, [&] { return cu::GraphicsMapResources(count, to_driver_resources(resources), stream); });
}

cudaError_t cudaGraphicsUnmapResources(int count, cudaGraphicsResource_t* resources, cudaStream_t stream) {
  return entry_borrowing(stream,
                         [&] { return cu::GraphicsUnmapResources(count, to_driver_resources(resources), stream); });
}

cudaError_t cudaGraphicsResourceGetMappedPointer(void** pointer, size_t* bytes, cudaGraphicsResource_t resource) {
  return entry_borrowing([&] {
    return cu::GraphicsResourceGetMappedPointer(to_device_output(pointer), bytes, to_driver_resource(resource));
  });
}

cudaError_t cudaGraphicsSubResourceGetMappedArray(cudaArray_t* array, cudaGraphicsResource_t resource, unsigned index,
                                                  unsigned level) {
  return entry_borrowing([&] {
    CUarray found = nullptr;
    TRY(cu::GraphicsSubResourceGetMappedArray(&found, to_driver_resource(resource), index, level));
    if (array != nullptr) *array = reinterpret_cast<cudaArray_t>(found);
    return cudaSuccess;
  });
}

cudaError_t cudaGraphicsResourceGetMappedMipmappedArray(cudaMipmappedArray_t* levels, cudaGraphicsResource_t resource) {
  return entry_borrowing([&] {
    CUmipmappedArray found = nullptr;
    TRY(cu::GraphicsResourceGetMappedMipmappedArray(&found, to_driver_resource(resource)));
    if (levels != nullptr) *levels = reinterpret_cast<cudaMipmappedArray_t>(found);
    return cudaSuccess;
  });
}

}  // extern "C"
