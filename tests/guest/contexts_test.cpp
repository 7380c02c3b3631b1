// Which device and context a thread ends up in, also when the driver refuses.
#include "tests/guest/failing_driver.h"
#include "tests/guest/registration.h"
#include "tests/support/scenes.h"

namespace {

cudartLiteScene_t current_scene() {
  cudartLiteScene_t scene = nullptr;
  EXPECT_OK(cudartLiteSceneGetCurrent(&scene));
  return scene;
}

cudaError_t launch_add_by(const void* kernel, int* total, cudaStream_t stream = nullptr) {
  int amount = 1;
  void* arguments[] = {&total, &amount};
  return cudaLaunchKernel(kernel, 1, 1, arguments, 0, stream);
}

TEST(Contexts, ADriversHandleLaunchesWithNoCallThatFails) {
  const DeviceInts total;
  const std::vector<const void*> handles = driver_handles_of(add_kernel());
  for (int round = 0; round < 5; ++round) {
    for (const void* handle : handles) EXPECT_OK(launch_add_by(handle, total.get()));
  }
  EXPECT_EQ(total.first(), 5 * std::ssize(handles));
  EXPECT_EQ(calls_that_the_driver_refused(), 0U);
  int* pointer = total.get();
  void* arguments[] = {&pointer, &pointer};
  EXPECT_NE(cudaLaunchKernel(handles[0], 1, 5000, arguments, 0, nullptr), cudaSuccess);
  EXPECT_NE(strstr(cudartLiteGetErrorDetail(), "cannot launch add: blockDim.x"), nullptr) << cudartLiteGetErrorDetail();
}

TEST(Contexts, AKernelMayRegisterAtAnAddressThatAHandleHad) {
  const DeviceInts total;
  cudaFunction_t function = nullptr;
  ASSERT_OK(cudaGetFuncBySymbol(&function, add_kernel()));
  for (int warm = 0; warm < 3; ++warm) EXPECT_OK(launch_add_by(function, total.get()));
  const auto* address = reinterpret_cast<const char*>(function);
  const Registration image(fatbin_of(store_ptx("77")), address);
  EXPECT_OK(launch_store(address, total.get()));
  EXPECT_EQ(total.first(), 77);
}

TEST(Contexts, TheLatestAttributeHoldsHoweverTheKernelWasNamed) {
  constexpr auto kAttribute = cudaFuncAttributeMaxDynamicSharedMemorySize;
  const DeviceInts total;
  int* pointer = total.get();
  void* arguments[] = {&pointer, &pointer};
  cudaFunction_t function = nullptr;
  ASSERT_OK(cudaGetFuncBySymbol(&function, add_kernel()));
  EXPECT_OK(cudaFuncSetAttribute(function, kAttribute, 50000));
  EXPECT_OK(cudaFuncSetAttribute(add_kernel(), kAttribute, 60000));
  EXPECT_OK(cudaLaunchKernel(add_kernel(), 1, 1, arguments, 60000, nullptr));
  ASSERT_EQ(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 50000), CUDA_SUCCESS);
  EXPECT_OK(cudaFuncSetAttribute(add_kernel(), kAttribute, 70000));
  EXPECT_OK(cudaLaunchKernel(add_kernel(), 1, 1, arguments, 70000, nullptr));
}

TEST(Contexts, AnotherContextsStreamServesEveryLaunchButAScenes) {
  CUcontext other = create_context();
  const Stream stream;
  const DeviceInts total;
  ASSERT_OK(cudaSetDevice(0));
  CUcontext primary = context_now();
  ASSERT_EQ(fall(), 1);
  for (int step = 0; step < 5; ++step) {
    EXPECT_OK(launch_add_by(add_kernel(), total.get(), stream));
    const cudart_lite::Frame frame(stream);
    EXPECT_OK(launch_add_by(add_kernel(), total.get(), stream));
    EXPECT_EQ(context_now(), primary);
  }
  {
    const cudart_lite::Scene scene("moon");
    const auto inside = scene.enter();
    EXPECT_FAILS(launch_add_by(add_kernel(), total.get(), stream), cudaErrorInvalidResourceHandle, "another context",
                 "moon");
  }
  ASSERT_EQ(cuCtxSetCurrent(other), CUDA_SUCCESS);
  EXPECT_EQ(total.first(), 10);
}

TEST(SimulatedContexts, APopLeavesItsSceneWhateverFails) {
  const cudart_lite::Scene scene;
  ASSERT_OK(cudartLiteScenePush(scene.handle()));
  const DeviceInts total;
  ASSERT_OK(cudartLiteFrameBegin(nullptr));
  for (int i = 0; i < 2; ++i) launch_add(total.get(), 1);
  SIMULATOR(Inject)("cuLaunchKernel", 1, CUDA_ERROR_OUT_OF_MEMORY, false);
  EXPECT_FAILS(cudartLiteScenePop(), cudaErrorMemoryAllocation, "frame");
  EXPECT_EQ(current_scene(), nullptr);
  EXPECT_EQ(context_now(), nullptr);
  cudartLiteFrameEnd(nullptr);

  for (const char* function : {"cuCtxGetCurrent", "cuCtxPopCurrent"}) {
    ASSERT_OK(cudartLiteScenePush(scene.handle()));
    SIMULATOR(Inject)(function, 1, CUDA_ERROR_OUT_OF_MEMORY, true);
    EXPECT_FAILS(cudartLiteScenePop(), cudaErrorMemoryAllocation, function);
    SIMULATOR(ClearInjections)();
    EXPECT_EQ(current_scene(), nullptr);
  }
}

TEST(SimulatedContexts, EveryFaultThatEndsAContextListsTheLaunches) {
  ASSERT_EQ(fall(), 1);
  for (const int code : {214, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911}) {
    SIMULATOR(Inject)("cuCtxSynchronize", 1, static_cast<CUresult>(code), false);
    EXPECT_FAILS(cudaDeviceSynchronize(), static_cast<cudaError_t>(code), "latest launches", "physics::fall");
  }
}

TEST(SimulatedContexts, ProhibitedAndBusyDevicesArePassedOver) {
  setenv("CUDART_LITE_SIMULATOR_DEVICES", "3", 1);
  ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
  SIMULATOR(SetComputeMode)(0, CU_COMPUTEMODE_PROHIBITED);
  SIMULATOR(SetComputeMode)(1, CU_COMPUTEMODE_EXCLUSIVE_PROCESS);
  int device = -1;
  EXPECT_FAILS(cudaSetDevice(0), cudaErrorDevicesUnavailable, "device 0", "prohibited");
  EXPECT_OK(cudaGetDevice(&device));
  EXPECT_EQ(device, 1);
  EXPECT_OK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  EXPECT_OK(cudaGetDevice(&device));
  EXPECT_EQ(device, 2);
  for (const CUdevice each : {0, 1, 2}) {
    unsigned flags = 0;
    int active = 0;
    ASSERT_EQ(cuDevicePrimaryCtxGetState(each, &flags, &active), CUDA_SUCCESS);
    EXPECT_EQ((flags & CU_CTX_SCHED_BLOCKING_SYNC) != 0, each == 2);
  }
}

}  // namespace
