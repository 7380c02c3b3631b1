// Stream capture: what is recorded, forks and joins, the calls that break a capture, and the modes.
#include "tests/conformance/cases.h"
#include "tests/conformance/graph_fixtures.h"

__constant__ int factor;
__global__ void scale(int* number) { *number *= factor; }

constexpr cudaStreamCaptureMode kGlobal = cudaStreamCaptureModeGlobal;

static int status_of(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  return cudaStreamIsCapturing(stream, &status) == cudaSuccess ? status : -cudaGetLastError();
}

struct CaptureInfo {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  unsigned long long id = 0;
  cudaGraph_t graph = nullptr;
  const cudaGraphNode_t* tails = nullptr;
  size_t tail_count = 99;
};

static cudaError_t get_info(cudaStream_t stream, CaptureInfo& info) {
#if CUDART_VERSION < 12000
  return cudaStreamGetCaptureInfo_v2(stream, &info.status, &info.id, &info.graph, &info.tails, &info.tail_count);
#else
  return cudaStreamGetCaptureInfo(stream, &info.status, &info.id, &info.graph, &info.tails,
                                  NO_EDGE_DATA & info.tail_count);
#endif
}

static void show_nodes(cudaGraph_t graph) {
  std::vector<cudaGraphNode_t> nodes(node_count(graph));
  size_t count = nodes.size();
  if (count > 0) cudaGraphGetNodes(graph, nodes.data(), &count);
  printf("%zu edges, node types", edge_count(graph));
  for (cudaGraphNode_t node : nodes) printf(" %d", type_of(node));
  printf("\n");
}

CASE(one_stream) {
  int *host = new_numbers(2), *device = new_device_numbers(1);
  host[1] = 3;
  const cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  VALUE(status_of(stream));
  SHOW(cudaStreamBeginCapture(stream, kGlobal));
  VALUE(status_of(stream));
  SHOW(cudaMemsetAsync(device, 0, sizeof *device, stream));
  SHOW_LAUNCH(append_digit<<<1, 1, 0, stream>>>(device, 7));
  SHOW(cudaMemcpyToSymbolAsync(factor, host + 1, sizeof(int), 0, cudaMemcpyHostToDevice, stream));
  SHOW_LAUNCH(scale<<<1, 1, 0, stream>>>(device));
  SHOW(cudaMemcpyAsync(host, device, sizeof *host, cudaMemcpyDeviceToHost, stream));
  SHOW(cudaLaunchHostFunc(
      stream, [](void* p) { ++*static_cast<int*>(p); }, host));
  SHOW(cudaStreamEndCapture(stream, &graph));
  VALUE(status_of(stream));
  cudaDeviceSynchronize();
  VALUE(host[0]);
  show_nodes(graph);
  SHOW(run(graph));
  VALUE(host[0]);
  host[1] = 5;
  SHOW(run(graph));
  VALUE(host[0]);

  cudaGraphNode_t nodes[6];
  size_t count = 6;
  cudaGraphGetNodes(graph, nodes, &count);
  cudaKernelNodeParams kernel = {};
  SHOW(cudaGraphKernelNodeGetParams(nodes[3], &kernel));
  VALUE(kernel.func == reinterpret_cast<void*>(scale));
  SHOW(cudaGraphKernelNodeSetParams(nodes[3], &kernel));
  cudaMemcpy3DParms copy = {};
  SHOW(cudaGraphMemcpyNodeGetParams(nodes[4], &copy));
  VALUE(copy.srcPtr.ptr == device && copy.dstPtr.ptr == host);
  VALUE(copy.extent.width);
  MACHINE_VALUE(copy.kind);
  cudaMemsetParams fill = {};
  SHOW(cudaGraphMemsetNodeGetParams(nodes[0], &fill));
  VALUE(fill.width * fill.elementSize);
}

