// Every enum and flag of devices, streams, kernels and graphs, with values that it should never have.
// needs-toolkit: 13.0
#include "tests/conformance/cases.h"
#include "tests/conformance/graph_fixtures.h"
#include "tests/conformance/sweep.h"

__global__ void nothing() {}
static void ignore(void*) {}
static void ignore_stream(cudaStream_t, cudaError_t, void*) {}

static const char kCode[] = ".version 7.8\n.target sm_75\n.address_size 64\n.visible .entry empty() { ret; }\n";

CASE(devices) {
  int value = 0;
  size_t size = 0;
  unsigned capabilities = 0;
  cudaAtomicOperation operation = cudaAtomicOperationIntegerAdd;
  SWEEP(200, cudaDeviceGetAttribute(&value, bad, 0));
  SWEEP(20, cudaDeviceGetLimit(&size, bad));
  SWEEP(20, cudaDeviceSetLimit(bad, 64));
  SWEEP(4, cudaDeviceSetCacheConfig(bad));
  SWEEP(3, cudaDeviceSetSharedMemConfig(bad));
  SWEEP(0x100, cudaSetDeviceFlags(bad));
  SWEEP(0x100, cudaInitDevice(0, bad, cudaInitDeviceFlagsAreValid));
  SWEEP(2, cudaInitDevice(0, 0, bad));
  SWEEP(6, cudaDeviceGetP2PAttribute(&value, bad, 0, 0));
  SWEEP(1, cudaDeviceEnablePeerAccess(0, bad));
  SWEEP_FIELD(operation, 13, cudaDeviceGetHostAtomicCapabilities(&capabilities, &operation, 1, 0));
  SWEEP_FIELD(operation, 13, cudaDeviceGetP2PAtomicCapabilities(&capabilities, &operation, 1, 0, 0));
  SWEEP(1, cudaDeviceFlushGPUDirectRDMAWrites(bad, cudaFlushGPUDirectRDMAWritesToOwner));
  SWEEP(201, cudaDeviceFlushGPUDirectRDMAWrites(cudaFlushGPUDirectRDMAWritesTargetCurrentDevice, bad));
  size = 0;
  SWEEP(4, cudaDeviceGetGraphMemAttribute(0, bad, &size));
  SWEEP(4, cudaDeviceSetGraphMemAttribute(0, bad, &size));
}

CASE(entry_points) {
  void* function = nullptr;
  SWEEP(4, cudaGetDriverEntryPoint("cuInit", &function, bad));
  SWEEP(4, cudaGetDriverEntryPointByVersion("cuInit", &function, 12000, bad));
}

CASE(streams_and_events) {
  const cudaStream_t stream = new_stream();
  const cudaEvent_t event = new_event();
  cudaStream_t made = nullptr;
  cudaEvent_t made_event = nullptr;
  SWEEP(2, THEN(cudaStreamCreateWithFlags(&made, bad), cudaStreamDestroy(made)));
  SWEEP(2, THEN(cudaStreamCreateWithPriority(&made, bad, 0), cudaStreamDestroy(made)));
  SWEEP(8, THEN(cudaEventCreateWithFlags(&made_event, bad), cudaEventDestroy(made_event)));
  SWEEP(2, cudaEventRecordWithFlags(event, stream, bad));
  SWEEP(2, cudaStreamWaitEvent(stream, event, bad));
  SWEEP(1, cudaStreamAddCallback(stream, ignore_stream, nullptr, bad));
  SHOW(cudaStreamSynchronize(stream));
}

// `use(id, value)` gives an attribute to a stream, a node or a launch.
template <class Use>
static void sweep_attribute(Use use) {
  cudaLaunchAttributeValue value{};
  SWEEP(30, use(bad, value));
  SWEEP_FIELD(value.syncPolicy, 5, use(cudaLaunchAttributeSynchronizationPolicy, value));
  SWEEP_FIELD(value.memSyncDomain, 2, use(cudaLaunchAttributeMemSyncDomain, value));
  SWEEP_FIELD(value.clusterSchedulingPolicyPreference, 3,
              use(cudaLaunchAttributeClusterSchedulingPolicyPreference, value));
  SWEEP_FIELD(value.sharedMemCarveout, 101, use(cudaLaunchAttributePreferredSharedMemoryCarveout, value));
}

