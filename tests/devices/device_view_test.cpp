// Work on several devices, and every ordinal that goes in or comes out, checked against what the driver says.
// It runs on a simulated machine with three devices: once with all of them, and once with CUDART_LITE_DEVICES=2,0.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <thread>
#include <vector>

#include "cudart_lite/cudart_lite.h"
#include "tests/devices/kernels.h"

#define EXPECT_OK(...) EXPECT_EQ((__VA_ARGS__), cudaSuccess) << cudartLiteGetErrorDetail()

namespace {

constexpr size_t kPage = 4096;
const bool kIsMapped = getenv("CUDART_LITE_DEVICES") != nullptr;
// The driver's device for each ordinal.
const std::vector<CUdevice> kView = kIsMapped ? std::vector{2, 0} : std::vector{0, 1, 2};
// When mapped, the driver does have a device of this number.
const int kOutside = static_cast<int>(kView.size());

cudaMemLocation on(int ordinal) { return {cudaMemLocationTypeDevice, ordinal}; }
CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

CUdevice driver_device_of(const void* pointer) {
  CUdevice device = -1;
  cuPointerGetAttribute(&device, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address_of(pointer));
  return device;
}

int ordinal_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  EXPECT_OK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.device;
}

// An int on a device, which becomes the current one.
int* allocate_on(int ordinal, int value) {
  void* pointer = nullptr;
  EXPECT_OK(cudaSetDevice(ordinal));
  EXPECT_OK(cudaMalloc(&pointer, sizeof value));
  EXPECT_OK(cudaMemcpy(pointer, &value, sizeof value, cudaMemcpyHostToDevice));
  EXPECT_OK(cudaDeviceSynchronize());
  return static_cast<int*>(pointer);
}

int read_back(const void* pointer) {
  int value = -1;
  EXPECT_OK(cudaMemcpy(&value, pointer, sizeof value, cudaMemcpyDefault));
  return value;
}

// Each test has the ordinals 0 and 1 as itself and its peer, both ways round.
class Devices : public testing::TestWithParam<int> {
 protected:
  void SetUp() override { EXPECT_OK(cudaSetDevice(self_)); }
  void TearDown() override {
    for (const int ordinal : {self_, peer_}) {
      cudaSetDevice(ordinal);
      cudaDeviceReset();
    }
    cudaGetLastError();
  }

  const int self_ = GetParam();
  const int peer_ = 1 - self_;
};
INSTANTIATE_TEST_SUITE_P(Ordinal, Devices, testing::Values(0, 1));

TEST_P(Devices, CountAndCurrentDevice) {
  int value = -1;
  EXPECT_OK(cudaGetDeviceCount(&value));
  EXPECT_EQ(value, kOutside);
  EXPECT_OK(cudaGetDevice(&value));
  EXPECT_EQ(value, self_);
  cuCtxGetDevice(&value);
  EXPECT_EQ(value, kView[self_]);
  EXPECT_EQ(cudaSetDevice(kOutside), cudaErrorInvalidDevice);
  std::thread([&] { EXPECT_EQ(ordinal_of(allocate_on(peer_, 0)), peer_); }).join();
  EXPECT_OK(cudaGetDevice(&value));
  EXPECT_EQ(value, self_);
}

TEST_P(Devices, PropertiesAndBusIds) {
  int bus = -1;
  int value = -1;
  cuDeviceGetAttribute(&bus, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, kView[self_]);
  cudaDeviceProp properties{};
  EXPECT_OK(cudaGetDeviceProperties(&properties, self_));
  EXPECT_EQ(properties.pciBusID, bus);
  EXPECT_OK(cudaDeviceGetAttribute(&value, cudaDevAttrPciBusId, self_));
  EXPECT_EQ(value, bus);
  EXPECT_EQ(cudaGetDeviceProperties(&properties, kOutside), cudaErrorInvalidDevice);

  std::array<char, 32> ours{};
  std::array<char, 32> drivers{};
  EXPECT_OK(cudaDeviceGetPCIBusId(ours.data(), ours.size(), self_));
  cuDeviceGetPCIBusId(drivers.data(), drivers.size(), kView[self_]);
  EXPECT_STREQ(ours.data(), drivers.data());
  EXPECT_OK(cudaDeviceGetByPCIBusId(&value, ours.data()));
  EXPECT_EQ(value, self_);
}