CASE(default_streams) {
  int* number = new_numbers();
  cudaGraph_t graph = nullptr;
  SHOW(cudaStreamBeginCapture(cudaStreamLegacy, kGlobal));
  for (cudaStream_t stream : {cudaStream_t{}, cudaStreamPerThread}) {
    SHOW(cudaStreamBeginCapture(stream, kGlobal));
    append_digit<<<1, 1, 0, stream>>>(number, 1);
    VALUE(status_of(stream));
    CaptureInfo info;
    SHOW(get_info(stream, info));
    VALUE(info.status);
    SHOW(cudaStreamUpdateCaptureDependencies(stream, nullptr, NO_EDGE_DATA 0, cudaStreamSetCaptureDependencies));
    SHOW(cudaStreamEndCapture(stream, &graph));
    cudaDeviceSynchronize();
    VALUE(take(number));
  }
}

CASE(fork_and_join) {
  int* numbers = new_numbers(2);
  const cudaStream_t origin = new_stream(), side = new_stream();
  const cudaEvent_t fork = new_event(), join = new_event();
  cudaGraph_t graph = nullptr;
  CaptureInfo first, second;
  cudaStreamBeginCapture(origin, kGlobal);
  append_digit<<<1, 1, 0, origin>>>(numbers, 1);
  SHOW(cudaEventRecord(fork, origin));
  SHOW(cudaStreamWaitEvent(side, fork));
  VALUE(status_of(side));
  append_digit<<<1, 1, 0, side>>>(numbers, 2);
  append_digit<<<1, 1, 0, origin>>>(numbers + 1, 8);
  cudaEventRecord(join, side);
  cudaStreamWaitEvent(origin, join);
  SHOW(get_info(origin, first));
  SHOW(get_info(side, second));
  VALUE(first.id == second.id && first.graph == second.graph);
  VALUE(first.tail_count * 10 + second.tail_count);
  append_digit<<<1, 1, 0, origin>>>(numbers, 3);
  SHOW(cudaStreamEndCapture(origin, &graph));
  VALUE(graph == first.graph);
  VALUE(status_of(side));
  show_nodes(graph);
  SHOW(run(graph));
  VALUE(numbers[0] * 10 + numbers[1]);
  SHOW(cudaEventQuery(join));
  SHOW(cudaStreamWaitEvent(side, join));
  cudaEventRecord(join, side);
  SHOW(cudaEventSynchronize(join));

  cudaStreamBeginCapture(origin, kGlobal);
  cudaEventRecord(fork, origin);
  cudaStreamWaitEvent(side, fork);
  append_digit<<<1, 1, 0, side>>>(numbers, 2);
  SHOW(cudaStreamEndCapture(origin, &graph));
  VALUE(graph == nullptr);
  VALUE(status_of(origin) * 10 + status_of(side));
}

CASE(nodes_added_by_hand) {
  int* number = new_numbers();
  const cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  CaptureInfo info;
  SHOW(get_info(stream, info));
  VALUE(info.status);
  cudaStreamBeginCapture(stream, kGlobal);
  append_digit<<<1, 1, 0, stream>>>(number, 1);
  get_info(stream, info);
  cudaGraphNode_t added = add_append(info.graph, number, 2, info.tails[0]), free_standing = add_empty(info.graph);
  SHOW(cudaStreamUpdateCaptureDependencies(stream, &added, NO_EDGE_DATA 1, cudaStreamSetCaptureDependencies));
  SHOW(cudaStreamUpdateCaptureDependencies(stream, &free_standing, NO_EDGE_DATA 1, cudaStreamAddCaptureDependencies));
  append_digit<<<1, 1, 0, stream>>>(number, 3);
  SHOW(cudaStreamUpdateCaptureDependencies(stream, &added, NO_EDGE_DATA 1, 8));
  SHOW(cudaStreamGetCaptureInfo(stream, &info.status, nullptr));
  SHOW(cudaStreamGetCaptureInfo(stream, nullptr, nullptr));
  SHOW(cudaStreamIsCapturing(stream, nullptr));
  SHOW(cudaGraphDestroy(info.graph));
  SHOW(cudaStreamEndCapture(stream, &graph));
  show_nodes(graph);
  SHOW(run(graph));
  VALUE(take(number));
}

