// Clean-ups, queries and waits that name an object neither create a primary context nor leave a thread with one.
#include <thread>

#include "tests/support/scenes.h"

namespace {

template <class Call>
testing::AssertionResult gives_unbound(cudaError_t wanted, Call call) {
  testing::AssertionResult result = testing::AssertionSuccess();
  std::thread([&] {
    result = failed(call(), wanted, {});
    if (context_now() != nullptr) result = testing::AssertionFailure() << "it left the thread with a context";
  }).join();
  return result;
}

// Each makes the call on a new thread.
#define EXPECT_UNBOUND_GIVES(wanted, ...) EXPECT_TRUE(gives_unbound(wanted, [&] { return __VA_ARGS__; }))
#define EXPECT_UNBOUND(...) EXPECT_UNBOUND_GIVES(cudaSuccess, __VA_ARGS__)

// The objects belong to a context of the host's, so there is no primary context to borrow.
class FreshThread : public testing::Test {
 protected:
  void SetUp() override { create_context(); }
  void TearDown() override { EXPECT_FALSE(primary_context_is_active()); }
};

cudaArray_t new_array() {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindFloat);
  cudaArray_t array = nullptr;
  EXPECT_OK(cudaMallocArray(&array, &format, 8, 8, cudaArraySurfaceLoadStore));
  return array;
}

TEST_F(FreshThread, Streams) {
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  void* memory = nullptr;
  unsigned flags = 0;
  int priority = 0;
  cudaStreamAttrValue value{};
  cudaStreamCaptureStatus status{};
  ASSERT_OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  ASSERT_OK(cudaEventCreate(&event));
  ASSERT_OK(cudaEventRecord(event, stream));
  ASSERT_OK(cudaMallocAsync(&memory, 64, stream));
  EXPECT_UNBOUND(cudaStreamWaitEvent(stream, event, 0));
  EXPECT_UNBOUND(cudaFreeAsync(memory, stream));
  EXPECT_UNBOUND(cudaFreeAsync(nullptr, stream));
  EXPECT_UNBOUND(cudaStreamSynchronize(stream));
  EXPECT_UNBOUND(cudaStreamQuery(stream));
  EXPECT_UNBOUND(cudaStreamGetFlags(stream, &flags));
  EXPECT_EQ(flags, unsigned{cudaStreamNonBlocking});
  EXPECT_UNBOUND(cudaStreamGetPriority(stream, &priority));
  EXPECT_UNBOUND(cudaStreamGetAttribute(stream, cudaStreamAttributeSynchronizationPolicy, &value));
  EXPECT_UNBOUND(cudaStreamIsCapturing(stream, &status));
  unsigned long long id = 0;
  EXPECT_UNBOUND(cudaStreamGetCaptureInfo(stream, &status, &id));
#if CUDART_VERSION >= 12000
  EXPECT_UNBOUND(cudaStreamGetId(stream, &id));
#endif
  EXPECT_UNBOUND(cudaEventSynchronize(event));
  EXPECT_UNBOUND(cudaEventDestroy(event));
  EXPECT_UNBOUND(cudaStreamDestroy(stream));
}

TEST_F(FreshThread, AWaitSubmitsAnotherThreadsFrame) {
  const Stream stream;
  const DeviceInts out;
  for (int step = 0; step < 4; ++step) {
    const cudart_lite::Frame frame(stream);
    ASSERT_OK(cudaMemsetAsync(out.get(), step, 1, stream));
    EXPECT_UNBOUND(cudaStreamSynchronize(stream));
    int seen = -1;
    ASSERT_EQ(cuMemcpyDtoH(&seen, reinterpret_cast<CUdeviceptr>(out.get()), sizeof seen), CUDA_SUCCESS);
    EXPECT_EQ(seen, step);
  }
}

