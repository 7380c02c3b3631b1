// Device properties, attributes, limits and settings.
#include <algorithm>
#include <cctype>

#include "tests/conformance/binds_context.h"
#include "tests/conformance/cases.h"
#include "tests/conformance/driver_contexts.h"

constexpr int kNoDevice = 99;

static int attribute(cudaDeviceAttr which) {
  int value = -1;
  cudaDeviceGetAttribute(&value, which, 0);
  return value;
}

CASE(queries_create_no_context) {
  cudaDeviceProp prop;
  int value = 0;
  char id[32] = "";
  SHOW_BINDING(cudaGetDeviceProperties(&prop, 0));
  SHOW_BINDING(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 0));
  SHOW_BINDING(cudaChooseDevice(&value, &prop));
  SHOW_BINDING(cudaDeviceGetPCIBusId(id, sizeof id, 0));
  SHOW_BINDING(cudaDeviceGetByPCIBusId(&value, id));
  VALUE(primary_active());
  SHOW_BINDING(cudaDeviceSynchronize());
  VALUE(primary_active());
}

CASE(settings_need_a_context) {
  size_t size = 0;
  int least = 0;
  cudaFuncCache cache;
  cudaSharedMemConfig banks;
  SHOW_BINDING(cudaDeviceGetLimit(&size, cudaLimitStackSize));
  SHOW_BINDING(cudaDeviceSetLimit(cudaLimitStackSize, size));
  SHOW_BINDING(cudaDeviceGetCacheConfig(&cache));
  SHOW_BINDING(cudaDeviceSetCacheConfig(cache));
  SHOW_BINDING(cudaDeviceGetSharedMemConfig(&banks));
  SHOW_BINDING(cudaDeviceSetSharedMemConfig(banks));
  SHOW_BINDING(cudaDeviceGetStreamPriorityRange(&least, nullptr));
  SHOW_BINDING(cudaCtxResetPersistingL2Cache());
}

// Prints every word of the struct, so that a field left out shows whatever the toolkit calls it.
CASE(every_property) {
  cudaDeviceProp prop;
  memset(&prop, CUDART_VERSION >= 13000 ? 0x55 : 0, sizeof prop);
  SHOW(cudaGetDeviceProperties(&prop, 0));
  printf("~name %s\n", prop.name);
  for (size_t offset = offsetof(cudaDeviceProp, uuid); offset < sizeof prop; offset += sizeof(int)) {
    int word = 0;
    memcpy(&word, reinterpret_cast<char*>(&prop) + offset, sizeof word);
    printf("~word at %zu = %d\n", offset, word);
  }
  VALUE(prop.warpSize);
  VALUE(prop.maxThreadsPerBlock);
  VALUE(prop.maxThreadsDim[2]);
  VALUE(prop.maxGridSize[0]);
  VALUE(prop.sharedMemPerBlock);
  VALUE(prop.totalConstMem);
  VALUE(prop.unifiedAddressing);
  VALUE(prop.totalGlobalMem > 0);
  VALUE(prop.major == attribute(cudaDevAttrComputeCapabilityMajor));
  VALUE(prop.multiProcessorCount == attribute(cudaDevAttrMultiProcessorCount));
  VALUE(prop.maxTexture3D[1] == attribute(cudaDevAttrMaxTexture3DHeight));
  SHOW(cudaGetDeviceProperties(nullptr, 0));
  SHOW(cudaGetDeviceProperties(&prop, -1));
  SHOW(cudaGetDeviceProperties(&prop, kNoDevice));
  SHOW(cudaGetDeviceProperties(nullptr, kNoDevice));
}

CASE(every_attribute) {
  for (int which = 1; which < 152; ++which) {
    int value = -7;
    const cudaError_t result = cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(which), 0);
    printf("~attribute %d -> %d, %d\n", which, result, value);
  }
  cudaGetLastError();
  int value = -7;
  SHOW(cudaDeviceGetAttribute(nullptr, cudaDevAttrWarpSize, 0));
  SHOW(cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(0), 0));
  SHOW(cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(255), 0));
  SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, -1));
  SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, kNoDevice));
  SHOW(cudaDeviceGetAttribute(nullptr, cudaDevAttrWarpSize, kNoDevice));
  VALUE(value);
}

CASE(choose_device) {
  cudaDeviceProp wanted = {};
  int device = -1;
  SHOW(cudaChooseDevice(&device, &wanted));
  VALUE(device);
  wanted.major = 99;
  device = -1;
  SHOW(cudaChooseDevice(&device, &wanted));
  VALUE(device);
  SHOW(cudaChooseDevice(nullptr, &wanted));
  SHOW(cudaChooseDevice(&device, nullptr));
}

