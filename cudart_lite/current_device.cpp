// Choosing a device, its flags, and resetting it.
#include <span>

#include "cudart_lite/entry.h"
#include "cudart_lite/same_layout.h"
#include "launch/frame_hooks.h"
#include "launch/profiler.h"
#include "scene/accounts.h"
#include "scene/current.h"
#include "scene/unloading.h"

using namespace cudart_lite_impl;

static_assert(same_value(cudaDeviceScheduleBlockingSync, CU_CTX_SCHED_BLOCKING_SYNC) &&
              same_value(cudaDeviceMapHost, CU_CTX_MAP_HOST) &&
              same_value(cudaDeviceLmemResizeToMax, CU_CTX_LMEM_RESIZE_TO_MAX));

namespace {

// Inside a scene, the scene's device means the scene's context, so that code which selects its device stays there.
cudaError_t context_for_device(int ordinal, CUcontext& context) {
  CUdevice device = 0;
  TRY(to_driver_device(ordinal, device));
  const Scene* scene = entered_scene();
  if (scene == nullptr || scene->settings().primary_of >= 0 || scene->settings().device != device) {
    return primary_context(ordinal, context);
  }
  context = scene->settings().context.handle;
  return cudaSuccess;
}

cudaError_t check_device_flags(unsigned flags) {
  const unsigned schedule = flags & cudaDeviceScheduleMask;
  if ((flags & ~unsigned{cudaDeviceMask}) != 0 || (schedule & (schedule - 1)) != 0) {
    return fail(cudaErrorInvalidValue, "%#x has unknown device flags, or several ways of scheduling", flags);
  }
  return cudaSuccess;
}

cudaError_t set_primary_flags(int ordinal, unsigned flags) {
  constexpr unsigned kForwarded = cudaDeviceScheduleMask | cudaDeviceLmemResizeToMax | kContextAlwaysBlocks;
  CUdevice device = 0;
  TRY(check_device_flags(flags));
  TRY(to_driver_device(ordinal, device));
  return cu::DevicePrimaryCtxSetFlags(device, flags & kForwarded);
}

cudaError_t reset_scene(Scene& scene) {
  TRY(ensure_context());
  TRY(finish_work_outside_captures());
  TRY(scene.unload_all(own_entries_in(scene)));
  load_if_eager(scene);
  return cudaSuccess;
}

// As in libcudart, only a primary context that is current is reset.
cudaError_t reset_device() {
  const UnheardErrors unheard;  // as in entry_to_free()
  if (Scene* scene = entered_scene()) return reset_scene(*scene);
  int ordinal = -1;
  CUdevice device = 0;
  TRY(find_current_primary(ordinal));
  if (ordinal < 0) return cudaSuccess;
  TRY(to_driver_device(ordinal, device));
  forget_context(held_primary_context(ordinal));
  collect_timings();
  TRY(cu::DevicePrimaryCtxReset(device));
  forget_lost_allocations();
  return cudaSuccess;
}

}  // namespace

extern "C" {

cudaError_t cudaGetDeviceCount(int* count) {
  return entry_without_driver([&] {
    TRY(require(count, "count"));
    *count = 0;
    TRY(ensure_started());
    *count = device_count();
    return cudaSuccess;
  });
}

cudaError_t cudaGetDevice(int* device) {
  return entry_without_context([&] {
    TRY(require(device, "device"));
    return current_device(*device);
  });
}

cudaError_t cudaSetDevice(int device) {
  return entry_without_context([&] {
    CUcontext context = nullptr;
    TRY(context_for_device(device, context));
    return cu::CtxSetCurrent(context);
  });
}

#if CUDART_VERSION >= 12000
cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  return entry_without_context([&] {
    CUcontext context = nullptr;
    CUcontext current = nullptr;
    int chosen = -1;
    TRY(primary_context(device, context));
    if ((flags & cudaInitDeviceFlagsAreValid) == 0) return cudaSuccess;
    // In libcudart, setting flags gives the thread its context, as cudaSetDeviceFlags does.
    TRY(cu::CtxGetCurrent(&current));
    if (current == nullptr) TRY(current_device(chosen));
    if (chosen == device) TRY(cu::CtxSetCurrent(context));
    return set_primary_flags(device, device_flags);
  });
}
#endif

cudaError_t cudaSetValidDevices(int* devices, int length) {
  return entry_without_context([&] {
    if (length < 0 || length > device_count()) {
      return fail(cudaErrorInvalidValue, "the list has %d entries, and the device count is %d", length, device_count());
    }
    if (length != 0) TRY(require(devices, "device_arr"));
    return set_valid_devices(std::span(devices, length));
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return entry_without_context([&] {
    CUcontext context = nullptr;
    int ordinal = -1;
    TRY(check_device_flags(flags));
    TRY(cu::CtxGetCurrent(&context));
    // Which device a thread gets is known only once it has it.
    if (context == nullptr) TRY(ensure_context());
    TRY(find_current_primary(ordinal));
    if (ordinal < 0) return fail(cudaErrorIncompatibleDriverContext, "the current context is not a primary one");
    TRY(set_primary_flags(ordinal, flags));
    return ensure_context();
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return entry_without_context([&] {
    TRY(require(flags, "flags"));
    CUcontext context = nullptr;
    TRY(cu::CtxGetCurrent(&context));
    if (context != nullptr) return cu::CtxGetFlags(flags);
    int ordinal = 0;
    int active = 0;
    CUdevice device = 0;
    TRY(current_device(ordinal));
    TRY(to_driver_device(ordinal, device));
    TRY(cu::DevicePrimaryCtxGetState(device, flags, &active));
    *flags |= cudaDeviceMapHost;
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceReset() { return entry_without_context(reset_device); }

#if CUDART_VERSION < 13000
cudaError_t cudaThreadExit() { return entry_without_context(reset_device); }

// Every supported GPU has native doubles, so these leave the value as it is.
cudaError_t cudaSetDoubleForDevice(double*) {
  return entry([] { return cudaSuccess; });
}
cudaError_t cudaSetDoubleForHost(double*) {
  return entry([] { return cudaSuccess; });
}
#endif

cudaError_t cudartLiteSetVisibleDevices(const char* list) {
  return entry_without_driver([&] {
    TRY(require(list, "the list"));
    return set_visible_devices(list);
  });
}

}  // extern "C"
