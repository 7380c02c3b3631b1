// Device, pitched, managed and pinned memory, and what the driver knows about a pointer.
#include <iterator>

#include "cudart_lite/new_pointer.h"
#include "cudart_lite/object_entry.h"
#include "cudart_lite/same_layout.h"
#include "driver/known_values.h"
#include "scene/ledger.h"

using namespace cudart_lite_impl;

static_assert(cudaMemAttachGlobal == CU_MEM_ATTACH_GLOBAL && cudaMemAttachHost == CU_MEM_ATTACH_HOST);
static_assert(cudaHostAllocPortable == CU_MEMHOSTALLOC_PORTABLE && cudaHostAllocMapped == CU_MEMHOSTALLOC_DEVICEMAP &&
              cudaHostAllocWriteCombined == CU_MEMHOSTALLOC_WRITECOMBINED);
static_assert(cudaHostRegisterPortable == CU_MEMHOSTREGISTER_PORTABLE &&
              cudaHostRegisterMapped == CU_MEMHOSTREGISTER_DEVICEMAP &&
              cudaHostRegisterIoMemory == CU_MEMHOSTREGISTER_IOMEMORY &&
              cudaHostRegisterReadOnly == CU_MEMHOSTREGISTER_READ_ONLY);
static_assert(same_value(cudaMemoryTypeHost, CU_MEMORYTYPE_HOST) &&
              same_value(cudaMemoryTypeDevice, CU_MEMORYTYPE_DEVICE));

namespace {

cudaError_t count_to_scene(void* pointer, size_t bytes, cudartLiteAllocationKind kind) {
  return count_allocation(pointer, bytes, kind, [&] { return cu::MemFree(to_device_pointer(pointer)); });
}

cudaError_t allocate_rows(void** pointer, size_t* pitch, size_t width, size_t rows) {
  constexpr unsigned kElementSize = 4;
  TRY(require(pitch, "the address for the pitch"));
  *pitch = 0;
  return allocate_unless_empty(pointer, rows == 0 ? 0 : width, [&] {
    TRY(cu::MemAllocPitch(to_device_output(pointer), pitch, width, rows, kElementSize));
    return count_to_scene(*pointer, *pitch * rows, cudartLiteAllocationDevice);
  });
}

cudaError_t allocate_pinned(void** pointer, size_t bytes, unsigned flags) {
  return allocate_unless_empty(pointer, bytes, [&] {
    TRY(check_flags(flags, cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined));
    return cu::MemHostAlloc(pointer, bytes, flags);
  });
}

cudaError_t describe_pointer(cudaPointerAttributes& attributes, const void* pointer) {
  cudaPointerAttributes found{};
  unsigned is_managed = 0;
  CUpointer_attribute which[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                 CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_HOST_POINTER,
                                 CU_POINTER_ATTRIBUTE_IS_MANAGED};
  void* values[] = {&found.type, &found.device, &found.devicePointer, &found.hostPointer, &is_managed};
  TRY(cu::PointerGetAttributes(std::size(which), which, values, to_device_pointer(pointer)));
  if (is_managed != 0) found.type = cudaMemoryTypeManaged;
  found.device = to_ordinal(found.device);
  attributes = found;
  return cudaSuccess;
}

}  // namespace

extern "C" {

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return entry(
      [&] { return allocate_unless_empty(pointer, bytes, [&] { return allocate_device_memory(pointer, bytes); }); });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return entry([&] { return allocate_rows(pointer, pitch, width, height); });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* volume, cudaExtent extent) {
  return entry([&] {
    TRY(require(volume, "the address for the pitched pointer"));
    size_t rows = 0;
    if (!multiply(extent.height, extent.depth, rows)) rows = SIZE_MAX;
    TRY(allocate_rows(&volume->ptr, &volume->pitch, extent.width, rows));
    volume->xsize = extent.width;
    volume->ysize = extent.height;
    return cudaSuccess;
  });
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  return entry([&] {
    return allocate_unless_empty(pointer, bytes, [&] {
      TRY(check_flags(flags, cudaMemAttachGlobal | cudaMemAttachHost));
      TRY(cu::MemAllocManaged(to_device_output(pointer), bytes, flags));
      return count_to_scene(*pointer, bytes, cudartLiteAllocationManaged);
    });
  });
}

cudaError_t cudaFree(void* pointer) {
  return entry_to_free([&] {
    TRY(prepare_to_free(pointer));
    if (pointer == nullptr) return cudaSuccess;
    return free_allocation(pointer, [&] { return cu::MemFree(to_device_pointer(pointer)); });
  });
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  return entry([&] { return cu::MemGetInfo(available, total); });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return entry([&] { return allocate_pinned(pointer, bytes, cudaHostAllocDefault); });
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return entry([&] { return allocate_pinned(pointer, bytes, flags); });
}

cudaError_t cudaFreeHost(void* pointer) {
  return entry_to_free([&] {
    TRY(revive_context());
    return pointer == nullptr ? cudaSuccess : free_past_allocators(pointer, [&] { return cu::MemFreeHost(pointer); });
  });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return entry([&] {
    TRY(check_flags(flags, cudaHostRegisterPortable | cudaHostRegisterMapped | cudaHostRegisterIoMemory |
                               cudaHostRegisterReadOnly));
    return cu::MemHostRegister(pointer, bytes, flags);
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return entry_to_free([&] {
    TRY(revive_context());
    return free_past_allocators(pointer, [&] { return cu::MemHostUnregister(pointer); });
  });
}

cudaError_t cudaHostGetDevicePointer(void** device_pointer, void* host_pointer, unsigned flags) {
  return entry_on_pointer(host_pointer, [&] {
    TRY(require(host_pointer, "the host pointer"));
    if (device_pointer != nullptr) *device_pointer = nullptr;
    TRY(check_flags(flags, 0));
    return cu::MemHostGetDevicePointer(to_device_output(device_pointer), host_pointer, flags);
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return entry_on_pointer(pointer, [&] { return cu::MemHostGetFlags(flags, pointer); });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return entry_without_context([&] {
    TRY(require(attributes, "the address for the attributes"));
    return describe_pointer(*attributes, pointer);
  });
}

}  // extern "C"
