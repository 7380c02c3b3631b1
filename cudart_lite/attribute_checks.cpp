#include "cudart_lite/attribute_checks.h"

#include <cstddef>
#include <cstdint>

namespace cudart_lite_impl {
namespace {

// An enum within an attribute's value. Older toolkits lack some of the names.
struct AttributeField {
  uint8_t id, offset, last;
  char name[37];
};

constexpr uint8_t kEventFlags = offsetof(cudaLaunchAttributeValue, programmaticEvent.flags);
constexpr AttributeField kAttributeFields[] = {
    {3, 0, 4, "syncPolicy"},
    {5, 0, 2, "clusterSchedulingPolicyPreference"},
    {7, kEventFlags, 1, "programmaticEvent.flags"},
    {10, 0, 1, "memSyncDomain"},
    {12, kEventFlags, 1, "launchCompletionEvent.flags"},
    {14, 0, 100, "sharedMemCarveout"},
};

}  // namespace

cudaError_t check_function_attribute(const cudaFuncAttribute& attribute, int value) {
  TRY(check_enum(attribute, 15, "attr"));
  if (attribute == cudaFuncAttributeClusterSchedulingPolicyPreference) return check_enum(value, 2, "the policy");
  if (attribute != cudaFuncAttributePreferredSharedMemoryCarveout) return cudaSuccess;
  return value == cudaSharedmemCarveoutDefault ? cudaSuccess : check_enum(value, 100, "the carve-out");
}

cudaError_t check_attribute_id(const cudaLaunchAttributeID& id) { return check_enum(id, 16, "the attribute's id"); }

cudaError_t check_attribute(const cudaLaunchAttributeID& id, const cudaLaunchAttributeValue& value) {
  TRY(check_attribute_id(id));
  for (const AttributeField& field : kAttributeFields) {
    if (field.id != id) continue;
    int number = 0;
    memcpy(&number, reinterpret_cast<const char*>(&value) + field.offset, sizeof number);
    return check_enum(number, field.last, field.name);
  }
  return cudaSuccess;
}

cudaError_t check_launch_attributes(const cudaLaunchConfig_t& config) {
  TRY(require(config.attrs, "config->attrs"));
  for (unsigned i = 0; i < config.numAttrs; ++i) TRY(check_attribute(config.attrs[i].id, config.attrs[i].val));
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
