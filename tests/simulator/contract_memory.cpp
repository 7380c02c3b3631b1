// Memory, copies and memsets: what the simulator and a real driver agree on.
#include <array>
#include <numeric>
#include <vector>

#include "tests/simulator/fixture.h"

namespace {

class Memory : public DriverTest {
 protected:
  static constexpr size_t kSize = 1000;

  void SetUp() override {
    DriverTest::SetUp();
    OK(cuMemAlloc(&device_, kSize));
    OK(cuMemsetD8(device_, 0, kSize));
    OK(cuCtxSynchronize());
  }

  void TearDown() override {
    OK(cuMemFree(device_));
    DriverTest::TearDown();
  }

  template <class Value>
  static Value attribute(CUpointer_attribute which, CUdeviceptr address) {
    Value value{};
    EXPECT_EQ(cuPointerGetAttribute(&value, which, address), CUDA_SUCCESS);
    return value;
  }

  CUdeviceptr device_ = 0;
};

TEST_F(Memory, BadAllocationsAndFreesFail) {
  CUdeviceptr address = 0;
  size_t pitch = 0;
  FAILS(cuMemAlloc(&address, 0), INVALID_VALUE);
  FAILS(cuMemAlloc(nullptr, 4), INVALID_VALUE);
  FAILS(cuMemAlloc(&address, SIZE_MAX), OUT_OF_MEMORY);
  FAILS(cuMemAllocManaged(&address, 4, 0), INVALID_VALUE);
  FAILS(cuMemAllocPitch(&address, &pitch, 513, 2, 3), INVALID_VALUE);
  OK(cuMemAllocPitch(&address, &pitch, 513, 2, 4));
  EXPECT_EQ(pitch, 1024U);
  FAILS(cuMemFree(address + 4), INVALID_VALUE);
  OK(cuMemFree(address));
  FAILS(cuMemFree(address), INVALID_VALUE);
  FAILS(cuMemFree(word_address()), INVALID_VALUE);
  OK(cuMemFree(0));
}

TEST_F(Memory, PointersKnowWhatTheyPointAt) {
  CUdeviceptr managed = 0;
  OK(cuMemAllocManaged(&managed, 8, CU_MEM_ATTACH_GLOBAL));
  EXPECT_EQ(attribute<unsigned>(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, device_), CU_MEMORYTYPE_DEVICE);
  EXPECT_EQ(attribute<unsigned>(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, word_address()), CU_MEMORYTYPE_HOST);
  EXPECT_EQ(attribute<unsigned>(CU_POINTER_ATTRIBUTE_IS_MANAGED, managed), 1U);
  EXPECT_EQ(attribute<unsigned>(CU_POINTER_ATTRIBUTE_IS_MANAGED, device_), 0U);
  EXPECT_EQ(attribute<CUcontext>(CU_POINTER_ATTRIBUTE_CONTEXT, device_), context_);
  EXPECT_EQ(attribute<CUdeviceptr>(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, device_ + 9), device_);
  EXPECT_EQ(attribute<size_t>(CU_POINTER_ATTRIBUTE_RANGE_SIZE, device_ + 9), kSize);
  OK(cuMemFree(managed));

  int ordinal = 0;
  void* data = &ordinal;
  CUpointer_attribute which = CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL;
  const auto unknown = reinterpret_cast<CUdeviceptr>(&ordinal);
  FAILS(cuPointerGetAttribute(data, which, unknown), INVALID_VALUE);
  OK(cuPointerGetAttributes(1, &which, &data, unknown));
  EXPECT_EQ(ordinal, CU_DEVICE_INVALID);
}

TEST_F(Memory, KernelsReachRegisteredMemory) {
  std::vector<unsigned> host(2048, 1);
  CUdeviceptr address = 0;
  OK(cuMemHostRegister(host.data(), 4096, 0));
  FAILS(cuMemHostRegister(&host[1], 4, 0), HOST_MEMORY_ALREADY_REGISTERED);
  OK(cuMemHostGetDevicePointer(&address, &host[1], 0));
  OK(launch_append(append_, address, 2, nullptr));
  OK(cuCtxSynchronize());
  EXPECT_EQ(host[1], 12U);
  FAILS(cuMemFreeHost(host.data()), INVALID_VALUE);
  OK(cuMemHostUnregister(host.data()));
  FAILS(cuMemHostUnregister(host.data()), HOST_MEMORY_NOT_REGISTERED);
}

TEST_F(Memory, CopiesStayInsideAllocations) {
  std::array<char, 2 * kSize> host{};
  FAILS(cuMemcpyHtoD(device_, host.data(), kSize + 1), INVALID_VALUE);
  FAILS(cuMemcpyHtoD(reinterpret_cast<CUdeviceptr>(host.data()), host.data(), 4), INVALID_VALUE);
  FAILS(cuMemcpyDtoH(word_, device_, 8), INVALID_VALUE);
  FAILS(cuMemcpyDtoH(nullptr, device_, 4), INVALID_VALUE);
  OK(cuMemcpyHtoD(0, nullptr, 0));
}

TEST_F(Memory, APageableSourceIsReadAtTheCall) {
  unsigned source = 5;
  OK(cuMemcpyHtoDAsync(device_, &source, sizeof source, blocking_));
  source = 6;
  EXPECT_EQ(read(device_), source - 1);
}

TEST_F(Memory, APinnedSourceIsReadInStreamOrder) {
  Gate gate(blocking_);
  OK(cuMemcpyHtoDAsync(device_, word_, sizeof *word_, blocking_));
  *word_ = 6;
  gate.open();
  EXPECT_EQ(read(device_), 6U);
}

TEST_F(Memory, APageableDestinationIsWrittenAtTheCall) {
  unsigned result = 0;
  OK(cuMemsetD32Async(device_, 8, 1, independent_));
  OK(cuMemcpyDtoHAsync(&result, device_, sizeof result, independent_));
  EXPECT_EQ(result, 8U);
}

TEST_F(Memory, TwoDimensionalCopiesFollowPitchesAndOffsets) {
  std::array<unsigned char, 16> source{};
  std::iota(source.begin(), source.end(), 0);
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_HOST;
  copy.srcHost = source.data();
  copy.srcPitch = 4;
  copy.srcXInBytes = copy.srcY = 1;
  copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  copy.dstDevice = device_;
  copy.dstPitch = 8;
  copy.WidthInBytes = copy.Height = 2;
  OK(cuMemcpy2D(&copy));
  EXPECT_EQ(read(device_), 0x0605U);
  EXPECT_EQ(read(device_ + 8), 0x0A09U);
  copy.WidthInBytes = 4;
  FAILS(cuMemcpy2D(&copy), INVALID_VALUE);
  copy.srcPitch = 0;
  OK(cuMemcpy2D(&copy));
  EXPECT_EQ(read(device_), 0x09080706U);
  EXPECT_EQ(read(device_ + 8), 0x0E0D0C0BU);
}

TEST_F(Memory, MemsetsWriteWholeAlignedElements) {
  OK(cuMemsetD2D16(device_ + 2, 8, 0xABCD, 1, 2));
  EXPECT_EQ(read(device_), 0xABCD0000U);
  EXPECT_EQ(read(device_ + 4), 0U);
  EXPECT_EQ(read(device_ + 8), 0xABCD0000U);
  FAILS(cuMemsetD32(device_ + 1, 0, 1), INVALID_VALUE);
  FAILS(cuMemsetD8(device_, 0, kSize + 1), INVALID_VALUE);
  FAILS(cuMemsetD2D8(device_, 8, 0, 9, 2), INVALID_VALUE);
}

TEST_F(Memory, StreamOrderedMemoryLastsUntilItsFreeRuns) {
  CUdeviceptr address = 0;
  OK(cuMemAllocAsync(&address, 4, independent_));
  OK(cuMemsetD32Async(address, 3, 1, independent_));
  OK(cuMemcpyDtoHAsync(word_, address, 4, independent_));
  OK(cuMemFreeAsync(address, independent_));
  OK(cuStreamSynchronize(independent_));
  EXPECT_EQ(*word_, 3U);
}

}  // namespace