TEST_F(FreshThread, Graphs) {
  const DeviceInts out(2);
  int* target = out.get();
  void* arguments[] = {&target};
  cudaKernelNodeParams kernel{const_cast<void*>(fall_kernel()), {1, 1, 1}, {1, 1, 1}, 0, arguments, nullptr};
  cudaMemsetParams fill{target, 4, 0, 4, 1, 1};
  cudaMemcpy3DParms copy{};
  cudaGraph_t graph = nullptr, clone = nullptr;
  cudaGraphExec_t exec = nullptr;
  cudaGraphNode_t launch = nullptr, filling = nullptr, copying = nullptr, twin = nullptr;
  ASSERT_OK(cudaGraphCreate(&graph, 0));
  ASSERT_OK(cudaGraphAddKernelNode(&launch, graph, nullptr, 0, &kernel));
  ASSERT_OK(cudaGraphAddMemsetNode(&filling, graph, &launch, 1, &fill));
  ASSERT_OK(cudaGraphAddMemcpyNode1D(&copying, graph, &launch, 1, target + 1, target, 4, cudaMemcpyDefault));
  ASSERT_OK(cudaGraphClone(&clone, graph));
  ASSERT_OK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
  size_t count = 0;
  unsigned enabled = 0;
  cudaGraphNodeType type{};
  cudaKernelNodeAttrValue value{};
  kernel = {};
  EXPECT_UNBOUND(cudaGraphGetNodes(graph, nullptr, &count));
  EXPECT_EQ(count, 3U);
  EXPECT_UNBOUND(cudaGraphGetRootNodes(graph, nullptr, &count));
#if CUDART_VERSION >= 13000
  EXPECT_UNBOUND(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count));
  EXPECT_UNBOUND(cudaGraphNodeGetDependencies(filling, nullptr, nullptr, &count));
  EXPECT_UNBOUND(cudaGraphNodeGetDependentNodes(launch, nullptr, nullptr, &count));
#else
  EXPECT_UNBOUND(cudaGraphGetEdges(graph, nullptr, nullptr, &count));
  EXPECT_UNBOUND(cudaGraphNodeGetDependencies(filling, nullptr, &count));
  EXPECT_UNBOUND(cudaGraphNodeGetDependentNodes(launch, nullptr, &count));
#endif
  EXPECT_UNBOUND(cudaGraphNodeGetType(launch, &type));
  EXPECT_UNBOUND(cudaGraphNodeFindInClone(&twin, launch, clone));
  EXPECT_UNBOUND(cudaGraphKernelNodeGetParams(launch, &kernel));
  EXPECT_EQ(kernel.func, fall_kernel());
  EXPECT_UNBOUND(cudaGraphKernelNodeGetAttribute(launch, cudaKernelNodeAttributePriority, &value));
  EXPECT_UNBOUND(cudaGraphMemsetNodeGetParams(filling, &fill));
  EXPECT_UNBOUND(cudaGraphMemcpyNodeGetParams(copying, &copy));
  EXPECT_UNBOUND(cudaGraphNodeGetEnabled(exec, launch, &enabled));
  EXPECT_UNBOUND(cudaGraphDebugDotPrint(graph, "/dev/null", cudaGraphDebugDotFlagsVerbose));
  EXPECT_UNBOUND(cudaGraphDestroyNode(twin));
  EXPECT_UNBOUND(cudaGraphExecDestroy(exec));
  EXPECT_UNBOUND(cudaGraphDestroy(graph));
}

