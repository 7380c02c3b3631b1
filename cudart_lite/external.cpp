// Memory and semaphores imported from other APIs, such as Vulkan.
// The descriptions gained reserved fields in CUDA 13, so they are copied member by member.
#include <bit>
#include <memory>

#include "cudart_lite/locations.h"
#include "cudart_lite/new_pointer.h"
#include "cudart_lite/object_entry.h"
#include "cudart_lite/same_layout.h"
#include "driver/known_values.h"
#include "textures/array_shape.h"
#include "textures/format.h"

using namespace cudart_lite_impl;

static_assert(same_value(cudaExternalMemoryHandleTypeNvSciBuf, CU_EXTERNAL_MEMORY_HANDLE_TYPE_NVSCIBUF));
static_assert(same_value(cudaExternalSemaphoreHandleTypeTimelineSemaphoreFd,
                         CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD));
static_assert(cudaExternalMemoryDedicated == CUDA_EXTERNAL_MEMORY_DEDICATED);
static_assert(cudaNvSciSyncAttrSignal == CUDA_NVSCISYNC_ATTR_SIGNAL &&
              cudaNvSciSyncAttrWait == CUDA_NVSCISYNC_ATTR_WAIT);

// Before CUDA 13 the calls end in _v2, and their plain names take the smaller structs of CUDA 11.1.
#undef cudaSignalExternalSemaphoresAsync
#undef cudaWaitExternalSemaphoresAsync
#if CUDART_VERSION >= 13000
#define CURRENT_FORM(name, suffix) name##suffix
#else
#define CURRENT_FORM(name, suffix) name##_v2##suffix
#endif

namespace {

template <class Driver, class Runtime>
Driver to_driver_handle(const Runtime& given) {
  Driver description{};
  description.type = static_cast<decltype(description.type)>(given.type);
  description.handle = std::bit_cast<decltype(description.handle)>(given.handle);
  description.flags = given.flags;
  return description;
}

template <class Parameters>
cudaError_t check_semaphore_flags(const Parameters* parameters, unsigned count, unsigned known) {
  for (unsigned i = 0; parameters != nullptr && i < count; ++i) {
    TRY(check_flags(parameters[i].flags, known, "a semaphore's flags"));
  }
  return cudaSuccess;
}

#if CUDART_VERSION < 13000
// Parameters in the form of CUDA 11.1, as today's. Null stays null.
template <class Current, class Old>
std::unique_ptr<Current[]> widen_parameters(const Old* old, unsigned count) {
  if (old == nullptr) return nullptr;
  auto current = std::make_unique<Current[]>(count);
  for (unsigned i = 0; i < count; ++i) {
    current[i].params.fence.value = old[i].params.fence.value;
    current[i].params.nvSciSync.reserved = old[i].params.nvSciSync.reserved;
    current[i].params.keyedMutex = std::bit_cast<decltype(current[i].params.keyedMutex)>(old[i].params.keyedMutex);
    current[i].flags = old[i].flags;
  }
  return current;
}
#endif

}  // namespace