TEST_P(Devices, PointersStreamsAndTheHostsContext) {
  CUcontext context = nullptr;
  cuDevicePrimaryCtxRetain(&context, kView[peer_]);
  cuCtxSetCurrent(context);
  int ordinal = -1;
  EXPECT_OK(cudaGetDevice(&ordinal));
  EXPECT_EQ(ordinal, peer_);
  std::array<void*, 3> pointers{};
  cudaStream_t stream = nullptr;
  EXPECT_OK(cudaMalloc(&pointers[0], kPage));
  EXPECT_OK(cudaMallocHost(&pointers[1], kPage));
  EXPECT_OK(cudaMallocManaged(&pointers[2], kPage));
  EXPECT_OK(cudaStreamCreate(&stream));

  EXPECT_OK(cudaSetDevice(self_));
  for (const void* pointer : pointers) {
    EXPECT_EQ(driver_device_of(pointer), kView[peer_]);
    EXPECT_EQ(ordinal_of(pointer), peer_);
  }
#if CUDART_VERSION >= 12080
  EXPECT_OK(cudaStreamGetDevice(stream, &ordinal));
  EXPECT_EQ(ordinal, peer_);
#endif
  EXPECT_OK(cudaFree(pointers[0]));
  cuDevicePrimaryCtxRelease(kView[peer_]);
}

TEST_P(Devices, EachHasItsOwnVariables) {
  int value = 0;
  launch_increment_variable();
  EXPECT_OK(cudaSetDevice(peer_));
  EXPECT_OK(cudaMemcpyFromSymbol(&value, variable_symbol(), sizeof value));
  EXPECT_EQ(value, 7);
  EXPECT_OK(cudaDeviceReset());
  EXPECT_OK(cudaSetDevice(self_));
  EXPECT_OK(cudaMemcpyFromSymbol(&value, variable_symbol(), sizeof value));
  EXPECT_EQ(value, 8);
}

TEST_P(Devices, AScenesDeviceIsAnOrdinal) {
  cudartLiteSceneOptions options{};
  options.size = sizeof options;
  options.flags = cudartLiteSceneOnDevice;
  options.device = kOutside;
  cudartLiteScene_t scene = nullptr;
  EXPECT_EQ(cudartLiteSceneCreate(&scene, &options), cudaErrorInvalidDevice);
  options.device = peer_;
  EXPECT_OK(cudartLiteSceneCreate(&scene, &options));
  EXPECT_OK(cudartLiteScenePush(scene));
  CUdevice device = -1;
  cuCtxGetDevice(&device);
  EXPECT_EQ(device, kView[peer_]);
  EXPECT_OK(cudartLiteScenePop());
  EXPECT_OK(cudartLiteSceneDestroy(scene));
}

TEST_P(Devices, OtherCallsKeepToTheView) {
  size_t width = 0;
  uint64_t bytes = 0;
  const cudaChannelFormatDesc format{32, 0, 0, 0, cudaChannelFormatKindFloat};
  for (int ordinal : {self_, kOutside}) {
    const bool exists = ordinal == self_;
    EXPECT_EQ(cudaDeviceGetTexture1DLinearMaxWidth(&width, &format, ordinal) == cudaSuccess, exists);
    EXPECT_EQ(cudaDeviceGetGraphMemAttribute(ordinal, cudaGraphMemAttrUsedMemHigh, &bytes) == cudaSuccess, exists);
    EXPECT_EQ(cudaDeviceGraphMemTrim(ordinal) == cudaSuccess, exists);
#if CUDART_VERSION >= 12000
    EXPECT_EQ(cudaInitDevice(ordinal, 0, 0) == cudaSuccess, exists);
#endif
  }
}