TEST_F(FreshThread, OtherNodes) {
  cudaGraph_t graph = nullptr, child = nullptr;
  cudaEvent_t event = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaHostNodeParams host{[](void*) {}, nullptr};
  cudaMemAllocNodeParams allocation{};
  allocation.poolProps.allocType = cudaMemAllocationTypePinned;
  allocation.poolProps.location.type = cudaMemLocationTypeDevice;
  allocation.bytesize = 64;
  ASSERT_OK(cudaGraphCreate(&graph, 0));
  ASSERT_OK(cudaGraphCreate(&child, 0));
  ASSERT_OK(cudaEventCreate(&event));
  ASSERT_OK(cudaGraphAddHostNode(&node, graph, nullptr, 0, &host));
  EXPECT_UNBOUND(cudaGraphHostNodeGetParams(node, &host));
  ASSERT_OK(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, child));
  EXPECT_UNBOUND(cudaGraphChildGraphNodeGetGraph(node, &child));
  ASSERT_OK(cudaGraphAddEventRecordNode(&node, graph, nullptr, 0, event));
  EXPECT_UNBOUND(cudaGraphEventRecordNodeGetEvent(node, &event));
  ASSERT_OK(cudaGraphAddEventWaitNode(&node, graph, nullptr, 0, event));
  EXPECT_UNBOUND(cudaGraphEventWaitNodeGetEvent(node, &event));
  ASSERT_OK(cudaGraphAddMemAllocNode(&node, graph, nullptr, 0, &allocation));
  EXPECT_UNBOUND(cudaGraphMemAllocNodeGetParams(node, &allocation));
  cudaGraphNode_t freeing = nullptr;
  ASSERT_OK(cudaGraphAddMemFreeNode(&freeing, graph, &node, 1, allocation.dptr));
  EXPECT_UNBOUND(cudaGraphMemFreeNodeGetParams(freeing, &allocation.dptr));
}

TEST_F(FreshThread, PointersLendTheirOwnContext) {
  void *device = nullptr, *pinned = nullptr, *managed = nullptr, *mapped = nullptr;
  unsigned flags = 0;
  int value = 9;
  ASSERT_OK(cudaMalloc(&device, 64));
  ASSERT_OK(cudaHostAlloc(&pinned, 64, cudaHostAllocMapped));
  ASSERT_OK(cudaMallocManaged(&managed, 64));
  EXPECT_UNBOUND(cudaHostGetFlags(&flags, pinned));
  EXPECT_UNBOUND(cudaHostGetDevicePointer(&mapped, pinned, 0));
  EXPECT_EQ(mapped, pinned);
  EXPECT_UNBOUND(cudaMemRangeGetAttribute(&value, sizeof value, cudaMemRangeAttributeReadMostly, managed, 64));
  EXPECT_EQ(value, 0);
  cudaIpcMemHandle_t handle{};
  if (!is_simulated()) {
    EXPECT_UNBOUND(cudaIpcGetMemHandle(&handle, device));
  }
  EXPECT_UNBOUND(cudaFree(device));
  EXPECT_UNBOUND(cudaFreeHost(pinned));
  EXPECT_UNBOUND(cudaFree(managed));
}

TEST_F(FreshThread, Arrays) {
  cudaArray_t array = new_array(), level = nullptr;
  cudaMipmappedArray_t levels = nullptr;
  cudaChannelFormatDesc format{};
  cudaExtent extent{};
  EXPECT_UNBOUND(cudaGetChannelDesc(&format, array));
  EXPECT_UNBOUND(cudaArrayGetInfo(nullptr, &extent, nullptr, array));
  ASSERT_OK(cudaMallocMipmappedArray(&levels, &format, extent, 2));
  EXPECT_UNBOUND(cudaGetMipmappedArrayLevel(&level, levels, 1));
  EXPECT_UNBOUND(cudaFreeMipmappedArray(levels));
  EXPECT_UNBOUND(cudaFreeArray(array));
}

TEST_F(FreshThread, NullAndUnknownHandles) {
  unsigned flags = 0;
  cudaResourceDesc resource{};
  EXPECT_UNBOUND(cudaDestroyTextureObject(0));
  EXPECT_UNBOUND(cudaDestroySurfaceObject(0));
  EXPECT_UNBOUND(cudaFreeHost(nullptr));
  EXPECT_UNBOUND(cudaFreeArray(nullptr));
  EXPECT_UNBOUND(cudaFreeMipmappedArray(nullptr));
  EXPECT_UNBOUND_GIVES(cudaErrorInvalidValue, cudaFree(&flags));
  EXPECT_UNBOUND_GIVES(cudaErrorInvalidValue, cudaHostUnregister(nullptr));
  EXPECT_UNBOUND_GIVES(cudaErrorInvalidValue, cudaHostGetFlags(&flags, &flags));
  EXPECT_UNBOUND_GIVES(cudaErrorInvalidValue, cudaGetTextureObjectResourceDesc(&resource, 1));
  EXPECT_UNBOUND_GIVES(cudaErrorPeerAccessNotEnabled, cudaDeviceDisablePeerAccess(0));
  // The simulator lacks these, so only the context is looked at.
  EXPECT_UNBOUND((cudaIpcCloseMemHandle(&flags), cudaDestroyExternalMemory(nullptr), cudaSuccess));
  EXPECT_UNBOUND((cudaDestroyExternalSemaphore(nullptr), cudaGraphicsUnregisterResource(nullptr), cudaSuccess));
}