template <class Use>
static void sweep_attribute_and_window(Use use) {
  sweep_attribute(use);
  cudaLaunchAttributeValue value{};
  value.accessPolicyWindow = {new_device_numbers(64), 256, 0.5f, cudaAccessPropertyNormal, cudaAccessPropertyNormal};
  SWEEP_FIELD(value.accessPolicyWindow.hitProp, 3, use(cudaLaunchAttributeAccessPolicyWindow, value));
  SWEEP_FIELD(value.accessPolicyWindow.missProp, 3, use(cudaLaunchAttributeAccessPolicyWindow, value));
}

CASE(stream_attributes) {
  const cudaStream_t stream = new_stream();
  cudaStreamAttrValue read{};
  SWEEP(30, cudaStreamGetAttribute(stream, bad, &read));
  sweep_attribute_and_window(
      [&](cudaStreamAttrID id, auto& value) { return cudaStreamSetAttribute(stream, id, &value); });
}

CASE(node_attributes) {
  const cudaGraphNode_t node = add_append(new_graph(), new_numbers(), 1);
  cudaKernelNodeAttrValue read{};
  SWEEP(30, cudaGraphKernelNodeGetAttribute(node, bad, &read));
  sweep_attribute_and_window(
      [&](cudaKernelNodeAttrID id, auto& value) { return cudaGraphKernelNodeSetAttribute(node, id, &value); });
}

// Calls use(config), where the configuration has that one attribute.
template <class Use>
static auto configured(Use use) {
  return [use](cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value) {
    cudaLaunchAttribute attribute{id, {}, value};
    const cudaLaunchConfig_t config{dim3(1), dim3(1), 0, nullptr, &attribute, 1};
    return use(&config);
  };
}

CASE(launch_attributes) {
  const auto launch = configured([](auto* config) { return cudaLaunchKernelEx(config, nothing); });
  sweep_attribute_and_window(launch);
  cudaEvent_t event = nullptr;
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  cudaLaunchAttributeValue value{};
  value.programmaticEvent.event = event;
  SWEEP_FIELD(value.programmaticEvent.flags, 2, launch(cudaLaunchAttributeProgrammaticEvent, value));
  SWEEP_FIELD(value.launchCompletionEvent.flags, 2, launch(cudaLaunchAttributeLaunchCompletionEvent, value));
  SHOW(cudaDeviceSynchronize());
}

CASE(cluster_attributes) {
  int size = 0;
  sweep_attribute(
      configured([&](auto* config) { return cudaOccupancyMaxPotentialClusterSize(&size, nothing, config); }));
}

CASE(kernels) {
  int blocks = 0;
  cudaKernel_t kernel = nullptr;
  cudaGetKernel(&kernel, nothing);
  SWEEP(16, cudaFuncSetAttribute(nothing, bad, 0));
  SWEEP(101, cudaFuncSetAttribute(nothing, cudaFuncAttributePreferredSharedMemoryCarveout, bad));
  SWEEP(3, cudaFuncSetAttribute(nothing, cudaFuncAttributeClusterSchedulingPolicyPreference, bad));
  SWEEP(16, cudaKernelSetAttributeForDevice(kernel, bad, 0, 0));
  SWEEP(3, cudaKernelSetAttributeForDevice(kernel, cudaFuncAttributeClusterSchedulingPolicyPreference, bad, 0));
  SWEEP(4, cudaFuncSetCacheConfig(nothing, bad));
  SWEEP(3, cudaFuncSetSharedMemConfig(nothing, bad));
  SWEEP(2, cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, nothing, 32, 0, bad));
}

