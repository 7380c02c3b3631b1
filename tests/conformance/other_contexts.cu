// Launches on another context's stream, and kernels' attributes across contexts and resets.
// needs-toolkit: 13.0
#include "tests/conformance/cases.h"
#include "tests/conformance/driver_contexts.h"

__device__ int stamp;
__global__ void set_stamp(int value) { stamp = value; }

static int read_stamp() {
  int value = -1;
  cudaDeviceSynchronize();
  cudaMemcpyFromSymbol(&value, stamp, sizeof value);
  return value;
}

static int shared_limit(const void* kernel) {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, kernel) == cudaSuccess ? attributes.maxDynamicSharedSizeBytes : -1;
}

static const void* const kKernel = reinterpret_cast<const void*>(set_stamp);

ISOLATED_CASE(stream_of_another_context) {
  const CUcontext other = create_context(0);
  cudaStream_t stream = nullptr;
  cudaKernel_t handle = nullptr;
  cudaFunction_t function = nullptr;
  int value = 0;
  void* arguments[] = {&value};
  SHOW(cudaStreamCreate(&stream));
  SHOW(cudaSetDevice(0));
  SHOW(cudaGetKernel(&handle, set_stamp));
  SHOW(cudaGetFuncBySymbol(&function, kKernel));
  const CUcontext primary = current();
  const auto show_stamps = [&] {
    VALUE(current() == primary);
    VALUE(read_stamp());
    cuCtxPushCurrent(other);
    VALUE(read_stamp());
    CUcontext popped = nullptr;
    cuCtxPopCurrent(&popped);
  };
  for (const int warm : {1, 2}) set_stamp<<<1, 1>>>(warm);
  SHOW_LAUNCH(set_stamp<<<1, 1, 0, stream>>>(3));
  show_stamps();
  value = 4;
  SHOW(cudaLaunchKernel(handle, 1, 1, arguments, 0, stream));
  show_stamps();
  value = 5;
  SHOW(cudaLaunchCooperativeKernel(kKernel, 1, 1, arguments, 0, stream));
  show_stamps();
  const cudaLaunchConfig_t config{1, 1, 0, stream, nullptr, 0};
  SHOW(cudaLaunchKernelEx(&config, set_stamp, 6));
  SHOW(cudaLaunchKernel(function, 1, 1, arguments, 0, stream));
  SHOW_LAUNCH(set_stamp<<<1, 5000, 0, stream>>>(7));
  SHOW_LAUNCH(set_stamp<<<1, 1>>>(8));
  show_stamps();

  cudaGraph_t graph = nullptr;
  size_t nodes = 0;
  SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  SHOW_LAUNCH(set_stamp<<<1, 1, 0, stream>>>(9));
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW(cudaGraphGetNodes(graph, nullptr, &nodes));
  VALUE(nodes);
}

ISOLATED_CASE(attributes_in_every_context) {
  cudaKernel_t handle = nullptr;
  SHOW(cudaFuncSetAttribute(set_stamp, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
  SHOW(cudaGetKernel(&handle, set_stamp));
  VALUE(shared_limit(handle));
  const CUcontext other = create_context(0);
  VALUE(shared_limit(kKernel));
  SHOW_LAUNCH(set_stamp<<<1, 1, 60000>>>(1));
  SHOW(cudaFuncSetAttribute(handle, cudaFuncAttributeMaxDynamicSharedMemorySize, 50000));
  cuCtxDestroy(other);
  VALUE(shared_limit(kKernel));
  SHOW_LAUNCH(set_stamp<<<1, 1, 50000>>>(2));
  SHOW_LAUNCH(set_stamp<<<1, 1, 60000>>>(3));
  VALUE(read_stamp());
  SHOW(cudaDeviceReset());
  VALUE(shared_limit(kKernel));
}
