// Choosing a device, its flags, resets, and which of these calls create a context.
#include <thread>

#include "tests/conformance/cases.h"
#include "tests/conformance/driver_contexts.h"

__managed__ int managed = 5;
__device__ int counter = 7;
__global__ void bump() { ++counter, ++managed; }

static int bumped() {
  int value = -1;
  bump<<<1, 1>>>();
  cudaMemcpyFromSymbol(&value, counter, sizeof value);
  return value;
}
#define STATE() printf("primary active %d, a context is current %d\n", primary_active(), current() != nullptr)

ISOLATED_CASE(before_any_context) {
  int value = -1;
  unsigned flags = 99;
  SHOW(cudaRuntimeGetVersion(&value));
  VALUE(value == CUDART_VERSION);
  SHOW(cudaDriverGetVersion(&value));
  MACHINE_VALUE(value);
  SHOW(cudaRuntimeGetVersion(nullptr));
  SHOW(cudaDriverGetVersion(nullptr));
  SHOW(cudaGetDeviceCount(nullptr));
  SHOW(cudaGetDevice(nullptr));
  SHOW(cudaGetDeviceFlags(nullptr));
  SHOW(cudaGetDeviceFlags(&flags));
  VALUE(flags);
  SHOW(cudaSetDevice(-1));
  SHOW(cudaDeviceReset());
  STATE();
  int devices[] = {0, 99};
  int twice[] = {0, 0};
  SHOW(cudaSetValidDevices(devices, 2));
  SHOW(cudaSetValidDevices(devices + 1, 1));
  SHOW(cudaSetValidDevices(twice, 2));
  SHOW(cudaSetValidDevices(devices, -1));
  SHOW(cudaSetValidDevices(nullptr, 1));
  SHOW(cudaSetValidDevices(nullptr, 0));
  SHOW(cudaSetValidDevices(devices, 1));
  STATE();
  SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  STATE();
  SHOW(cudaGetDeviceFlags(&flags));
  VALUE(flags);
  for (unsigned wanted : {0u, 1u, 2u, 3u, 4u, 7u, 8u, 0x10u, 0x20u, 0x40u, 0x80u, 0x100u, 0u}) {
    printf("flags %#x: ", wanted);
    SHOW(cudaSetDeviceFlags(wanted));
    cudaGetDeviceFlags(&flags);
    VALUE(flags);
  }
}

#if CUDART_VERSION >= 12000
ISOLATED_CASE(init_device) {
  unsigned flags = 0;
  SHOW(cudaInitDevice(99, 0, 0));
  STATE();
  SHOW(cudaInitDevice(0, 0, 8));
  STATE();
  SHOW(cudaInitDevice(0, 3, cudaInitDeviceFlagsAreValid));
  STATE();
  SHOW(cudaInitDevice(0, cudaDeviceScheduleYield, cudaInitDeviceFlagsAreValid));
  STATE();
  SHOW(cudaInitDevice(0, cudaDeviceScheduleSpin, 0));
  SHOW(cudaGetDeviceFlags(&flags));
  VALUE(flags);
}
#endif

ISOLATED_CASE(reset) {
  unsigned flags = 0;
  cudaSetDeviceFlags(cudaDeviceScheduleYield);
  VALUE(bumped());
  VALUE(managed);
  cudaSetDevice(99);
  VALUE(cudaDeviceReset());
  VALUE(cudaGetLastError());
  STATE();
  SHOW(cudaGetDeviceFlags(&flags));
  VALUE(flags);
  VALUE(bumped());
  void* address = nullptr;
  SHOW(cudaGetSymbolAddress(&address, managed));
  VALUE(address == &managed);
  VALUE(managed);
  std::thread([] { SHOW(cudaDeviceReset()); }).join();
  STATE();
  VALUE(bumped());
}

ISOLATED_CASE(host_context) {
  unsigned flags = 0;
  int device = -1;
  CUcontext engine = create_context(CU_CTX_SCHED_YIELD);
  VALUE(managed);
  STATE();
  SHOW(cudaGetDeviceFlags(&flags));
  VALUE(flags);
  SHOW(cudaSetDeviceFlags(cudaDeviceScheduleSpin));
  VALUE(current() == engine);
  STATE();
  SHOW(cudaGetDeviceFlags(&flags));
  VALUE(flags);
  cuCtxSetCurrent(engine);
  VALUE(bumped());
  SHOW(cudaDeviceReset());
  VALUE(current() == engine);
  SINCE(12090) VALUE(bumped());
  std::thread([engine] { cuCtxDestroy(engine); }).join();
  SHOW(cudaGetDevice(&device));
  SHOW(cudaFree(nullptr));
  SHOW_LAUNCH(bump<<<1, 1>>>());
  SHOW(cudaSetDevice(0));
  VALUE(bumped());
}
