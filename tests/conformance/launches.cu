// Every way to launch a kernel, and what a bad launch gives.
#include <cooperative_groups.h>
#include <cuda.h>

#undef NDEBUG
#include <cassert>

#include "tests/conformance/cases.h"
#include "tests/conformance/launch_cases.h"

__global__ void __launch_bounds__(64) bounded() {}
__global__ void greet(int number) { printf("kernel says %d %s %.2f\n", number, "text", 1.5); }
__global__ void insist(int value) { assert(value == 1); }

struct Large {
  char first;
  double values[400];
};
__global__ void take_mixed(char a, Large large, short b, long long c) { total = a + int(large.values[399]) + b + c; }

static int launch_inner() {
  add<<<1, 2>>>(100);
  return 1;
}

CASE(arguments) {
  Large large{};
  large.values[399] = 20;
  SHOW_LAUNCH(take_mixed<<<1, 1>>>(1, large, 300, 4000));
  VALUE(take_total());
  SHOW_LAUNCH(add<<<dim3(2, 3, 2), dim3(2, 2, 2)>>>(1));
  VALUE(take_total());
}

template <int Depth>
static int launch_nested() {
  if constexpr (Depth > 0) add<<<1, Depth>>>(launch_nested<Depth - 1>());
  return 1;
}

CASE(nested_configurations) {
  SHOW_LAUNCH(add<<<1, 5>>>(launch_inner()));
  VALUE(take_total());
  SHOW_LAUNCH(launch_nested<12>());
  VALUE(take_total());
}

CASE(impossible_shapes) {
  SHOW_LAUNCH(add<<<dim3(1, 0, 1), 1>>>(1));
  SHOW_LAUNCH(add<<<1, 0>>>(1));
  SHOW_LAUNCH(add<<<1, 1025>>>(1));
  SHOW_LAUNCH(add<<<1, dim3(1, 1, 65)>>>(1));
  SHOW_LAUNCH(add<<<1, dim3(32, 32, 2)>>>(1));
  SHOW_LAUNCH(add<<<dim3(1, 65536), 1>>>(1));
  SHOW_LAUNCH(add<<<0x80000000u, 1>>>(1));
  SHOW_LAUNCH(add<<<1, 1, 49153>>>(1));
  SHOW_LAUNCH(bounded<<<1, 65>>>());
  SHOW_LAUNCH(bounded<<<1, 64>>>());
  VALUE(take_total());
}

CASE(huge_shared_memory) {
  SHOW_LAUNCH(add<<<1, 1, size_t{1} << 32>>>(1));
  VALUE(take_total());
}

CASE(bad_functions) {
  SHOW(cudaLaunchKernel(static_cast<const void*>(nullptr), 1, 1, nullptr, 0, nullptr));
  SHOW(cudaLaunchKernel(address_of(launch_inner), 1, 1, nullptr, 0, nullptr));
  SHOW(cudaLaunchKernel(static_cast<const void*>(&total), 1, 1, nullptr, 0, nullptr));
  SHOW(cudaLaunchKernel(address_of(add), 1, 1, nullptr, 0, nullptr));
  SHOW(cudaLaunchCooperativeKernel(static_cast<const void*>(nullptr), 1, 1, nullptr, 0, nullptr));
  SHOW(cudaLaunchCooperativeKernel(address_of(launch_inner), 1, 1, nullptr, 0, nullptr));
  SHOW(cudaLaunchCooperativeKernel(address_of(bounded), 1 << 20, 64, nullptr, 0, nullptr));
  SHOW(cudaLaunchCooperativeKernel(address_of(bounded), 0, 64, nullptr, 0, nullptr));
}

CASE(bad_extended_launches) {
  cudaLaunchConfig_t config{};
  SHOW(cudaLaunchKernelExC(&config, address_of(bounded), nullptr));
  config.gridDim = config.blockDim = dim3(1);
  SHOW(cudaLaunchKernelExC(&config, nullptr, nullptr));
  SHOW(cudaLaunchKernelExC(&config, address_of(launch_inner), nullptr));
  cudaLaunchAttribute attribute{};
  attribute.id = static_cast<cudaLaunchAttributeID>(999);
  config.attrs = &attribute;
  config.numAttrs = 1;
  SHOW(cudaLaunchKernelExC(&config, address_of(bounded), nullptr));
  attribute.id = cudaLaunchAttributeIgnore;
  SHOW(cudaLaunchKernelExC(&config, address_of(bounded), nullptr));
}

__global__ void sum_across_grid() {
  atomicAdd(&total, 1);
  cooperative_groups::this_grid().sync();
  if (blockIdx.x == 0 && threadIdx.x == 0) total *= 2;
}

CASE(grid_synchronisation) {
  SHOW(cudaLaunchCooperativeKernel(address_of(sum_across_grid), 3, 64, nullptr, 0, nullptr));
  VALUE(take_total());
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeCooperative;
  attribute.val.cooperative = 1;
  const cudaLaunchConfig_t config{dim3(2), dim3(32), 0, nullptr, &attribute, 1};
  SHOW(cudaLaunchKernelEx(&config, sum_across_grid));
  VALUE(take_total());
}

CASE(driver_handles) {
  int amount = 3;
  void* arguments[] = {&amount};
  cudaFunction_t function = nullptr;
  SHOW(cudaGetFuncBySymbol(&function, address_of(add)));
  before_bypass();
  VALUE(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  VALUE(take_total());
#if CUDART_VERSION >= 12010
  cudaKernel_t kernel = nullptr;
  SHOW(cudaGetKernel(&kernel, address_of(add)));
  SHOW(cudaLaunchKernel(static_cast<const void*>(kernel), 1, 2, arguments, 0, nullptr));
  before_bypass();
  VALUE(cuLaunchKernel(reinterpret_cast<CUfunction>(kernel), 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  VALUE(take_total());
  SINCE(13000) SHOW(cudaLaunchKernel(static_cast<const void*>(function), 1, 2, arguments, 0, nullptr));
  VALUE(take_total());
#endif
}

CASE(device_printf) {
  greet<<<1, 1>>>(42);
  SHOW(cudaDeviceSynchronize());
}

ISOLATED_CASE(device_assert) {
  insist<<<1, 1>>>(1);
  SHOW(cudaDeviceSynchronize());
  insist<<<1, 1>>>(2);
  SHOW(cudaDeviceSynchronize());
  SHOW_LAUNCH(add<<<1, 1>>>(1));
  SHOW(cudaDeviceReset());
}