CASE(libraries) {
  cudaLibrary_t library = nullptr;
  cudaJitOption jit = cudaJitMaxRegisters;
  cudaLibraryOption option = cudaLibraryBinaryIsPreserved;
  void* value = nullptr;
  const auto load = [&](unsigned jit_count, unsigned count) {
    return THEN(cudaLibraryLoadData(&library, kCode, &jit, &value, jit_count, &option, &value, count),
                cudaLibraryUnload(library));
  };
  SWEEP_FIELD(jit, 50, load(1, 0));
  SWEEP_FIELD(option, 2, load(0, 1));
  jit = cudaJitCacheMode;
  SWEEP_FIELD(value, 3, load(1, 0));
  jit = cudaJitFallbackStrategy;
  SWEEP_FIELD(value, 2, load(1, 0));
}

CASE(capture) {
  const cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  const auto end = [&] { cudaStreamEndCapture(stream, &graph); };
  SWEEP(3, THEN(cudaStreamBeginCapture(stream, bad), end()));
  SWEEP(3, THEN(cudaStreamBeginCaptureToGraph(stream, new_graph(), nullptr, nullptr, 0, bad), end()));
  SWEEP_FIELD(mode, 3, THEN(cudaThreadExchangeStreamCaptureMode(&mode), cudaThreadExchangeStreamCaptureMode(&mode)));
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
  SWEEP(2, cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, bad));
  SHOW(cudaStreamEndCapture(stream, &graph));
}

CASE(graphs) {
  const cudaGraph_t graph = new_graph();
  cudaGraph_t made = nullptr;
  cudaGraphExec_t exec = nullptr;
  cudaGraphInstantiateParams params{};
  cudaUserObject_t object = nullptr;
  cudaGraphConditionalHandle handle = 0;
  const cudaGraphNode_t node = add_append(graph, new_numbers(), 1);
  SWEEP(1, THEN(cudaGraphCreate(&made, bad), cudaGraphDestroy(made)));
  SWEEP(16, THEN(cudaGraphInstantiate(&exec, graph, static_cast<unsigned long long>(bad)), cudaGraphExecDestroy(exec)));
  SWEEP(16, THEN(cudaGraphInstantiateWithFlags(&exec, graph, bad), cudaGraphExecDestroy(exec)));
  SWEEP_FIELD(params.flags, 16,
              THEN(cudaGraphInstantiateWithParams(&exec, graph, &params), cudaGraphExecDestroy(exec)));
  params = {16, nullptr, nullptr, cudaGraphInstantiateSuccess};
  SHOW(cudaGraphInstantiateWithParams(&exec, graph, &params));
  VALUE(params.result_out);
  SWEEP(1 << 16, cudaGraphDebugDotPrint(graph, "/dev/null", bad));
  SWEEP(2, cudaGraphNodeSetEnabled(instantiate(graph), node, bad));
  SWEEP(2, cudaGraphConditionalHandleCreate(&handle, new_graph(), 0, bad));
  SWEEP(2, cudaUserObjectCreate(&object, nullptr, ignore, 1, static_cast<unsigned>(bad)));
  cudaUserObjectCreate(&object, nullptr, ignore, 1000, cudaUserObjectNoDestructorSync);
  SWEEP(2, cudaGraphRetainUserObject(graph, object, 1, bad));
}

