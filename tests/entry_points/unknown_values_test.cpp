// What the bad_values conformance programs cannot show: the sentences, and values that libcudart crashes on.
#include <bit>
#include <climits>

#include "tests/support/scenes.h"

namespace {

TEST(UnknownValue, IsNamedWithItsArgument) {
  cudaEvent_t event = nullptr;
  EXPECT_FAILS(cudaFuncSetAttribute(fall_kernel(), std::bit_cast<cudaFuncAttribute>(-1), 50), cudaErrorInvalidValue,
               "attr is -1");
  EXPECT_FAILS(cudaEventCreateWithFlags(&event, 0x100001), cudaErrorInvalidValue, "flags is 0x100001",
               "unknown bits 0x100000");
}

TEST(UnknownValue, InALaunchIsRefusedAsTheFirstCall) {
  cudaLaunchAttribute attributes[2] = {};
  attributes[1].id = cudaLaunchAttributeClusterSchedulingPolicyPreference;
  attributes[1].val.clusterSchedulingPolicyPreference = std::bit_cast<cudaClusterSchedulingPolicy>(INT_MIN);
  const cudaLaunchConfig_t config{dim3(1), dim3(1), 0, nullptr, attributes, 2};
  EXPECT_FAILS(cudaLaunchKernelExC(&config, fall_kernel(), nullptr), cudaErrorInvalidValue,
               "clusterSchedulingPolicyPreference is -2147483648");
}

TEST(UnknownValue, ThatLibcudartCrashesOnIsAnError) {
  const Stream stream;
  void* memory = nullptr;
  ASSERT_OK(cudaMallocManaged(&memory, 64));
  EXPECT_FAILS(cudaStreamAttachMemAsync(stream, memory, 0, 0), cudaErrorInvalidValue, "flags");
}

TEST(SimulatedUnknownValue, OfAnAttributeEndsTheSimulatorAsItCrashesTheDriver) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "UBSan stops at the value before the simulator sees it";
#endif
  const auto set_attribute = [] {
    cudaFunction_t function = nullptr;
    cudaGetFuncBySymbol(&function, fall_kernel());
    cuFuncSetAttribute(function, std::bit_cast<CUfunction_attribute>(-1), 0);
  };
  EXPECT_DEATH(set_attribute(), "driver crashes on this");
}

TEST(SimulatedUnknownValue, OfAFlagEndsTheSimulatorAsItCrashesTheDriver) {
  const auto attach = [] {
    void* memory = nullptr;
    cudaMallocManaged(&memory, 64);
    cuStreamAttachMemAsync(nullptr, reinterpret_cast<CUdeviceptr>(memory), 0, 0);
  };
  EXPECT_DEATH(attach(), "driver crashes on this");
}

#if CUDA_VERSION > 13000
TEST(SimulatedUnknownValue, NearTheKnownOnesIsLeftToANewerDriver) {
  size_t size = 0;
  EXPECT_FAILS(cudaDeviceGetLimit(&size, std::bit_cast<cudaLimit>(40)), cudaErrorInvalidValue, "from cuCtxGetLimit");
  EXPECT_FAILS(cudaDeviceGetLimit(&size, std::bit_cast<cudaLimit>(4000)), cudaErrorInvalidValue, "limit is 4000");
}
#endif

}  // namespace