TEST_P(Devices, PeerQueries) {
  int answer = -1;
  EXPECT_OK(cudaDeviceCanAccessPeer(&answer, self_, peer_));
  EXPECT_EQ(answer, 1);
  EXPECT_EQ(cudaDeviceCanAccessPeer(&answer, self_, kOutside), cudaErrorInvalidDevice);
  answer = -1;
  EXPECT_OK(cudaDeviceGetP2PAttribute(&answer, cudaDevP2PAttrAccessSupported, self_, peer_));
  EXPECT_EQ(answer, 1);
  EXPECT_EQ(cudaDeviceGetP2PAttribute(&answer, cudaDevP2PAttrAccessSupported, kOutside, peer_), cudaErrorInvalidDevice);
#if CUDART_VERSION >= 13000
  unsigned capabilities = 0;
  const cudaAtomicOperation add = cudaAtomicOperationIntegerAdd;
  EXPECT_OK(cudaDeviceGetP2PAtomicCapabilities(&capabilities, &add, 1, self_, peer_));
  EXPECT_NE(capabilities, 0U);
  EXPECT_EQ(cudaDeviceGetP2PAtomicCapabilities(&capabilities, &add, 1, self_, kOutside), cudaErrorInvalidDevice);
#endif
}

TEST_P(Devices, AKernelReachesAPeerOnlyWhileAccessIsEnabled) {
  int* const remote = allocate_on(peer_, 41);
  EXPECT_OK(cudaSetDevice(self_));
  EXPECT_EQ(cudaDeviceEnablePeerAccess(kOutside, 0), cudaErrorInvalidDevice);
  EXPECT_OK(cudaDeviceEnablePeerAccess(peer_, 0));
  EXPECT_EQ(cudaDeviceEnablePeerAccess(peer_, 0), cudaErrorPeerAccessAlreadyEnabled);
  launch_increment(remote);
  EXPECT_EQ(read_back(remote), 42);
  EXPECT_OK(cudaDeviceDisablePeerAccess(peer_));
  cudaPointerAttributes attributes{};
  EXPECT_OK(cudaPointerGetAttributes(&attributes, remote));
  EXPECT_EQ(attributes.devicePointer, nullptr);
}

TEST_P(Devices, PeerCopies) {
  int* const remote = allocate_on(peer_, 10);
  int* const local = allocate_on(self_, 0);
  EXPECT_OK(cudaMemcpyPeer(local, self_, remote, peer_, sizeof(int)));
  launch_increment(local);
  EXPECT_OK(cudaMemcpyPeerAsync(remote, peer_, local, self_, sizeof(int)));
  EXPECT_EQ(read_back(remote), 11);
  EXPECT_EQ(cudaMemcpyPeer(local, self_, remote, kOutside, sizeof(int)), cudaErrorInvalidDevice);

  cudaMemcpy3DPeerParms copy{};
  copy.srcPtr = {local, sizeof(int), sizeof(int), 1};
  copy.srcDevice = self_;
  copy.dstPtr = {remote, sizeof(int), sizeof(int), 1};
  copy.dstDevice = peer_;
  copy.extent = {sizeof(int), 1, 1};
  launch_increment(local);
  EXPECT_OK(cudaMemcpy3DPeer(&copy));
  EXPECT_EQ(read_back(remote), 12);
  copy.dstDevice = kOutside;
  EXPECT_EQ(cudaMemcpy3DPeer(&copy), cudaErrorInvalidDevice);
}

cudaMemPoolProps pool_on(int ordinal) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = on(ordinal);
  return properties;
}

TEST_P(Devices, DefaultAndCurrentPools) {
  cudaMemPool_t drivers = nullptr;
  cudaMemPool_t pool = nullptr;
  cudaMemPool_t own = nullptr;
  cuDeviceGetDefaultMemPool(&drivers, kView[peer_]);
  EXPECT_OK(cudaDeviceGetDefaultMemPool(&pool, peer_));
  EXPECT_EQ(pool, drivers);
  const cudaMemPoolProps properties = pool_on(peer_);
  EXPECT_OK(cudaMemPoolCreate(&own, &properties));
  EXPECT_EQ(cudaDeviceSetMemPool(self_, own), cudaErrorInvalidValue);
  EXPECT_OK(cudaDeviceSetMemPool(peer_, own));
  EXPECT_OK(cudaDeviceGetMemPool(&pool, peer_));
  EXPECT_EQ(pool, own);
  EXPECT_EQ(cudaDeviceGetMemPool(&pool, kOutside), cudaErrorInvalidValue);
#if CUDART_VERSION >= 13000
  cudaMemLocation location = on(peer_);
  EXPECT_OK(cudaMemGetDefaultMemPool(&pool, &location, cudaMemAllocationTypePinned));
  EXPECT_EQ(pool, drivers);
  EXPECT_OK(cudaMemSetMemPool(&location, cudaMemAllocationTypePinned, drivers));
  EXPECT_OK(cudaMemGetMemPool(&pool, &location, cudaMemAllocationTypePinned));
  EXPECT_EQ(pool, drivers);
  EXPECT_EQ(location.id, peer_);
#endif
  EXPECT_OK(cudaMemPoolDestroy(own));
}