CASE(edges) {
  int* const number = new_numbers();
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t from = nullptr, to = nullptr;
  cudaGraphEdgeData edge{};
  const auto add = [&] {
    graph = new_graph();
    from = add_append(graph, number, 1);
    to = add_append(graph, number, 2);
    return cudaGraphAddDependencies(graph, &from, &to, &edge, 1);
  };
  SWEEP_FIELD(edge.from_port, 3, add());
  SWEEP_FIELD(edge.to_port, 1, add());
  SWEEP_FIELD(edge.type, 2, add());
  const auto remove = [&] {
    cudaGraphAddDependencies(graph, &from, &to, nullptr, 1);
    return cudaGraphRemoveDependencies(graph, &from, &to, &edge, 1);
  };
  SWEEP_FIELD(edge.type, 2, remove());
  cudaGraphNodeParams empty{cudaGraphNodeTypeEmpty};
  SWEEP_FIELD(edge.type, 2, cudaGraphAddNode(&to, graph, &from, &edge, 1, &empty));
  const cudaStream_t stream = new_stream();
  const auto begin = [&](const cudaGraphEdgeData* data) {
    return cudaStreamBeginCaptureToGraph(stream, graph, &from, data, 1, cudaStreamCaptureModeRelaxed);
  };
  SWEEP_FIELD(edge.type, 2, THEN(begin(&edge), cudaStreamEndCapture(stream, &graph)));
  begin(nullptr);
  SWEEP_FIELD(edge.type, 2,
              cudaStreamUpdateCaptureDependencies(stream, &from, &edge, 1, cudaStreamSetCaptureDependencies));
  cudaStreamEndCapture(stream, &graph);
}

static cudaError_t add_node(cudaGraphNodeParams& params, cudaGraph_t graph = new_graph()) {
  cudaGraphNode_t node = nullptr;
  return cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &params);
}

CASE(node_types) {
  const cudaGraph_t graph = new_graph();
  const cudaGraphNode_t node = add_append(graph, new_numbers(), 1);
  const cudaGraphExec_t exec = instantiate(graph);
  cudaGraphNodeParams params{};
  SWEEP_FIELD(params.type, 20, add_node(params));
  SWEEP_FIELD(params.type, 20, cudaGraphNodeSetParams(node, &params));
  SWEEP_FIELD(params.type, 20, cudaGraphExecNodeSetParams(exec, node, &params));
}

CASE(child_nodes) {
  cudaGraphNodeParams params{cudaGraphNodeTypeGraph};
  SWEEP_FIELD(params.graph.ownership, 2, (params.graph.graph = new_graph(), add_node(params)));
}

CASE(conditional_nodes) {
  cudaGraphNodeParams params{cudaGraphNodeTypeConditional};
  params.conditional.size = 1;
  const auto add = [&] {
    const cudaGraph_t graph = new_graph();
    cudaGraphConditionalHandleCreate(&params.conditional.handle, graph);
    params.conditional.phGraph_out = nullptr;
    return add_node(params, graph);
  };
  SWEEP_FIELD(params.conditional.type, 3, add());
}

CASE(copy_nodes) {
  int* const numbers = new_device_numbers(2);
  cudaGraphNodeParams params{cudaGraphNodeTypeMemcpy};
  cudaMemcpy3DParms& copy = params.memcpy.copyParams;
  copy.srcPtr = {numbers, 4, 4, 1};
  copy.dstPtr = {numbers + 1, 4, 4, 1};
  copy.extent = {4, 1, 1};
  copy.kind = cudaMemcpyDefault;
  const cudaGraph_t graph = new_graph();
  cudaGraphNode_t node = nullptr;
  SWEEP_FIELD(params.memcpy.flags, 1, add_node(params));
  SWEEP_FIELD(copy.kind, 5, add_node(params));
  SWEEP_FIELD(copy.kind, 5, cudaGraphAddMemcpyNode(&node, graph, nullptr, 0, &copy));
  SWEEP(5, cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, numbers, numbers + 1, 4, bad));
}

CASE(allocation_nodes) {
  cudaMemAccessDesc access{{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
  cudaMemAllocNodeParams params{{cudaMemAllocationTypePinned, cudaMemHandleTypeNone, access.location}, &access, 1, 64};
  cudaGraphNode_t node = nullptr;
  const auto add = [&] { return cudaGraphAddMemAllocNode(&node, new_graph(), nullptr, 0, &params); };
  SWEEP_FIELD(params.poolProps.allocType, 3, add());
  SWEEP_FIELD(params.poolProps.handleTypes, 16, add());
  SWEEP_FIELD(params.poolProps.location.type, 5, add());
  SWEEP_FIELD(params.poolProps.usage, 4, add());
  SWEEP_FIELD(access.location.type, 5, add());
  SWEEP_FIELD(access.flags, 4, add());
}
