// Memory and events shared between processes.
#include <bit>

#include "cudart_lite/new_pointer.h"
#include "cudart_lite/object_entry.h"
#include "cudart_lite/same_layout.h"
#include "launch/frame_hooks.h"

using namespace cudart_lite_impl;

static_assert(cudaIpcMemLazyEnablePeerAccess == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);

extern "C" {

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* pointer) {
  return entry_on_pointer(pointer, [&] {
    TRY(require(handle, "the address for the handle"));
    return cu::IpcGetMemHandle(as_driver<CUipcMemHandle>(handle), to_device_pointer(pointer));
  });
}

cudaError_t cudaIpcOpenMemHandle(void** pointer, cudaIpcMemHandle_t handle, unsigned flags) {
  return entry([&] {
    TRY(require(pointer, "the address for the pointer"));
    // The driver ignores the other bits.
    if ((flags & cudaIpcMemLazyEnablePeerAccess) == 0) {
      return fail(cudaErrorInvalidValue, "flags is %#x, which lacks cudaIpcMemLazyEnablePeerAccess", flags);
    }
    return cu::IpcOpenMemHandle(to_device_output(pointer), std::bit_cast<CUipcMemHandle>(handle), flags);
  });
}

cudaError_t cudaIpcCloseMemHandle(void* pointer) {
  return entry_to_free(
      [&] { return in_borrowed_context(pointer, [&] { return cu::IpcCloseMemHandle(to_device_pointer(pointer)); }); });
}

cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t* handle, cudaEvent_t event) {
  return entry_borrowing([&] {
    TRY(require(handle, "the address for the handle"));
    rounds_are_ruled_out = true;
    return cu::IpcGetEventHandle(as_driver<CUipcEventHandle>(handle), event);
  });
}

cudaError_t cudaIpcOpenEventHandle(cudaEvent_t* event, cudaIpcEventHandle_t handle) {
  return entry([&] {
    TRY(require(event, "the address for the event"));
    rounds_are_ruled_out = true;
    return cu::IpcOpenEventHandle(event, std::bit_cast<CUipcEventHandle>(handle));
  });
}

}  // extern "C"