TEST_P(Devices, APoolOnAPeer) {
  cudaMemPool_t pool = nullptr;
  void* pointer = nullptr;
  cudaMemPoolProps properties = pool_on(kOutside);
  EXPECT_EQ(cudaMemPoolCreate(&pool, &properties), cudaErrorInvalidValue);
  properties = pool_on(peer_);
  EXPECT_OK(cudaMemPoolCreate(&pool, &properties));
  EXPECT_OK(cudaMallocFromPoolAsync(&pointer, sizeof(int), pool, nullptr));
  EXPECT_EQ(driver_device_of(pointer), kView[peer_]);

  cudaMemAccessDesc access{on(self_), cudaMemAccessFlagsProtReadWrite};
  cudaMemAccessFlags flags{};
  EXPECT_OK(cudaMemPoolGetAccess(&flags, pool, &access.location));
  EXPECT_EQ(flags, cudaMemAccessFlagsProtNone);
  EXPECT_OK(cudaMemPoolSetAccess(pool, &access, 1));
  EXPECT_OK(cudaMemPoolGetAccess(&flags, pool, &access.location));
  EXPECT_EQ(flags, cudaMemAccessFlagsProtReadWrite);
  EXPECT_OK(cudaMemsetAsync(pointer, 0, sizeof(int)));
  launch_increment(static_cast<int*>(pointer));
  EXPECT_EQ(read_back(pointer), 1);
  EXPECT_OK(cudaFree(pointer));
  EXPECT_OK(cudaMemPoolDestroy(pool));
}

// CUDA 13 names a location where older toolkits name an ordinal.
#if CUDART_VERSION >= 13000
cudaError_t advise(void* start, cudaMemoryAdvise advice, int ordinal) {
  return cudaMemAdvise(start, kPage, advice, on(ordinal));
}
cudaError_t prefetch(void* start, int ordinal) { return cudaMemPrefetchAsync(start, kPage, on(ordinal), 0); }
#else
cudaError_t advise(void* start, cudaMemoryAdvise advice, int ordinal) {
  return cudaMemAdvise(start, kPage, advice, ordinal);
}
cudaError_t prefetch(void* start, int ordinal) { return cudaMemPrefetchAsync(start, kPage, ordinal); }
#endif

void expect_range_names(void* start, cudaMemRangeAttribute attribute, int ordinal) {
  int value = -9;
  EXPECT_OK(cudaMemRangeGetAttribute(&value, sizeof value, attribute, start, kPage));
  EXPECT_EQ(value, ordinal) << attribute;
  void* values = &value;
  size_t size = sizeof value;
  value = -9;
  EXPECT_OK(cudaMemRangeGetAttributes(&values, &size, &attribute, 1, start, kPage));
  EXPECT_EQ(value, ordinal) << attribute;
  cuMemRangeGetAttribute(&value, sizeof value, static_cast<CUmem_range_attribute>(attribute), address_of(start), kPage);
  EXPECT_EQ(value, kView[ordinal]) << attribute;
}

