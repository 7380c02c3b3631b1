// Checks the attributes of kernels, launches, streams and nodes, and the values of those that are enums or flags.
#pragma once

#include "driver/known_values.h"

namespace cudart_lite_impl {

cudaError_t check_function_attribute(const cudaFuncAttribute& attribute, int value);
cudaError_t check_attribute_id(const cudaLaunchAttributeID& id);
// Streams and kernel nodes take the same attributes as launches.
cudaError_t check_attribute(const cudaLaunchAttributeID& id, const cudaLaunchAttributeValue& value);
cudaError_t check_launch_attributes(const cudaLaunchConfig_t& config);

inline cudaError_t check_cache_config(const cudaFuncCache& config) { return check_enum(config, 3, "cacheConfig"); }
inline cudaError_t check_bank_config(const cudaSharedMemConfig& config) { return check_enum(config, 2, "config"); }

}  // namespace cudart_lite_impl
