#include "simulator/core/kernel_settings.h"

#include <map>
#include <string>

#include "simulator/core/attributes.h"

namespace cudart_lite_impl::sim {
namespace {

struct KernelRun {
  uint64_t number = 0;
  KernelSettings settings{};
};

auto& last_runs = *new std::map<std::string, KernelRun>;
constinit uint64_t kernel_runs = 0;

CUfunc_cache cache_config_of(const Function& function) {
  if (function.cache_config != CU_FUNC_CACHE_PREFER_NONE) return function.cache_config;
  const Library* library = function.module == nullptr ? nullptr : function.module->library;
  if (library != nullptr && !library->kernels.empty() && library->kernels[function.index]) {
    const auto& by_device = library->kernels[function.index]->cache_configs;
    const auto set = by_device.find(function.context->device.ordinal);
    if (set != by_device.end() && set->second != CU_FUNC_CACHE_PREFER_NONE) return set->second;
  }
  return function.context->cache_config;
}

void take_attribute(KernelSettings& settings, CUlaunchAttributeID id, const CUlaunchAttributeValue& value) {
  if (id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW) {
    settings.window = value.accessPolicyWindow.num_bytes == 0 ? nullptr : value.accessPolicyWindow.base_ptr;
  }
  if (id == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN) settings.synchronization_domain = value.memSyncDomain;
  if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY) settings.priority = value.priority;
  if (id == CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
    settings.carve_out = static_cast<int>(value.sharedMemCarveout);
  }
}

}  // namespace

void take_settings(KernelSettings& settings, const Function& function) {
  settings.carve_out = get_attribute(function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
  settings.cache_config = cache_config_of(function);
}

void take_settings(KernelSettings& settings, const Stream& stream) {
  settings.priority = stream.priority;
  for (const auto& [id, value] : stream.attributes) take_attribute(settings, id, value);
}

void take_settings(KernelSettings& settings, std::span<const CUlaunchAttribute> attributes) {
  for (const CUlaunchAttribute& attribute : attributes) take_attribute(settings, attribute.id, attribute.value);
}

void note_run(const Function& function, const KernelSettings& settings) {
  last_runs[function.code().name] = {++kernel_runs, settings};
}

const KernelSettings* find_last_run(std::string_view part) {
  const KernelRun* last = nullptr;
  for (const auto& [name, run] : last_runs) {
    if (name.find(part) != std::string::npos && (last == nullptr || run.number > last->number)) last = &run;
  }
  return last == nullptr ? nullptr : &last->settings;
}

}  // namespace cudart_lite_impl::sim