CASE(pci_ids) {
  char id[32] = "";
  int device = -1;
  SHOW(cudaDeviceGetPCIBusId(id, sizeof id, 0));
  printf("~%s\n", id);
  SHOW(cudaDeviceGetByPCIBusId(&device, id));
  VALUE(device);
  std::transform(id, id + strlen(id), id, tolower);
  SHOW(cudaDeviceGetByPCIBusId(&device, id));
  SHOW(cudaDeviceGetByPCIBusId(nullptr, id));
  device = -1;
  SHOW(cudaDeviceGetByPCIBusId(&device, nullptr));
  SHOW(cudaDeviceGetByPCIBusId(&device, "nonsense"));
  SHOW(cudaDeviceGetByPCIBusId(&device, "ffff:ff:1f.0"));
  VALUE(device);
  SHOW(cudaDeviceGetPCIBusId(id, 5, 0));
  SHOW(cudaDeviceGetPCIBusId(id, 0, 0));
  SHOW(cudaDeviceGetPCIBusId(id, -1, 0));
  SHOW(cudaDeviceGetPCIBusId(nullptr, sizeof id, 0));
  SHOW(cudaDeviceGetPCIBusId(id, sizeof id, kNoDevice));
}

CASE(limits) {
  size_t size = 0;
  for (int limit = 0; limit <= cudaLimitPersistingL2CacheSize; ++limit) {
    const cudaError_t result = cudaDeviceGetLimit(&size, static_cast<cudaLimit>(limit));
    printf("~limit %d -> %d, %zu\n", limit, result, size);
  }
  cudaGetLastError();
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
  SHOW(cudaDeviceGetLimit(&size, cudaLimitStackSize));
  VALUE(size);
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  SHOW(cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize));
  VALUE(size);
  SHOW(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 16 << 20));
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, size_t{1} << 40));
  SHOW(cudaDeviceGetLimit(nullptr, cudaLimitStackSize));
  SHOW(cudaDeviceGetLimit(&size, static_cast<cudaLimit>(99)));
  SHOW(cudaDeviceSetLimit(static_cast<cudaLimit>(99), 1));
}

CASE(cache_and_shared_memory) {
  cudaFuncCache cache;
  SHOW(cudaDeviceGetCacheConfig(&cache));
  VALUE(cache);
  SHOW(cudaDeviceSetCacheConfig(cudaFuncCachePreferShared));
  SHOW(cudaDeviceGetCacheConfig(&cache));
  VALUE(cache);
  SHOW(cudaDeviceSetCacheConfig(static_cast<cudaFuncCache>(9)));
  SHOW(cudaDeviceGetCacheConfig(nullptr));
  cudaSharedMemConfig banks;
  SHOW(cudaDeviceSetSharedMemConfig(cudaSharedMemBankSizeFourByte));
  SHOW(cudaDeviceGetSharedMemConfig(&banks));
  VALUE(banks);
  SHOW(cudaDeviceSetSharedMemConfig(static_cast<cudaSharedMemConfig>(9)));
  SHOW(cudaDeviceGetSharedMemConfig(nullptr));
  SHOW(cudaCtxResetPersistingL2Cache());
}

CASE(priority_range) {
  int least = 9, greatest = 9;
  SHOW(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  VALUE(least);
  VALUE(greatest < least);
  MACHINE_VALUE(greatest);
  SHOW(cudaDeviceGetStreamPriorityRange(nullptr, &greatest));
  SHOW(cudaDeviceGetStreamPriorityRange(nullptr, nullptr));
}

#if CUDART_VERSION >= 12040
static void on_notification(cudaAsyncNotificationInfo_t*, void*, cudaAsyncCallbackHandle_t) {}

CASE(async_notifications) {
  cudaAsyncCallbackHandle_t handle = nullptr, other = nullptr;
  SHOW_BINDING(cudaDeviceRegisterAsyncNotification(0, on_notification, nullptr, &handle));
  VALUE(handle != nullptr);
  SHOW(cudaDeviceRegisterAsyncNotification(0, nullptr, nullptr, &other));
  SHOW(cudaDeviceRegisterAsyncNotification(kNoDevice, on_notification, nullptr, &other));
  SHOW(cudaDeviceUnregisterAsyncNotification(kNoDevice, handle));
  SHOW_BINDING(cudaDeviceUnregisterAsyncNotification(0, handle));
  SHOW(cudaDeviceUnregisterAsyncNotification(0, nullptr));
}
#endif

#if CUDART_VERSION >= 13000
CASE(host_atomics) {
  const cudaAtomicOperation operations[] = {cudaAtomicOperationIntegerAdd, cudaAtomicOperationCAS};
  const cudaAtomicOperation unknown = static_cast<cudaAtomicOperation>(99);
  unsigned capabilities[2] = {77, 77};
  SHOW_BINDING(cudaDeviceGetHostAtomicCapabilities(capabilities, operations, 2, 0));
  MACHINE_VALUE(capabilities[0]);
  MACHINE_VALUE(capabilities[1]);
  SHOW(cudaDeviceGetHostAtomicCapabilities(capabilities, operations, 0, 0));
  SHOW(cudaDeviceGetHostAtomicCapabilities(capabilities, &unknown, 1, 0));
  SHOW(cudaDeviceGetHostAtomicCapabilities(capabilities, operations, 2, kNoDevice));
  SHOW(cudaDeviceGetHostAtomicCapabilities(nullptr, operations, 2, 0));
  SHOW(cudaDeviceGetHostAtomicCapabilities(capabilities, nullptr, 2, 0));
}
#endif
