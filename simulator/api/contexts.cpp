// Primary and created contexts, the thread's stack of them, and their settings.
#include <bit>

#include "simulator/core/capture.h"
#include "simulator/core/context.h"
#include "simulator/core/entry.h"
#include "simulator/core/pool.h"

namespace cudart_lite_impl::sim {
namespace {

constexpr unsigned kContextApiVersion = 3020;

unsigned checked_flags(unsigned flags) {
  require((flags & ~CU_CTX_FLAGS_MASK) == 0 && std::popcount(flags & CU_CTX_SCHED_MASK) <= 1);
  return flags;
}

void primary_retain(CUcontext* handle, CUdevice ordinal) {
  require(handle != nullptr);
  Device& device = get_device(ordinal);
  require(device.compute_mode != CU_COMPUTEMODE_PROHIBITED, CUDA_ERROR_UNKNOWN);
  require(device.compute_mode != CU_COMPUTEMODE_EXCLUSIVE_PROCESS, CUDA_ERROR_DEVICE_UNAVAILABLE);
  activate(primary_context(device));
  ++device.primary_references;
  *handle = device.primary->as<CUcontext>();
}

void primary_release(CUdevice ordinal) {
  Device& device = get_device(ordinal);
  require(device.primary_references > 0, CUDA_ERROR_INVALID_CONTEXT);
  if (--device.primary_references == 0) deactivate(*device.primary);
}

void primary_reset(CUdevice ordinal) {
  Context& context = primary_context(get_device(ordinal));
  deactivate(context);
  context.flags = 0;
}

void primary_set_flags(CUdevice ordinal, unsigned flags) {
  Context& context = primary_context(get_device(ordinal));
  require((flags & CU_CTX_MAP_HOST) == 0);
  context.flags = checked_flags(flags);
}

void primary_get_state(CUdevice ordinal, unsigned* flags, int* active) {
  const Context& context = primary_context(get_device(ordinal));
  required(flags) = context.flags;
  required(active) = context.active ? 1 : 0;
}

void ctx_create(CUcontext* handle, unsigned flags, CUdevice ordinal) {
  require(handle != nullptr);
  checked_flags(flags);
  auto& context = create<Context>(nullptr, get_device(ordinal), false);
  try {
    context.flags = flags;
    activate(context);
    this_thread().contexts.push_back(share(context));
  } catch (...) {
    deactivate(context);
    destroy(context);
    throw;
  }
  *handle = context.as<CUcontext>();
}

void ctx_create_11040(CUcontext* handle, CUexecAffinityParam* /*affinity*/, int count, unsigned flags,
                      CUdevice ordinal) {
  require(count == 0, CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY);
  ctx_create(handle, flags, ordinal);
}

void ctx_create_12050(CUcontext* handle, CUctxCreateParams* parameters, unsigned flags, CUdevice ordinal) {
  require(parameters == nullptr || parameters->cigParams == nullptr, CUDA_ERROR_NOT_SUPPORTED);
  ctx_create_11040(handle, nullptr, parameters == nullptr ? 0 : parameters->numExecAffinityParams, flags, ordinal);
}

void ctx_destroy(CUcontext handle) {
  require(handle != nullptr);
  auto& context = get<Context>(handle, CUDA_ERROR_INVALID_CONTEXT);
  require(!context.primary, CUDA_ERROR_INVALID_CONTEXT);
  deactivate(context);
  destroy(context);
  auto& stack = this_thread().contexts;
  if (!stack.empty() && stack.back().get() == &context) stack.pop_back();
}

void ctx_push_current(CUcontext handle) {
  require(handle != nullptr);
  this_thread().contexts.push_back(share(get<Context>(handle, CUDA_ERROR_INVALID_CONTEXT)));
}

void ctx_pop_current(CUcontext* handle) {
  set_optional(handle, top_context().as<CUcontext>());
  this_thread().contexts.pop_back();
}

void ctx_set_current(CUcontext handle) {
  Context* context = handle == nullptr ? nullptr : &get<Context>(handle, CUDA_ERROR_INVALID_CONTEXT);
  auto& stack = this_thread().contexts;
  if (!stack.empty()) stack.pop_back();
  if (context != nullptr) stack.push_back(share(*context));
}

void ctx_get_current(CUcontext* handle) {
  required(handle) = this_thread().contexts.empty() ? nullptr : top_context().as<CUcontext>();
}

void ctx_get_device_of(CUdevice* device, CUcontext handle) {
  const Context& context = handle == nullptr ? top_context() : get<Context>(handle, CUDA_ERROR_INVALID_CONTEXT);
  required(device) = context.device.ordinal;
}

void ctx_get_device(CUdevice* device) { ctx_get_device_of(device, nullptr); }

void ctx_get_flags(unsigned* flags) {
  const Context& context = top_context();
  required(flags) = context.flags | (context.primary && context.active ? CU_CTX_MAP_HOST : 0);
}

void ctx_set_flags(unsigned flags) { current_context().flags = checked_flags(flags); }

void ctx_get_id(CUcontext handle, unsigned long long* id) { required(id) = get_context(handle).id; }

void ctx_get_api_version(CUcontext handle, unsigned* version) {
  get_context(handle);
  required(version) = kContextApiVersion;
}

void ctx_synchronize_one(CUcontext handle) {
  Context& context = get_context(handle);
  forbid_capture(context);
  synchronize(context);
  trim_pools();
}

void ctx_synchronize() { ctx_synchronize_one(nullptr); }

void ctx_get_cache_config(CUfunc_cache* config) { required(config) = current_context().cache_config; }

void ctx_set_cache_config(CUfunc_cache config) {
  Context& context = current_context();
  require(config >= CU_FUNC_CACHE_PREFER_NONE && config <= CU_FUNC_CACHE_PREFER_EQUAL);
  context.cache_config = config;
}

// The bank size is fixed, so setting it has no effect.
void ctx_get_shared_mem_config(CUsharedconfig* config) {
  current_context();
  required(config) = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE;
}

void ctx_set_shared_mem_config(CUsharedconfig config) {
  current_context();
  require(config >= CU_SHARED_MEM_CONFIG_DEFAULT_BANK_SIZE && config <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
}

void ctx_get_stream_priority_range(int* least, int* greatest) {
  current_context();
  set_optional(least, kLeastPriority);
  set_optional(greatest, kGreatestPriority);
}

// There is no cache to reset.
void ctx_reset_persisting_l2_cache() { current_context(); }

}  // namespace

EXPORT(cuDevicePrimaryCtxRetain, 7000, "", primary_retain);
EXPORT(cuDevicePrimaryCtxRelease, 11000, "_v2", primary_release);
EXPORT(cuDevicePrimaryCtxReset, 11000, "_v2", primary_reset);
EXPORT(cuDevicePrimaryCtxSetFlags, 11000, "_v2", primary_set_flags);
EXPORT(cuDevicePrimaryCtxGetState, 7000, "", primary_get_state);
EXPORT(cuCtxCreate, 3020, "_v2", ctx_create);
EXPORT(cuCtxCreate, 11040, "_v3", ctx_create_11040);
EXPORT(cuCtxCreate, 12050, "_v4", ctx_create_12050);
EXPORT(cuCtxDestroy, 4000, "_v2", ctx_destroy);
EXPORT(cuCtxPushCurrent, 4000, "_v2", ctx_push_current);
EXPORT(cuCtxPopCurrent, 4000, "_v2", ctx_pop_current);
EXPORT(cuCtxSetCurrent, 4000, "", ctx_set_current);
EXPORT(cuCtxGetCurrent, 4000, "", ctx_get_current);
EXPORT(cuCtxGetDevice, 2000, "", ctx_get_device);
EXPORT(cuCtxGetFlags, 7000, "", ctx_get_flags);
EXPORT(cuCtxSetFlags, 12010, "", ctx_set_flags);
EXPORT(cuCtxGetId, 12000, "", ctx_get_id);
EXPORT(cuCtxGetApiVersion, 3020, "", ctx_get_api_version);
EXPORT(cuCtxSynchronize, 2000, "", ctx_synchronize);
EXPORT(cuCtxGetCacheConfig, 3020, "", ctx_get_cache_config);
EXPORT(cuCtxSetCacheConfig, 3020, "", ctx_set_cache_config);
EXPORT(cuCtxGetSharedMemConfig, 4020, "", ctx_get_shared_mem_config);
EXPORT(cuCtxSetSharedMemConfig, 4020, "", ctx_set_shared_mem_config);
EXPORT(cuCtxGetStreamPriorityRange, 5050, "", ctx_get_stream_priority_range);
EXPORT(cuCtxResetPersistingL2Cache, 11000, "", ctx_reset_persisting_l2_cache);
#if CUDA_VERSION >= 13000
EXPORT(cuCtxGetDevice, 13000, "_v2", ctx_get_device_of);
EXPORT(cuCtxSynchronize, 13000, "_v2", ctx_synchronize_one);
#endif

}  // namespace cudart_lite_impl::sim
