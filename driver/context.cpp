#include "driver/context.h"

#include "driver/devices.h"
#include "driver/log.h"

namespace cudart_lite {
namespace {

std::atomic<int> default_device{0};

// Keeps the reference that was just taken if it is our first, and gives it back otherwise.
cudaError_t keep_one_reference(int ordinal, CUdevice device, CUcontext primary) {
  if (held_primary_context(ordinal).exchange(primary) != nullptr) return cu::DevicePrimaryCtxRelease(device);
  log(cudartLiteLogInfo, "retained the primary context of device %d", ordinal);
  return cudaSuccess;
}

cudaError_t make_context_usable() {
  CUcontext context = nullptr;
  int ordinal = -1;
  TRY(cu::CtxGetCurrent(&context));
  if (context == nullptr) {
    TRY(primary_context(default_device, context));
    return cu::CtxSetCurrent(context);
  }
  TRY(find_current_primary(ordinal));
  return ordinal >= 0 ? primary_context(ordinal, context) : cudaSuccess;
}

}  // namespace

cudaError_t context_detail::establish(ContextId& id) {
  TRY(ensure_driver());
  TRY(make_context_usable());
  const cudaError_t error = cu::CtxGetId(nullptr, &id);
  if (error == cudaErrorContextIsDestroyed) {
    return fail(cudaErrorDeviceUninitialized, "this thread's current context has been destroyed");
  }
  if (error == cudaSuccess) known_id = id;
  return error;
}

cudaError_t ensure_context() {
  ContextId id = 0;
  return ensure_context(id);
}

cudaError_t current_device(int& ordinal) {
  CUdevice device = 0;
  const cudaError_t error = cu::CtxGetDevice(&device);
  if (error == cudaErrorDeviceUninitialized) {
    ordinal = default_device;
    return cudaSuccess;
  }
  TRY(error);
  if (to_ordinal(device) < 0) {
    return fail(cudaErrorInvalidDevice, "the current context is on the driver's device %d, which the device list hides",
                device);
  }
  ordinal = to_ordinal(device);
  return cudaSuccess;
}

cudaError_t primary_context(int ordinal, CUcontext& context) {
  CUdevice device = 0;
  ContextId id = 0;
  TRY(to_driver_device(ordinal, device));
  context = held_primary_context(ordinal);
  if (context != nullptr && cu::CtxGetId(context, &id) == cudaSuccess) return cudaSuccess;
  // Retaining is also what revives it after a reset.
  TRY(cu::DevicePrimaryCtxRetain(&context, device));
  return keep_one_reference(ordinal, device, context);
}

cudaError_t find_current_primary(int& ordinal) {
  ordinal = -1;
  CUcontext context = nullptr;
  CUdevice device = 0;
  TRY(cu::CtxGetCurrent(&context));
  if (context == nullptr) return cudaSuccess;
  const cudaError_t error = cu::CtxGetDevice(&device);
  if (error != cudaSuccess) return error == cudaErrorContextIsDestroyed ? cudaSuccess : error;
  const int candidate = to_ordinal(device);
  if (candidate < 0) return cudaSuccess;

  CUcontext primary = held_primary_context(candidate);
  if (primary == nullptr) {
    // Only retaining tells a primary context's handle, and that must not be what creates it.
    unsigned flags = 0;
    int active = 0;
    TRY(cu::DevicePrimaryCtxGetState(device, &flags, &active));
    if (active == 0) return cudaSuccess;
    TRY(cu::DevicePrimaryCtxRetain(&primary, device));
    TRY(primary == context ? keep_one_reference(candidate, device, primary) : cu::DevicePrimaryCtxRelease(device));
  }
  if (primary == context) ordinal = candidate;
  return cudaSuccess;
}

void set_default_device(int ordinal) { default_device = ordinal; }

bool ContextRef::is_alive() const {
  ContextId now = 0;
  const cudaError_t error = cu::CtxGetId(handle, &now);
  return error == cudaSuccess ? now == id : is_sticky(error) || !is_beyond_cleanup(error);
}

cudaError_t current_context(ContextRef& context) {
  TRY(ensure_context(context.id));
  return cu::CtxGetCurrent(&context.handle);
}

cudaError_t ScopedContext::enter(CUcontext context) {
  TRY(cu::CtxPushCurrent(context));
  entered_ = true;
  return cudaSuccess;
}

ScopedContext::~ScopedContext() {
  CUcontext popped = nullptr;
  if (entered_) log_if_failed(cu::CtxPopCurrent(&popped), "restoring the thread's context");
}

}  // namespace cudart_lite
