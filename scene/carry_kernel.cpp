#include "scene/carry_kernel.h"

#include "scene/counterparts.h"
#include "scene/kernel_settings.h"

namespace cudart_lite_impl {
namespace {

// Carries over an attribute that the host has set.
cudaError_t copy_attribute(CUfunction from, const KernelSettings& to, CUfunction_attribute attribute, int unset) {
  int value = 0;
  TRY(cu::FuncGetAttribute(&value, attribute, from));
  return value != unset ? to.set_attribute(attribute, value) : cudaSuccess;
}

// A cluster size in the source is the programmer's: the old code's is not carried, and the new code's wins.
cudaError_t copy_cluster_size(const Resolved& old, const Resolved& fresh, const KernelSettings& to,
                              PristineCopy& pristine) {
  for (const auto attribute : {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
                               CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH}) {
    int value = 0;
    int compiled = 0;
    TRY(cu::FuncGetAttribute(&value, attribute, old.function));
    TRY(cu::FuncGetAttribute(&compiled, attribute, fresh.function));
    if (value == 0 || compiled != 0) continue;
    Resolved original;
    TRY(pristine.look_up(old.name, original));
    TRY(cu::FuncGetAttribute(&compiled, attribute, original.function));
    if (value != compiled) TRY(to.set_attribute(attribute, value));
  }
  return cudaSuccess;
}

// One that was set on the function, through the driver archive, hides the kernel's.
cudaError_t copy_cache_config(const Resolved& old, const KernelSettings& to) {
  int config = exchange_cache_config(old.function, kUnknownCacheConfig);
  exchange_cache_config(old.function, config);
  if (config == kUnknownCacheConfig) config = old.chosen_cache_config;
  return config != CU_FUNC_CACHE_PREFER_NONE ? to.set_cache_config(static_cast<CUfunc_cache>(config)) : cudaSuccess;
}

cudaError_t copy_settings(const Resolved& old, Resolved& fresh, PristineCopy& pristine) {
  constexpr int kDefaultSharedBytes = 48 * 1024;
  int static_bytes = 0;
  KernelSettings settings;
  TRY(settings.find(fresh));
  TRY(cu::FuncGetAttribute(&static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, old.function));
  TRY(copy_attribute(old.function, settings, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                     kDefaultSharedBytes - static_bytes));
  TRY(copy_attribute(old.function, settings, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, -1));
  TRY(copy_attribute(old.function, settings, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 0));
  TRY(copy_attribute(old.function, settings, CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, 0));
  TRY(copy_cluster_size(old, fresh, settings, pristine));
  return copy_cache_config(old, settings);
}

}  // namespace

cudaError_t carry_kernel(Resolved& old, Resolved& fresh, PristineCopy& pristine) {
  TRY(old.read_parameters());
  TRY(fresh.read_parameters());
  if (old.parameters != fresh.parameters) {
    return fail(cudaErrorInvalidValue, "the parameters of %s have changed in number, size or alignment",
                name_in_source(old.name).c_str());
  }
  const cudaError_t error = copy_settings(old, fresh, pristine);
  if (error == cudaSuccess) return error;
  return fail_while(error, "cannot give the new %.400s the old one's attributes", name_in_source(old.name).c_str());
}

}  // namespace cudart_lite_impl
