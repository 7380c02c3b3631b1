// Function attributes and occupancy.
#include "tests/conformance/cases.h"

__constant__ float factors[8];
__global__ void __launch_bounds__(256) scale(float* values, char which, double extra) {
  __shared__ float tile[256];
  tile[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = tile[255 - threadIdx.x] * factors[which] + extra;
}
__global__ void idle() {}
static void on_host() {}

static const void* const kernel = reinterpret_cast<const void*>(scale);
static const void* const empty = reinterpret_cast<const void*>(idle);
static const void* const stranger = reinterpret_cast<const void*>(on_host);
static const void* const none = nullptr;

CASE(get_attributes) {
  cudaFuncAttributes attributes;
  memset(&attributes, CUDART_VERSION >= 12000 ? 0x55 : 0, sizeof attributes);
  SHOW(cudaFuncGetAttributes(&attributes, kernel));
  VALUE(attributes.sharedSizeBytes);
  VALUE(attributes.maxThreadsPerBlock);
  VALUE(attributes.maxDynamicSharedSizeBytes);
  VALUE(attributes.preferredShmemCarveout);
  for (size_t i = 0; i < sizeof attributes / sizeof(int); ++i) MACHINE_VALUE(reinterpret_cast<int*>(&attributes)[i]);
  SHOW(cudaFuncGetAttributes(nullptr, kernel));
  SHOW(cudaFuncGetAttributes(&attributes, none));
  SHOW(cudaFuncGetAttributes(&attributes, stranger));
}

CASE(set_attributes) {
  cudaFuncAttributes attributes{};
  SHOW_LAUNCH(idle<<<1, 1, 65536>>>());
  SHOW(cudaFuncSetAttribute(empty, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536));
  SHOW_LAUNCH(idle<<<1, 1, 65536>>>());
  SHOW(cudaFuncSetAttribute(empty, cudaFuncAttributePreferredSharedMemoryCarveout, 50));
  SHOW(cudaFuncGetAttributes(&attributes, empty));
  VALUE(attributes.maxDynamicSharedSizeBytes);
  VALUE(attributes.preferredShmemCarveout);
  SHOW(cudaFuncSetAttribute(empty, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 30));
  SHOW(cudaFuncSetAttribute(empty, cudaFuncAttributeMaxDynamicSharedMemorySize, -2));
  SHOW(cudaFuncSetAttribute(empty, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  SHOW(cudaFuncSetAttribute(empty, static_cast<cudaFuncAttribute>(0), 1));
  SHOW(cudaFuncSetAttribute(empty, static_cast<cudaFuncAttribute>(99), 1));
  SHOW(cudaFuncSetAttribute(none, cudaFuncAttributeMaxDynamicSharedMemorySize, 1));
  SHOW(cudaFuncSetAttribute(stranger, cudaFuncAttributeMaxDynamicSharedMemorySize, 1));
  SHOW(cudaFuncSetCacheConfig(empty, cudaFuncCachePreferL1));
  SHOW(cudaFuncSetCacheConfig(empty, static_cast<cudaFuncCache>(9)));
  SHOW(cudaFuncSetCacheConfig(none, cudaFuncCachePreferL1));
  SINCE(13000) SHOW(cudaFuncSetCacheConfig(stranger, cudaFuncCachePreferL1));
  SHOW(cudaFuncSetSharedMemConfig(empty, cudaSharedMemBankSizeEightByte));
  SHOW(cudaFuncSetSharedMemConfig(empty, static_cast<cudaSharedMemConfig>(9)));
  SHOW(cudaFuncSetSharedMemConfig(none, cudaSharedMemBankSizeDefault));
  SINCE(13000) SHOW(cudaFuncSetSharedMemConfig(stranger, cudaSharedMemBankSizeDefault));
}

CASE(occupancy) {
  int blocks = -1;
  size_t bytes = 0;
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, 256, 0));
  VALUE(blocks > 0);
  MACHINE_VALUE(blocks);
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, kernel, 64, 20000, cudaOccupancyDefault));
  MACHINE_VALUE(blocks);
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, 4096, 0));
  VALUE(blocks);
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, 0, 0));
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(nullptr, kernel, 32, 0));
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, none, 32, 0));
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, stranger, 32, 0));
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, kernel, 32, 0, 8));
  SHOW(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, kernel, 4, 128));
  MACHINE_VALUE(bytes);
  SHOW(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, kernel, 0, 128));
  SHOW(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, stranger, 4, 128));
  int grid = 0;
  int block = 0;
  SHOW(cudaOccupancyMaxPotentialBlockSize(&grid, &block, scale));
  MACHINE_VALUE(grid);
  VALUE(block);
}

CASE(handles) {
  cudaFunction_t function = nullptr;
  SHOW(cudaGetFuncBySymbol(&function, none));
  SHOW(cudaGetFuncBySymbol(&function, stranger));
  SINCE(13000) SHOW(cudaGetFuncBySymbol(nullptr, kernel));
}

#if CUDART_VERSION >= 12080
CASE(names_and_parameters) {
  const char* name = "";
  size_t offset = 0;
  size_t size = 0;
  SHOW(cudaFuncGetName(&name, kernel));
  puts(name);
  SHOW(cudaFuncGetName(nullptr, kernel));
  SHOW(cudaFuncGetName(&name, none));
  SHOW(cudaFuncGetName(&name, stranger));
  SHOW(cudaFuncGetParamInfo(kernel, 2, &offset, &size));
  VALUE(offset);
  VALUE(size);
  SHOW(cudaFuncGetParamInfo(kernel, 3, &offset, &size));
  SHOW(cudaFuncGetParamInfo(kernel, 0, &offset, nullptr));
  SHOW(cudaFuncGetParamInfo(kernel, 0, nullptr, &size));
  SHOW(cudaFuncGetParamInfo(stranger, 0, &offset, &size));
}

CASE(kernel_handles) {
  cudaKernel_t handle = nullptr;
  SHOW(cudaGetKernel(&handle, none));
  SHOW(cudaGetKernel(&handle, stranger));
  SHOW(cudaGetKernel(&handle, kernel));
  const void* const by_handle = handle;
  cudaFuncAttributes attributes{};
  int blocks = 0;
  const char* name = "";
  SHOW(cudaKernelSetAttributeForDevice(handle, cudaFuncAttributeMaxDynamicSharedMemorySize, 70000, 0));
  SHOW(cudaFuncGetAttributes(&attributes, by_handle));
  VALUE(attributes.maxDynamicSharedSizeBytes);
  SHOW(cudaFuncSetAttribute(by_handle, cudaFuncAttributeMaxDynamicSharedMemorySize, 80000));
  SHOW(cudaFuncGetAttributes(&attributes, kernel));
  VALUE(attributes.maxDynamicSharedSizeBytes);
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, by_handle, 64, 0));
  SHOW(cudaFuncGetName(&name, by_handle));
  puts(name);
  SHOW(cudaKernelSetAttributeForDevice(handle, cudaFuncAttributeMaxDynamicSharedMemorySize, 1, 99));
  SHOW(cudaKernelSetAttributeForDevice(handle, static_cast<cudaFuncAttribute>(99), 1, 0));
  SHOW(cudaKernelSetAttributeForDevice(nullptr, cudaFuncAttributeMaxDynamicSharedMemorySize, 1, 0));
}

CASE(null_kernel_handle) { SHOW(cudaGetKernel(nullptr, kernel)); }
#endif
