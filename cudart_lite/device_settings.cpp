// The current context's limits and settings, waiting for it, and a device's notifications.
#include "cudart_lite/attribute_checks.h"
#include "cudart_lite/entry.h"
#include "cudart_lite/same_layout.h"
#include "driver/known_values.h"

using namespace cudart_lite_impl;

static_assert(same_value(cudaLimitStackSize, CU_LIMIT_STACK_SIZE) &&
              same_value(cudaLimitPersistingL2CacheSize, CU_LIMIT_PERSISTING_L2_CACHE_SIZE));
static_assert(same_value(cudaFuncCachePreferEqual, CU_FUNC_CACHE_PREFER_EQUAL));
static_assert(same_value(cudaSharedMemBankSizeEightByte, CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE));

extern "C" {

cudaError_t cudaDeviceSynchronize() {
  return entry([] {
    OwnStream* own = nullptr;
    TRY(find_own_stream(own));
    return own != nullptr ? own->wait_for_all() : cu::CtxSynchronize();
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return entry([&] {
    TRY(check_enum(limit, 9, "limit"));
    return cu::CtxGetLimit(value, static_cast<CUlimit>(limit));
  });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return entry([&] {
    TRY(check_enum(limit, 9, "limit"));
    return cu::CtxSetLimit(static_cast<CUlimit>(limit), value);
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* config) {
  return entry([&] { return cu::CtxGetCacheConfig(as_driver<CUfunc_cache>(config)); });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache config) {
  return entry([&] {
    TRY(check_cache_config(config));
    const auto wanted = static_cast<CUfunc_cache>(config);
    CUfunc_cache current{};
    TRY(cu::CtxGetCacheConfig(&current));
    return wanted == current ? cu::CtxSetCacheConfig.unordered(wanted) : cu::CtxSetCacheConfig(wanted);
  });
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* config) {
  return entry([&] { return cu::CtxGetSharedMemConfig(as_driver<CUsharedconfig>(config)); });
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig config) {
  return entry([&] {
    TRY(check_bank_config(config));
    return cu::CtxSetSharedMemConfig(static_cast<CUsharedconfig>(config));
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return entry([&] { return cu::CtxGetStreamPriorityRange(least, greatest); });
}

cudaError_t cudaCtxResetPersistingL2Cache() {
  return entry_without_context([] { return cu::CtxResetPersistingL2Cache(); });
}

#if CUDART_VERSION >= 12040
static_assert(sizeof(cudaAsyncNotificationInfo_t) == sizeof(CUasyncNotificationInfo) &&
              same_value(cudaAsyncNotificationTypeOverBudget, CU_ASYNC_NOTIFICATION_TYPE_OVER_BUDGET));

cudaError_t cudaDeviceRegisterAsyncNotification(int device, cudaAsyncCallback callback, void* user_data,
                                                cudaAsyncCallbackHandle_t* handle) {
  return entry_on_device(device, [&](CUdevice d) {
    TRY(require(handle, "the handle's address"));
    return cu::DeviceRegisterAsyncNotification(d, reinterpret_cast<CUasyncCallback>(callback), user_data,
                                               as_driver<CUasyncCallbackHandle>(handle));
  });
}

cudaError_t cudaDeviceUnregisterAsyncNotification(int device, cudaAsyncCallbackHandle_t handle) {
  return entry_on_device(device, [&](CUdevice d) {
    TRY(require(handle, "the handle"));
    return cu::DeviceUnregisterAsyncNotification(d, reinterpret_cast<CUasyncCallbackHandle>(handle));
  });
}
#endif

#if CUDART_VERSION < 13000
cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadGetLimit(size_t* value, cudaLimit limit) { return cudaDeviceGetLimit(value, limit); }
cudaError_t cudaThreadSetLimit(cudaLimit limit, size_t value) { return cudaDeviceSetLimit(limit, value); }
cudaError_t cudaThreadGetCacheConfig(cudaFuncCache* config) { return cudaDeviceGetCacheConfig(config); }
cudaError_t cudaThreadSetCacheConfig(cudaFuncCache config) { return cudaDeviceSetCacheConfig(config); }
#endif

}  // extern "C"
