#include "scene/kernel_settings.h"

#include "scene/current.h"
#include "scene/lookup.h"

namespace cudart_lite_impl {

cudaError_t KernelSettings::find(Resolved& kernel) {
  own_ = &kernel;
  function_ = kernel.function;
  return kernel.library->kernel_of(kernel, kernel_);
}

cudaError_t KernelSettings::find(const void* kernel) {
  Instance* instance = nullptr;
  TRY(current_instance(instance));
  TRY(resolve_in(*instance, kernel, cudartLiteSymbolKernel, own_));
  if (own_ != nullptr) return find(*own_);
  TRY(find_foreign_function(kernel, function_));
  if (Resolved* own = instance->scene->kernel_behind(function_, instance->context.id)) return find(*own);
  if (function_ != kernel) kernel_ = as_kernel(kernel);
  return cudaSuccess;
}

template <class Call, class... Arguments>
cudaError_t KernelSettings::apply(bool changes, Call call, Arguments... arguments) const {
  if (!changes) return call.unordered(arguments...);
  if (own_ == nullptr) return call(arguments...);
  TRY(call.ordered(arguments...));
  own_->library->note_new_settings(*own_);
  exchange_cache_config(function_, kUnknownCacheConfig);
  return cudaSuccess;
}

bool KernelSettings::has(CUfunction_attribute attribute, int value) const {
  int current = 0;
  return cu::FuncGetAttribute(&current, attribute, function_) == cudaSuccess && current == value;
}

cudaError_t KernelSettings::set_attribute(CUfunction_attribute attribute, int value) const {
  CUdevice device = 0;
  const bool changes = !has(attribute, value);
  if (kernel_ != nullptr) {
    TRY(cu::CtxGetDevice(&device));
    TRY(apply(changes, cu::KernelSetAttribute, attribute, value, kernel_, device));
    // What the host has set on the function itself hides the kernel's value.
    if (!changes || has(attribute, value)) return cudaSuccess;
  }
  return apply(changes, cu::FuncSetAttribute, function_, attribute, value);
}

cudaError_t KernelSettings::set_cache_config(CUfunc_cache config) const {
  CUdevice device = 0;
  TRY(cu::CtxGetDevice(&device));
  const uint32_t stamp = setting_changes.finished();
  const bool changes = own_ == nullptr || own_->cache_config != config || own_->cache_config_stamp != stamp;
  if (own_ == nullptr) exchange_cache_config(function_, kUnknownCacheConfig);
  TRY(kernel_ == nullptr ? apply(changes, cu::FuncSetCacheConfig, function_, config)
                         : apply(changes, cu::KernelSetCacheConfig, kernel_, config, device));
  if (own_ == nullptr) return cudaSuccess;
  own_->cache_config = config;
  own_->chosen_cache_config = config;
  own_->cache_config_stamp = stamp;
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
