// A kernel's attributes, handles and occupancy.
#include "cudart_lite/attribute_checks.h"
#include "cudart_lite/entry.h"
#include "cudart_lite/launch_attributes.h"
#include "cudart_lite/same_layout.h"
#include "scene/kernel_settings.h"

using namespace cudart_lite_impl;

static_assert(same_value(cudaFuncAttributeMaxDynamicSharedMemorySize,
                         CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) &&
              same_value(cudaFuncAttributeClusterSchedulingPolicyPreference,
                         CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE) &&
              same_value(cudaFuncCachePreferEqual, CU_FUNC_CACHE_PREFER_EQUAL) &&
              same_value(cudaSharedMemBankSizeEightByte, CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE) &&
              same_value(cudaOccupancyDisableCachingOverride, CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE));

namespace {

// An entry point whose body works on the kernel's CUfunction in the current scene.
template <class Body>
cudaError_t function_entry(const void* kernel, Body&& body, const char* name = CALLER_NAME) {
  return entry(
      [&] {
        CUfunction function = nullptr;
        TRY(find_function(kernel, function));
        return body(function);
      },
      name);
}

template <class Field>
cudaError_t read_function_attribute(Field& field, CUfunction_attribute attribute, CUfunction function) {
  int value = 0;
  TRY(cu::FuncGetAttribute(&value, attribute, function));
  field = value;
  return cudaSuccess;
}

cudaError_t read_function_attributes(cudaFuncAttributes& out, CUfunction function) {
#define READ(field, attribute) TRY(read_function_attribute(out.field, CU_FUNC_ATTRIBUTE_##attribute, function))
  READ(sharedSizeBytes, SHARED_SIZE_BYTES);
  READ(constSizeBytes, CONST_SIZE_BYTES);
  READ(localSizeBytes, LOCAL_SIZE_BYTES);
  READ(maxThreadsPerBlock, MAX_THREADS_PER_BLOCK);
  READ(numRegs, NUM_REGS);
  READ(ptxVersion, PTX_VERSION);
  READ(binaryVersion, BINARY_VERSION);
  READ(cacheModeCA, CACHE_MODE_CA);
  READ(maxDynamicSharedSizeBytes, MAX_DYNAMIC_SHARED_SIZE_BYTES);
  READ(preferredShmemCarveout, PREFERRED_SHARED_MEMORY_CARVEOUT);
#if CUDART_VERSION >= 12000
  READ(clusterDimMustBeSet, CLUSTER_SIZE_MUST_BE_SET);
  READ(requiredClusterWidth, REQUIRED_CLUSTER_WIDTH);
  READ(requiredClusterHeight, REQUIRED_CLUSTER_HEIGHT);
  READ(requiredClusterDepth, REQUIRED_CLUSTER_DEPTH);
  READ(clusterSchedulingPolicyPreference, CLUSTER_SCHEDULING_POLICY_PREFERENCE);
  READ(nonPortableClusterSizeAllowed, NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
#endif
#undef READ
  return cudaSuccess;
}

template <class Query>
cudaError_t query_clusters(Query query, int* result, CUfunction function, const cudaLaunchConfig_t* config) {
  Launch launch;
  TRY(require(result, "the result"));
  TRY(configured_launch(config, nullptr, nullptr, launch));
  const CUlaunchConfig converted = driver_config(launch);
  return query(result, function, &converted);
}

}  // namespace

extern "C" {

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return function_entry(kernel, [&](CUfunction function) {
    TRY(require(attributes, "attr"));
    return read_function_attributes(*attributes, function);
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return entry([&] {
    KernelSettings settings;
    TRY(settings.find(kernel));
    TRY(check_function_attribute(attribute, value));
    return settings.set_attribute(static_cast<CUfunction_attribute>(attribute), value);
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache config) {
  return entry([&] {
    KernelSettings settings;
    TRY(settings.find(kernel));
    TRY(check_cache_config(config));
    return settings.set_cache_config(static_cast<CUfunc_cache>(config));
  });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* kernel, cudaSharedMemConfig config) {
  return function_entry(kernel, [&](CUfunction function) {
    TRY(check_bank_config(config));
    return cu::FuncSetSharedMemConfig(function, static_cast<CUsharedconfig>(config));
  });
}

#if CUDART_VERSION >= 12030
cudaError_t cudaFuncGetName(const char** name, const void* kernel) {
  return function_entry(kernel, [&](CUfunction function) { return cu::FuncGetName(name, function); });
}
#endif

#if CUDART_VERSION >= 12040
cudaError_t cudaFuncGetParamInfo(const void* kernel, size_t index, size_t* offset, size_t* size) {
  return function_entry(kernel,
                        [&](CUfunction function) { return cu::FuncGetParamInfo(function, index, offset, size); });
}
#endif

#if CUDART_VERSION >= 13020
cudaError_t cudaFuncGetParamCount(const void* kernel, size_t* count) {
  return function_entry(kernel, [&](CUfunction function) { return cu::FuncGetParamCount(function, count); });
}
#endif

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* kernel) {
  return entry([&] {
    Resolved* resolved = nullptr;
    TRY(find_registered_kernel(kernel, resolved));
    resolved->library->hand_out(resolved->function, CodeKind::kFunction, last_usable_context());
    if (function != nullptr) *function = resolved->function;
    return cudaSuccess;
  });
}

#if CUDART_VERSION >= 12010
cudaError_t cudaGetKernel(cudaKernel_t* handle, const void* kernel) {
  return entry([&] {
    Resolved* resolved = nullptr;
    TRY(require(handle, "kernelPtr"));
    TRY(find_registered_kernel(kernel, resolved));
    TRY(resolved->library->kernel_of(*resolved, *handle));
    resolved->library->hand_out(*handle, CodeKind::kKernel);
    return cudaSuccess;
  });
}
#endif

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int block_size,
                                                                   size_t shared_bytes, unsigned flags) {
  return function_entry(kernel, [&](CUfunction function) {
    TRY(check_flags(flags, cudaOccupancyDisableCachingOverride));
    return cu::OccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, block_size, shared_bytes, flags);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int block_size,
                                                          size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernel, block_size, shared_bytes,
                                                                cudaOccupancyDefault);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* kernel, int blocks, int block_size) {
  return function_entry(kernel, [&](CUfunction function) {
    TRY(require(bytes, "dynamicSmemSize"));
    return cu::OccupancyAvailableDynamicSMemPerBlock(bytes, function, blocks, block_size);
  });
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* kernel, const cudaLaunchConfig_t* config) {
  return function_entry(kernel, [&](CUfunction function) {
    return query_clusters(cu::OccupancyMaxActiveClusters, clusters, function, config);
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* size, const void* kernel, const cudaLaunchConfig_t* config) {
  return function_entry(kernel, [&](CUfunction function) {
    return query_clusters(cu::OccupancyMaxPotentialClusterSize, size, function, config);
  });
}

}  // extern "C"