extern "C" {

cudaError_t cudaImportExternalMemory(cudaExternalMemory_t* memory, const cudaExternalMemoryHandleDesc* handle) {
  return entry([&] {
    TRY(require(handle, "the handle's description"));
    TRY(check_enum(handle->type, 9, "the handle's type"));
    TRY(check_flags(handle->flags, cudaExternalMemoryDedicated, "the handle's flags"));
    auto description = to_driver_handle<CUDA_EXTERNAL_MEMORY_HANDLE_DESC>(*handle);
    description.size = handle->size;
    return cu::ImportExternalMemory(as_driver<CUexternalMemory>(memory), &description);
  });
}

cudaError_t cudaExternalMemoryGetMappedBuffer(void** pointer, cudaExternalMemory_t memory,
                                              const cudaExternalMemoryBufferDesc* buffer) {
  return entry([&] {
    TRY(require(buffer, "the buffer's description"));
    TRY(check_flags(buffer->flags, 0, "the buffer's flags"));
    const CUDA_EXTERNAL_MEMORY_BUFFER_DESC description{buffer->offset, buffer->size, buffer->flags, {}};
    return cu::ExternalMemoryGetMappedBuffer(to_device_output(pointer), reinterpret_cast<CUexternalMemory>(memory),
                                             &description);
  });
}

cudaError_t cudaExternalMemoryGetMappedMipmappedArray(cudaMipmappedArray_t* levels, cudaExternalMemory_t memory,
                                                      const cudaExternalMemoryMipmappedArrayDesc* image) {
  return entry([&] {
    Format format{};
    TRY(require(image, "the array's description"));
    TRY(find_format(&image->formatDesc, format));
    TRY(check_array_flags(image->flags, image->extent));
    const auto [width, height, depth] = image->extent;
    const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC description{
        image->offset, {width, height, depth, format.driver, format.channels, image->flags}, image->numLevels, {}};
    return cu::ExternalMemoryGetMappedMipmappedArray(as_driver<CUmipmappedArray>(levels),
                                                     reinterpret_cast<CUexternalMemory>(memory), &description);
  });
}

cudaError_t cudaDestroyExternalMemory(cudaExternalMemory_t memory) {
  return entry_to_free_borrowing([&] { return cu::DestroyExternalMemory(reinterpret_cast<CUexternalMemory>(memory)); });
}

cudaError_t cudaImportExternalSemaphore(cudaExternalSemaphore_t* semaphore,
                                        const cudaExternalSemaphoreHandleDesc* handle) {
  return entry([&] {
    TRY(require(handle, "the handle's description"));
    TRY(check_enum(handle->type, 10, "the handle's type"));
    TRY(check_flags(handle->flags, 0, "the handle's flags"));
    const auto description = to_driver_handle<CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC>(*handle);
    return cu::ImportExternalSemaphore(as_driver<CUexternalSemaphore>(semaphore), &description);
  });
}

cudaError_t cudaDestroyExternalSemaphore(cudaExternalSemaphore_t semaphore) {
  return entry_to_free_borrowing(
      [&] { return cu::DestroyExternalSemaphore(reinterpret_cast<CUexternalSemaphore>(semaphore)); });
}

cudaError_t CURRENT_FORM(cudaSignalExternalSemaphoresAsync, )(const cudaExternalSemaphore_t* semaphores,
                                                              const cudaExternalSemaphoreSignalParams* parameters,
                                                              unsigned count, cudaStream_t stream) {
  return entry(stream, [&] {
    TRY(check_semaphore_flags(parameters, count, cudaExternalSemaphoreSignalSkipNvSciBufMemSync));
    return cu::SignalExternalSemaphoresAsync(as_driver<CUexternalSemaphore>(semaphores),
                                             as_driver<CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS>(parameters), count,
                                             stream);
  });
}
cudaError_t CURRENT_FORM(cudaSignalExternalSemaphoresAsync, _ptsz)(const cudaExternalSemaphore_t* semaphores,
                                                                   const cudaExternalSemaphoreSignalParams* parameters,
                                                                   unsigned count, cudaStream_t stream) {
  return CURRENT_FORM(cudaSignalExternalSemaphoresAsync, )(semaphores, parameters, count, per_thread(stream));
}

cudaError_t CURRENT_FORM(cudaWaitExternalSemaphoresAsync, )(const cudaExternalSemaphore_t* semaphores,
                                                            const cudaExternalSemaphoreWaitParams* parameters,
                                                            unsigned count, cudaStream_t stream) {
  return entry_borrowing(stream, [&] {
    TRY(check_semaphore_flags(parameters, count, cudaExternalSemaphoreWaitSkipNvSciBufMemSync));
    return cu::WaitExternalSemaphoresAsync(as_driver<CUexternalSemaphore>(semaphores),
                                           as_driver<CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS>(parameters), count, stream);
  });
}
cudaError_t CURRENT_FORM(cudaWaitExternalSemaphoresAsync, _ptsz)(const cudaExternalSemaphore_t* semaphores,
                                                                 const cudaExternalSemaphoreWaitParams* parameters,
                                                                 unsigned count, cudaStream_t stream) {
  return CURRENT_FORM(cudaWaitExternalSemaphoresAsync, )(semaphores, parameters, count, per_thread(stream));
}

#if CUDART_VERSION < 13000
cudaError_t cudaSignalExternalSemaphoresAsync(const cudaExternalSemaphore_t* semaphores,
                                              const cudaExternalSemaphoreSignalParams_v1* parameters, unsigned count,
                                              cudaStream_t stream) {
  return entry(stream, [&] {
    const auto current = widen_parameters<CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS>(parameters, count);
    TRY(check_semaphore_flags(parameters, count, cudaExternalSemaphoreSignalSkipNvSciBufMemSync));
    return cu::SignalExternalSemaphoresAsync(as_driver<CUexternalSemaphore>(semaphores), current.get(), count, stream);
  });
}
cudaError_t cudaSignalExternalSemaphoresAsync_ptsz(const cudaExternalSemaphore_t* semaphores,
                                                   const cudaExternalSemaphoreSignalParams_v1* parameters,
                                                   unsigned count, cudaStream_t stream) {
  return cudaSignalExternalSemaphoresAsync(semaphores, parameters, count, per_thread(stream));
}

cudaError_t cudaWaitExternalSemaphoresAsync(const cudaExternalSemaphore_t* semaphores,
                                            const cudaExternalSemaphoreWaitParams_v1* parameters, unsigned count,
                                            cudaStream_t stream) {
  return entry_borrowing(stream, [&] {
    const auto current = widen_parameters<CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS>(parameters, count);
    TRY(check_semaphore_flags(parameters, count, cudaExternalSemaphoreWaitSkipNvSciBufMemSync));
    return cu::WaitExternalSemaphoresAsync(as_driver<CUexternalSemaphore>(semaphores), current.get(), count, stream);
  });
}
cudaError_t cudaWaitExternalSemaphoresAsync_ptsz(const cudaExternalSemaphore_t* semaphores,
                                                 const cudaExternalSemaphoreWaitParams_v1* parameters, unsigned count,
                                                 cudaStream_t stream) {
  return cudaWaitExternalSemaphoresAsync(semaphores, parameters, count, per_thread(stream));
}
#endif

cudaError_t cudaDeviceGetNvSciSyncAttributes(void* list, int ordinal, int flags) {
  return entry_borrowing([&] {
    TRY(check_flags(static_cast<unsigned>(flags), cudaNvSciSyncAttrSignal | cudaNvSciSyncAttrWait));
    return cu::DeviceGetNvSciSyncAttributes(list, driver_device_or_absent(ordinal), flags);
  });
}

}  // extern "C"

#undef CURRENT_FORM
