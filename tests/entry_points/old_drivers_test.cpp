// Calls whose driver functions gained a version after 12.0, on drivers from before and after. The simulator plays each.
#include "tests/support/expect.h"

namespace {

void use_driver(int version) { setenv("CUDART_LITE_SIMULATOR_DRIVER_VERSION", std::to_string(version).c_str(), 1); }

TEST(SimulatedOldDriver, Of12_7GivesElapsedTimes) {
  use_driver(12070);
  cudaEvent_t event = nullptr;
  float milliseconds = -1;
  ASSERT_OK(cudaEventCreate(&event));
  EXPECT_OK(cudaEventRecord(event));
  EXPECT_OK(cudaEventSynchronize(event));
  EXPECT_OK(cudaEventElapsedTime(&milliseconds, event, event));
  EXPECT_EQ(milliseconds, 0);
}

#if CUDART_VERSION >= 12030
#if CUDART_VERSION < 13000
#define WITH_EDGE_DATA(name) name##_v2
#else
#define WITH_EDGE_DATA(name) name
#endif

TEST(SimulatedOldDriver, Of12_2AddsNodesAndEdgesThatHaveNoData) {
  use_driver(12020);
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t first = nullptr, second = nullptr;
  cudaGraphNodeParams params{};
  params.type = cudaGraphNodeTypeEmpty;
  size_t count = 9;
  ASSERT_OK(cudaGraphCreate(&graph, 0));
  ASSERT_OK(WITH_EDGE_DATA(cudaGraphAddNode)(&first, graph, nullptr, nullptr, 0, &params));
  ASSERT_OK(WITH_EDGE_DATA(cudaGraphAddNode)(&second, graph, &first, nullptr, 1, &params));
  EXPECT_OK(WITH_EDGE_DATA(cudaGraphRemoveDependencies)(graph, &first, &second, nullptr, 1));
  EXPECT_OK(WITH_EDGE_DATA(cudaGraphGetEdges)(graph, nullptr, nullptr, nullptr, &count));
  EXPECT_EQ(count, 0U);
  const cudaGraphEdgeData data{};
  EXPECT_FAILS(WITH_EDGE_DATA(cudaGraphAddDependencies)(graph, &first, &second, &data, 1),
               cudaErrorCallRequiresNewerDriver, "12.3");
  EXPECT_OK(WITH_EDGE_DATA(cudaGraphAddDependencies)(graph, &first, &second, nullptr, 1));
  EXPECT_OK(WITH_EDGE_DATA(cudaGraphNodeGetDependencies)(second, nullptr, nullptr, &count));
  EXPECT_EQ(count, 1U);
  EXPECT_OK(WITH_EDGE_DATA(cudaGraphNodeGetDependentNodes)(second, nullptr, nullptr, &count));
  EXPECT_EQ(count, 0U);
#if CUDART_VERSION < 13000
  EXPECT_OK(cudaGraphAddNode(&second, graph, &first, 1, &params));
#endif
}

TEST(SimulatedOldDriver, AnEntryPointThatChangedIsRefused) {
  use_driver(12020);
  void* function = &function;
  cudaDriverEntryPointQueryResult status{};
  EXPECT_FAILS(cudaGetDriverEntryPoint("cuGraphGetEdges", &function, cudaEnableDefault, &status),
               cudaErrorCallRequiresNewerDriver, "cuGraphGetEdges", "CUDA 12.3", "CUDA 12.2 driver");
  EXPECT_EQ(function, nullptr);
  EXPECT_EQ(status, cudaDriverEntryPointVersionNotSufficent);
}

TEST(SimulatedOldDriver, AnEntryPointThatIsTheSameIsHandedOut) {
  use_driver(12020);
  // One that never changed, one that changed by this driver, and one whose later version has the same parameters.
  for (const char* name : {"cuMemAlloc", "cuMemAdvise", "cuEventElapsedTime"}) {
    void* function = nullptr;
    EXPECT_OK(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault, nullptr));
    EXPECT_NE(function, nullptr) << name;
  }
}
#endif

#if CUDART_VERSION >= 13000
TEST(SimulatedOldDriver, Of12_0AdvisesPrefetchesAndCaptures) {
  use_driver(12000);
  void* memory = nullptr;
  int where = 9;
  ASSERT_OK(cudaMallocManaged(&memory, 64));
  EXPECT_OK(cudaMemAdvise(memory, 64, cudaMemAdviseSetPreferredLocation, {cudaMemLocationTypeHost, 0}));
  EXPECT_OK(cudaMemRangeGetAttribute(&where, sizeof where, cudaMemRangeAttributePreferredLocation, memory, 64));
  EXPECT_EQ(where, cudaCpuDeviceId);
  EXPECT_OK(cudaMemPrefetchAsync(memory, 64, {cudaMemLocationTypeDevice, 0}, 0));
  EXPECT_FAILS(cudaMemPrefetchAsync(memory, 64, {cudaMemLocationTypeHostNuma, 0}, 0), cudaErrorCallRequiresNewerDriver,
               "12.2");
  const Stream stream;
  cudaStreamCaptureStatus status{};
  cudaGraph_t graph = nullptr;
  ASSERT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_OK(cudaStreamGetCaptureInfo(stream, &status));
  EXPECT_EQ(status, cudaStreamCaptureStatusActive);
  EXPECT_OK(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, cudaStreamSetCaptureDependencies));
  EXPECT_OK(cudaStreamEndCapture(stream, &graph));
}

TEST(SimulatedOldDriver, Of12_8CopiesBatches) {
  use_driver(12080);
  const Stream stream;
  const DeviceInts out(2);
  int values[] = {7, 8};
  void* const to = out.get();
  const void* const from = values;
  const size_t size = sizeof(int);
  cudaMemcpyAttributes attributes{};
  attributes.srcAccessOrder = cudaMemcpySrcAccessOrderAny;
  size_t first = 0;
  EXPECT_OK(cudaMemcpyBatchAsync(&to, &from, &size, 1, &attributes, &first, 1, stream));
  cudaMemcpy3DBatchOp box{};
  box.src.type = box.dst.type = cudaMemcpyOperandTypePointer;
  box.src.op.ptr.ptr = values + 1;
  box.dst.op.ptr.ptr = out.get() + 1;
  box.extent = {size, 1, 1};
  box.srcAccessOrder = cudaMemcpySrcAccessOrderAny;
  EXPECT_OK(cudaMemcpy3DBatchAsync(1, &box, 0, stream));
  EXPECT_OK(cudaStreamSynchronize(stream));
  EXPECT_EQ(out.read(), std::vector({7, 8}));
}
#endif

}  // namespace