TEST_P(Devices, AdviceAndPrefetching) {
  void* start = nullptr;
  EXPECT_OK(cudaMallocManaged(&start, kPage));
  EXPECT_OK(advise(start, cudaMemAdviseSetPreferredLocation, self_));
  EXPECT_OK(advise(start, cudaMemAdviseSetAccessedBy, peer_));
  EXPECT_OK(prefetch(start, peer_));
  EXPECT_EQ(prefetch(start, kOutside), cudaErrorInvalidDevice);
  expect_range_names(start, cudaMemRangeAttributePreferredLocation, self_);
  expect_range_names(start, cudaMemRangeAttributeAccessedBy, peer_);
  expect_range_names(start, cudaMemRangeAttributeLastPrefetchLocation, peer_);
#if CUDART_VERSION >= 13000
  expect_range_names(start, cudaMemRangeAttributePreferredLocationId, self_);
  size_t size = kPage;
  size_t first = 0;
  cudaMemLocation location = on(self_);
  EXPECT_OK(cudaMemPrefetchBatchAsync(&start, &size, 1, &location, &first, 1, 0, cudaStreamPerThread));
  expect_range_names(start, cudaMemRangeAttributeLastPrefetchLocationId, self_);

  // A NUMA node's number is no ordinal.
  int node = -9;
  EXPECT_OK(cudaMemAdvise(start, kPage, cudaMemAdviseSetPreferredLocation, {cudaMemLocationTypeHostNuma, 0}));
  EXPECT_OK(cudaMemRangeGetAttribute(&node, sizeof node, cudaMemRangeAttributePreferredLocationId, start, kPage));
  EXPECT_EQ(node, 0);
#endif
}

#if CUDART_VERSION >= 13000
TEST_P(Devices, HintsInBatchCopies) {
  const void* from = allocate_on(peer_, 5);
  void* to = allocate_on(self_, 0);
  size_t size = sizeof(int);
  size_t first = 0;
  cudaMemcpyAttributes how{cudaMemcpySrcAccessOrderStream, on(peer_), on(self_), 0};
  EXPECT_OK(cudaMemcpyBatchAsync(&to, &from, &size, 1, &how, &first, 1, cudaStreamPerThread));
  EXPECT_EQ(read_back(to), 5);
  how.srcLocHint = on(kOutside);
  EXPECT_EQ(cudaMemcpyBatchAsync(&to, &from, &size, 1, &how, &first, 1, cudaStreamPerThread), cudaErrorInvalidValue);
}
#endif

TEST_P(Devices, GraphAllocationNodes) {
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  const cudaMemAccessDesc access{on(self_), cudaMemAccessFlagsProtReadWrite};
  cudaMemAllocNodeParams parameters{pool_on(peer_), &access, 1, kPage, nullptr};
  EXPECT_OK(cudaGraphCreate(&graph, 0));
  EXPECT_OK(cudaGraphAddMemAllocNode(&node, graph, nullptr, 0, &parameters));

  CUDA_MEM_ALLOC_NODE_PARAMS drivers{};
  ASSERT_EQ(cuGraphMemAllocNodeGetParams(node, &drivers), CUDA_SUCCESS);
  EXPECT_EQ(drivers.poolProps.location.id, kView[peer_]);
  EXPECT_EQ(drivers.accessDescs[0].location.id, kView[self_]);
  parameters = {};
  ASSERT_EQ(cudaGraphMemAllocNodeGetParams(node, &parameters), cudaSuccess);
  EXPECT_EQ(parameters.poolProps.location.id, peer_);
  EXPECT_EQ(parameters.accessDescs[0].location.id, self_);
  parameters.poolProps = pool_on(kOutside);
  EXPECT_NE(cudaGraphAddMemAllocNode(&node, graph, nullptr, 0, &parameters), cudaSuccess);
  EXPECT_OK(cudaGraphDestroy(graph));
}

// The host works on the driver's device 1, which the map leaves out.
TEST_P(Devices, TheHostsDeviceMayBeHidden) {
  const int ordinal = kIsMapped ? cudaInvalidDeviceId : 1;
  CUcontext context = nullptr;
  CUdeviceptr address = 0;
  cuDevicePrimaryCtxRetain(&context, 1);
  cuCtxPushCurrent(context);
  cuMemAlloc(&address, kPage);
  int value = -9;
  EXPECT_EQ(cudaGetDevice(&value), kIsMapped ? cudaErrorInvalidDevice : cudaSuccess);
  cuCtxPopCurrent(&context);
  EXPECT_EQ(ordinal_of(reinterpret_cast<void*>(address)), ordinal);  // NOLINT(performance-no-int-to-ptr)

  std::array<char, 32> bus{};
  cuDeviceGetPCIBusId(bus.data(), bus.size(), 1);
  EXPECT_EQ(cudaDeviceGetByPCIBusId(&value, bus.data()), kIsMapped ? cudaErrorInvalidDevice : cudaSuccess);
  cuMemFree(address);
  cuDevicePrimaryCtxRelease(1);
}

}  // namespace