CASE(allocations_and_external_events) {
  int* result = new_numbers();
  const cudaStream_t stream = new_stream();
  const cudaEvent_t before = new_event(), after = new_event();
  cudaGraph_t graph = nullptr;
  int* scratch = nullptr;
  cudaEventRecord(before, stream);
  cudaStreamBeginCapture(stream, kGlobal);
  SHOW(cudaStreamWaitEvent(stream, before, cudaEventWaitExternal));
  SHOW(cudaMallocAsync(&scratch, 64, stream));
  cudaMemsetAsync(scratch, 0, 64, stream);
  append_digit<<<1, 1, 0, stream>>>(scratch, 6);
  cudaMemcpyAsync(result, scratch, sizeof *result, cudaMemcpyDeviceToHost, stream);
  SHOW(cudaFreeAsync(scratch, stream));
  SHOW(cudaEventRecordWithFlags(after, stream, cudaEventRecordExternal));
  SHOW(cudaStreamEndCapture(stream, &graph));
  show_nodes(graph);
  SHOW(cudaGraphLaunch(instantiate(graph), stream));
  SHOW(cudaEventSynchronize(after));
  VALUE(take(result));
}

// Makes the call during a capture of `stream`, and shows what became of that capture.
#define SHOW_CAPTURING(mode, ...)                                 \
  do {                                                            \
    cudaStreamBeginCapture(stream, mode);                         \
    show(#__VA_ARGS__, (__VA_ARGS__));                            \
    const int status = status_of(stream);                         \
    cudaGraph_t ended = nullptr;                                  \
    const auto end = cudaStreamEndCapture(stream, &ended);        \
    printf("status %d, end %s\n", status, cudaGetErrorName(end)); \
    cudaGetLastError();                                           \
  } while (false)

static void ignore_callback(cudaStream_t, cudaError_t, void*) {}

CASE(forbidden_calls) {
  const cudaStream_t stream = new_stream(), other = new_stream(cudaStreamNonBlocking);
  const cudaEvent_t event = new_event(), outside = new_event();
  const cudaGraphExec_t exec = instantiate(new_graph());
  int* device = new_device_numbers(1);
  cudaEventRecord(outside, other);
  cudaDeviceSynchronize();
  SHOW_CAPTURING(kGlobal, cudaStreamSynchronize(stream));
  SHOW_CAPTURING(kGlobal, cudaStreamQuery(stream));
  SHOW_CAPTURING(kGlobal, cudaDeviceSynchronize());
  SHOW_CAPTURING(kGlobal, cudaStreamBeginCapture(stream, kGlobal));
  SHOW_CAPTURING(kGlobal, cudaStreamAddCallback(stream, ignore_callback, nullptr, 0));
  SHOW_CAPTURING(kGlobal, cudaMemsetAsync(device, 0, 4, cudaStreamLegacy));
  SHOW_CAPTURING(kGlobal, cudaMemsetAsync(device, 0, 4, other));
  SHOW_CAPTURING(kGlobal, cudaStreamWaitEvent(stream, outside));
  SHOW_CAPTURING(kGlobal, (cudaEventRecord(event, stream), cudaEventQuery(event)));
  SHOW_CAPTURING(kGlobal, (cudaEventRecord(event, stream), cudaEventSynchronize(event)));
  SHOW_CAPTURING(kGlobal, cudaGraphLaunch(exec, stream));
  cudaStreamCaptureStatus legacy_status;
  SHOW_CAPTURING(kGlobal, cudaStreamIsCapturing(cudaStreamLegacy, &legacy_status));

  cudaGraph_t graph = new_graph();
  cudaStreamBeginCapture(stream, kGlobal);
  cudaStreamQuery(stream);
  SHOW_LAUNCH(append_digit<<<1, 1, 0, stream>>>(device, 1));
  SHOW(cudaStreamEndCapture(stream, &graph));
  VALUE(graph == nullptr);
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW(cudaStreamBeginCapture(stream, static_cast<cudaStreamCaptureMode>(7)));
  SHOW(cudaStreamSynchronize(stream));
}

static cudaError_t allocate() {
  void* memory = nullptr;
  return cudaMalloc(&memory, 64);
}

template <class Call>
cudaError_t on_another_thread(Call call) {
  cudaError_t result = cudaSuccess;
  std::thread([&] { result = call(); }).join();
  return result;
}

CASE(modes) {
  const cudaStream_t stream = new_stream(), other = new_stream(cudaStreamNonBlocking);
  SHOW_CAPTURING(kGlobal, allocate());
  SHOW_CAPTURING(kGlobal, cudaStreamSynchronize(other));
  const cudaEvent_t event = new_event();
  cudaEventRecord(event, other);
  cudaDeviceSynchronize();
  SHOW_CAPTURING(kGlobal, cudaStreamQuery(other));
  SHOW_CAPTURING(kGlobal, cudaEventQuery(event));
  SHOW_CAPTURING(kGlobal, cudaEventSynchronize(event));
  SHOW_CAPTURING(kGlobal, on_another_thread(allocate));
  SHOW_CAPTURING(cudaStreamCaptureModeThreadLocal, allocate());
  SHOW_CAPTURING(cudaStreamCaptureModeThreadLocal, on_another_thread(allocate));
  SHOW_CAPTURING(cudaStreamCaptureModeRelaxed, allocate());
  cudaGraph_t graph = nullptr;
  SHOW_CAPTURING(cudaStreamCaptureModeRelaxed, on_another_thread([&] { return cudaStreamEndCapture(stream, &graph); }));

  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  SHOW(cudaThreadExchangeStreamCaptureMode(&mode));
  VALUE(mode);
  SHOW_CAPTURING(kGlobal, allocate());
  SHOW(cudaThreadExchangeStreamCaptureMode(&mode));
  VALUE(mode);
  SHOW_BINDING(cudaThreadExchangeStreamCaptureMode(&mode));
  SHOW_CAPTURING(kGlobal, on_another_thread([&] { return cudaStreamEndCapture(stream, &graph); }));
}

CASE(end_without_a_graph) {
  const cudaStream_t stream = new_stream();
  cudaStreamCaptureStatus status;
  SHOW_ON_NEW_THREAD(cudaStreamIsCapturing(stream, &status));
  SHOW_BINDING(cudaStreamIsCapturing(nullptr, &status));
  SHOW_CAPTURING(kGlobal, cudaStreamEndCapture(stream, nullptr));
}

#if CUDART_VERSION >= 12030
CASE(into_an_existing_graph) {
  int* number = new_numbers();
  const cudaGraph_t graph = new_graph();
  const cudaGraphNode_t first = add_append(graph, number, 1);
  cudaGraph_t ended = nullptr;
  SHOW(cudaStreamBeginCaptureToGraph(cudaStreamPerThread, graph, &first, nullptr, 1, kGlobal));
  append_digit<<<1, 1, 0, cudaStreamPerThread>>>(number, 2);
  SHOW(cudaStreamEndCapture(cudaStreamPerThread, &ended));
  VALUE(ended == graph);
  SHOW(run(graph));
  VALUE(take(number));
  SHOW(cudaStreamBeginCaptureToGraph(cudaStreamPerThread, nullptr, nullptr, nullptr, 0, kGlobal));
  SHOW(cudaStreamBeginCaptureToGraph(cudaStreamPerThread, new_graph(), &first, nullptr, 1, kGlobal));
  SHOW(cudaStreamBeginCaptureToGraph(nullptr, graph, nullptr, nullptr, 0, kGlobal));
  SHOW(cudaStreamEndCapture(nullptr, &ended));
}
#endif