#if CUDART_VERSION >= 12080
TEST_F(FreshThread, Libraries) {
  const char code[] = ".version 7.8\n.target sm_75\n.address_size 64\n.visible .entry empty() { ret; }\n";
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  unsigned count = 0;
  ASSERT_OK(cudaLibraryLoadData(&library, code, nullptr, nullptr, 0, nullptr, nullptr, 0));
  EXPECT_UNBOUND(cudaLibraryGetKernel(&kernel, library, "empty"));
  EXPECT_UNBOUND(cudaLibraryGetKernelCount(&count, library));
  EXPECT_UNBOUND(cudaLibraryEnumerateKernels(&kernel, 1, library));
  EXPECT_UNBOUND(cudaLibraryUnload(library));
}
#endif

TEST(ActivePrimary, IsBorrowedForTexturesAndSurfaces) {
  cudaResourceDesc resource{};
  resource.res.array.array = new_array();
  cudaTextureDesc sampling{};
  cudaResourceViewDesc view{};
  cudaTextureObject_t texture = 0;
  cudaSurfaceObject_t surface = 0;
  ASSERT_OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  ASSERT_OK(cudaCreateSurfaceObject(&surface, &resource));
  EXPECT_UNBOUND(cudaGetTextureObjectResourceDesc(&resource, texture));
  EXPECT_UNBOUND(cudaGetTextureObjectTextureDesc(&sampling, texture));
  EXPECT_UNBOUND(cudaGetTextureObjectResourceViewDesc(&view, texture));
  EXPECT_UNBOUND(cudaGetSurfaceObjectResourceDesc(&resource, surface));
  const size_t before = is_simulated() ? SIMULATOR(Live)(nullptr) : 0;
  EXPECT_UNBOUND(cudaDestroyTextureObject(texture));
  EXPECT_UNBOUND(cudaDestroySurfaceObject(surface));
  if (is_simulated()) {
    EXPECT_EQ(SIMULATOR(Live)(nullptr), before - 2);
  }
}

TEST(ActivePrimary, IsNotKeptAliveByBorrowing) {
  CUcontext primary = nullptr;
  ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
  ASSERT_EQ(cuDevicePrimaryCtxRetain(&primary, 0), CUDA_SUCCESS);
  EXPECT_UNBOUND(cudaDestroyTextureObject(0));
  ASSERT_EQ(cuDevicePrimaryCtxRelease(0), CUDA_SUCCESS);
  EXPECT_FALSE(primary_context_is_active());
}

TEST(ActivePrimary, IsRevivedAfterAReset) {
  ASSERT_OK(cudaFree(nullptr));
  ASSERT_OK(cudaDeviceReset());
  ASSERT_FALSE(primary_context_is_active());
  EXPECT_OK(cudaDestroyTextureObject(0));
  EXPECT_TRUE(primary_context_is_active());
}

TEST(ActivePrimary, AFaultThatAWaitFindsNamesTheKernel) {
  cudaStream_t stream = nullptr;
  int* target = nullptr;
  void* arguments[] = {&target};
  ASSERT_OK(cudaStreamCreate(&stream));
  std::thread([&] {
    EXPECT_OK(cudaStreamQuery(stream));
    std::thread([&] { EXPECT_OK(cudaLaunchKernel(fall_kernel(), 1, 1, arguments, 0, stream)); }).join();
    EXPECT_FAILS(cudaStreamSynchronize(stream), cudaErrorIllegalAddress, "physics::fall");
    EXPECT_EQ(context_now(), nullptr);
  }).join();
}

}  // namespace
