// Each kind of graph node: adding it, reading it back, and changing it before and after instantiation.
#include "tests/conformance/cases.h"
#include "tests/conformance/graph_fixtures.h"

__device__ int table[4];
int host_only;
void not_a_kernel() {}

CASE(kernel_nodes) {
  int* number = new_numbers();
  const cudaGraph_t graph = new_graph();
  cudaGraphNode_t node = nullptr;
  Append params(number, 1);
  params.sharedMemBytes = 64;
  SHOW_BINDING(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params));
  params.digit = 9;
  VALUE(type_of(node));
  cudaKernelNodeParams read = {};
  SHOW(cudaGraphKernelNodeGetParams(node, &read));
  VALUE(read.func == params.func);
  VALUE(read.gridDim.x * read.blockDim.z);
  VALUE(read.sharedMemBytes);
  VALUE(*static_cast<int*>(read.kernelParams[1]));
  VALUE(read.extra == nullptr);
  const cudaGraphExec_t exec = instantiate(graph);
  SHOW(cudaGraphKernelNodeSetParams(node, &read));
  SHOW(cudaGraphKernelNodeSetParams(node, &params));
  SHOW(run(exec));
  SHOW(run(graph));
  params.digit = 3;
  SHOW(cudaGraphExecKernelNodeSetParams(exec, node, &params));
  SHOW(run(exec));
  VALUE(take(number));
  SHOW(cudaGraphExecKernelNodeSetParams(exec, add_append(graph, number, 1), &params));
  SHOW(cudaGraphExecKernelNodeSetParams(nullptr, node, &params));
  SHOW(cudaGraphKernelNodeGetParams(add_empty(graph), &read));
  SHOW(cudaGraphKernelNodeGetParams(node, nullptr));
  SHOW(cudaGraphKernelNodeSetParams(add_empty(graph), &params));
  SHOW(cudaGraphKernelNodeSetParams(node, nullptr));
}

static cudaError_t add_kernel(const cudaKernelNodeParams* params) {
  cudaGraphNode_t node = nullptr;
  return cudaGraphAddKernelNode(&node, new_graph(), nullptr, 0, params);
}

CASE(bad_kernel_nodes) {
  Append no_blocks(nullptr, 0), huge_block(nullptr, 0), huge_shared(nullptr, 0), no_arguments(nullptr, 0),
      null_kernel(nullptr, 0), host_function(nullptr, 0);
  no_blocks.gridDim = 0;
  huge_block.blockDim = 2048;
  huge_shared.sharedMemBytes = 1 << 20;
  no_arguments.kernelParams = nullptr;
  null_kernel.func = nullptr;
  host_function.func = reinterpret_cast<void*>(not_a_kernel);
  SHOW(add_kernel(nullptr));
  SHOW(add_kernel(&no_blocks));
  SHOW(add_kernel(&huge_block));
  SHOW(add_kernel(&huge_shared));
  SHOW(add_kernel(&no_arguments));
  SHOW(add_kernel(&null_kernel));
  SHOW(add_kernel(&host_function));
}

CASE(kernel_node_attributes) {
  const cudaGraph_t graph = new_graph();
  const cudaGraphNode_t first = add_append(graph, nullptr, 1), second = add_append(graph, nullptr, 2);
  cudaKernelNodeAttrValue value = {}, read = {};
  value.priority = -1;
  SHOW(cudaGraphKernelNodeSetAttribute(first, cudaKernelNodeAttributePriority, &value));
  SHOW(cudaGraphKernelNodeCopyAttributes(second, first));
  SHOW(cudaGraphKernelNodeGetAttribute(first, cudaKernelNodeAttributePriority, &read));
  VALUE(read.priority);
  SHOW(cudaGraphKernelNodeGetAttribute(second, cudaKernelNodeAttributePriority, &read));
  VALUE(read.priority);
  for (int id = 0; id < (CUDART_VERSION >= 12090 ? 18 : 9); ++id) {
    printf("~attribute %d: %d\n", id, cudaGraphKernelNodeGetAttribute(first, cudaKernelNodeAttrID(id), &read));
  }
  cudaGetLastError();
  SHOW(cudaGraphKernelNodeGetAttribute(first, static_cast<cudaKernelNodeAttrID>(99), &read));
  SHOW(cudaGraphKernelNodeSetAttribute(first, static_cast<cudaKernelNodeAttrID>(99), &value));
  SHOW(cudaGraphKernelNodeSetAttribute(add_empty(graph), cudaKernelNodeAttributePriority, &value));
  SHOW(cudaGraphKernelNodeCopyAttributes(first, nullptr));
}

static void show_copy(cudaGraphNode_t node) {
  cudaMemcpy3DParms p;
  memset(&p, 0x55, sizeof p);
  SHOW(cudaGraphMemcpyNodeGetParams(node, &p));
  printf("kind %d, extent %zu %zu %zu\n", p.kind, p.extent.width, p.extent.height, p.extent.depth);
  printf("from x %zu y %zu, pitch %zu size %zu %zu\n", p.srcPos.x, p.srcPos.y, p.srcPtr.pitch, p.srcPtr.xsize,
         p.srcPtr.ysize);
  printf("to x %zu y %zu, pitch %zu size %zu %zu\n", p.dstPos.x, p.dstPos.y, p.dstPtr.pitch, p.dstPtr.xsize,
         p.dstPtr.ysize);
}

CASE(copy_nodes_3d) {
  int *host = new_numbers(16), *device = new_device_numbers(16);
  for (int i = 0; i < 16; ++i) host[i] = 100 + i;
  cudaMemcpy3DParms params = {};
  params.srcPtr = make_cudaPitchedPtr(host, 16, 16, 4);
  params.dstPtr = make_cudaPitchedPtr(device, 8, 8, 8);
  params.extent = make_cudaExtent(8, 2, 1);
  params.kind = cudaMemcpyHostToDevice;
  const cudaGraph_t graph = new_graph();
  cudaGraphNode_t node = nullptr, other = nullptr;
  SHOW(cudaGraphAddMemcpyNode(&node, graph, nullptr, 0, &params));
  show_copy(node);
  params.srcPos = make_cudaPos(4, 1, 0);
  SHOW(cudaGraphMemcpyNodeSetParams(node, &params));
  show_copy(node);
  SHOW(run(graph));
  VALUE(read_device(device + 3));
  SHOW(cudaGraphAddMemcpyNode(&other, graph, nullptr, 0, nullptr));
  SHOW(cudaGraphMemcpyNodeSetParams(node, nullptr));
  SHOW(cudaGraphMemcpyNodeGetParams(node, nullptr));
  SHOW(cudaGraphMemcpyNodeGetParams(add_empty(graph), &params));
  const cudaGraphExec_t exec = instantiate(graph);
  SHOW(cudaGraphExecMemcpyNodeSetParams(exec, node, &params));
  SHOW(cudaGraphExecMemcpyNodeSetParams(exec, node, nullptr));
  params.extent.width = 32;
  SHOW(cudaGraphAddMemcpyNode(&other, graph, nullptr, 0, &params));
  params.extent.width = 0;
  SHOW(cudaGraphAddMemcpyNode(&other, graph, nullptr, 0, &params));
  params.extent.width = 8;
  params.kind = static_cast<cudaMemcpyKind>(9);
  SHOW(cudaGraphAddMemcpyNode(&other, graph, nullptr, 0, &params));
}

CASE(copy_nodes_1d) {
  int *host = new_numbers(4), *device = new_device_numbers(4);
  for (int i = 0; i < 4; ++i) host[i] = 100 + i;
  const cudaGraph_t graph = new_graph();
  cudaGraphNode_t node = nullptr, other = nullptr;
  SHOW(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, device, host, 8, cudaMemcpyDefault));
  show_copy(node);
  SHOW(cudaGraphMemcpyNodeSetParams1D(node, device, host + 1, 4, cudaMemcpyHostToDevice));
  show_copy(node);
  const cudaGraphExec_t exec = instantiate(graph);
  SHOW(run(exec));
  VALUE(read_device(device));
  SHOW(cudaGraphExecMemcpyNodeSetParams1D(exec, node, device, host + 2, 8, cudaMemcpyHostToDevice));
  SHOW(run(exec));
  VALUE(read_device(device + 1));
  cudaMemcpy3DParms params = {};
  cudaGraphMemcpyNodeGetParams(node, &params);
  params.srcPtr.ptr = host;
  SHOW(cudaGraphExecMemcpyNodeSetParams(exec, node, &params));
  SHOW(run(exec));
  VALUE(read_device(device));
  SHOW(cudaGraphExecMemcpyNodeSetParams1D(exec, node, host, device, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaGraphExecMemcpyNodeSetParams1D(exec, node, device, host, 0, cudaMemcpyHostToDevice));
  SHOW(cudaGraphAddMemcpyNode1D(&other, graph, nullptr, 0, device, host, 0, cudaMemcpyHostToDevice));
  SHOW(cudaGraphAddMemcpyNode1D(&other, graph, nullptr, 0, nullptr, host, 4, cudaMemcpyHostToDevice));
  SHOW(cudaGraphAddMemcpyNode1D(&other, graph, nullptr, 0, device, host, 4, static_cast<cudaMemcpyKind>(9)));
  SHOW(cudaGraphAddMemcpyNode1D(&other, graph, nullptr, 0, host, host + 1, 4, cudaMemcpyHostToHost));
  show_copy(other);
}

CASE(symbol_copy_nodes) {
  int *in = new_numbers(4), *out = new_numbers(4);
  for (int i = 0; i < 4; ++i) in[i] = 100 + i;
  const cudaMemcpyKind up = cudaMemcpyHostToDevice, down = cudaMemcpyDeviceToHost;
  const cudaGraph_t graph = new_graph();
  cudaGraphNode_t to = nullptr, from = nullptr, other = nullptr;
  SHOW(cudaGraphAddMemcpyNodeToSymbol(&to, graph, nullptr, 0, table, in, 8, 4, up));
  SHOW(cudaGraphAddMemcpyNodeFromSymbol(&from, graph, &to, 1, out, table, 4, 8, down));
  show_copy(to);
  show_copy(from);
  SHOW(run(graph));
  VALUE(take(out));
  SHOW(cudaGraphMemcpyNodeSetParamsToSymbol(to, table, in, 16, 0, up));
  SHOW(cudaGraphMemcpyNodeSetParamsFromSymbol(from, out, table, 4, 12, down));
  const cudaGraphExec_t exec = instantiate(graph);
  SHOW(run(exec));
  VALUE(take(out));
  SHOW(cudaGraphExecMemcpyNodeSetParamsToSymbol(exec, to, table, in + 2, 4, 0, up));
  SHOW(cudaGraphExecMemcpyNodeSetParamsFromSymbol(exec, from, out, table, 4, 0, down));
  SHOW(run(exec));
  VALUE(take(out));
  SHOW(cudaGraphAddMemcpyNodeToSymbol(&other, graph, nullptr, 0, host_only, in, 4, 0, up));
  SHOW(cudaGraphAddMemcpyNodeToSymbol(&other, graph, nullptr, 0, table, in, 4, 16, up));
  SHOW(cudaGraphAddMemcpyNodeToSymbol(&other, graph, nullptr, 0, table, in, 4, ~size_t{0}, up));
  SHOW(cudaGraphAddMemcpyNodeToSymbol(&other, graph, nullptr, 0, table, in, 0, 0, up));
  SHOW(cudaGraphAddMemcpyNodeToSymbol(&other, graph, nullptr, 0, table, in, 4, 0, down));
  SHOW(cudaGraphAddMemcpyNodeToSymbol(&other, graph, nullptr, 0, table, in, 4, 16, down));
  SHOW(cudaGraphAddMemcpyNodeToSymbol(&other, graph, nullptr, 0, table, in, 4, 0, cudaMemcpyDefault));
  SHOW(cudaGraphAddMemcpyNodeFromSymbol(&other, graph, nullptr, 0, out, table, 4, 0, up));
  SHOW(cudaGraphMemcpyNodeSetParamsFromSymbol(from, out, table, 20, 0, down));
  SHOW(cudaGraphExecMemcpyNodeSetParamsToSymbol(exec, to, host_only, in, 4, 0, up));
}

CASE(memset_nodes) {
  int* device = new_device_numbers(16);
  const cudaGraph_t graph = new_graph();
  cudaGraphNode_t node = nullptr, other = nullptr;
  cudaMemsetParams params = {device, 16, 0x0102, 2, 3, 2}, read = {};
  SHOW(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &params));
  SHOW(cudaGraphMemsetNodeGetParams(node, &read));
  VALUE(memcmp(&params, &read, sizeof read));
  SHOW(run(graph));
  VALUE(read_device(device + 5));
  params = {device, 0, 7, 4, 16, 1};
  SHOW(cudaGraphMemsetNodeSetParams(node, &params));
  const cudaGraphExec_t exec = instantiate(graph);
  SHOW(run(exec));
  params.value = 8;
  params.width = 4;
  SHOW(cudaGraphExecMemsetNodeSetParams(exec, node, &params));
  SHOW(run(exec));
  VALUE(read_device(device + 3) * 10 + read_device(device + 4));
  params.width = 0;
  SHOW(cudaGraphAddMemsetNode(&other, graph, nullptr, 0, &params));
  params = {device, 0, 7, 3, 4, 1};
  SHOW(cudaGraphAddMemsetNode(&other, graph, nullptr, 0, &params));
  params = {nullptr, 0, 7, 4, 4, 1};
  SHOW(cudaGraphAddMemsetNode(&other, graph, nullptr, 0, &params));
  SHOW(cudaGraphAddMemsetNode(&other, graph, nullptr, 0, nullptr));
  SHOW(cudaGraphMemsetNodeGetParams(node, nullptr));
  SHOW(cudaGraphMemsetNodeSetParams(node, nullptr));
  SHOW(cudaGraphExecMemsetNodeSetParams(exec, node, nullptr));
}

CASE(host_nodes) {
  int* number = new_numbers();
  const cudaHostNodeParams twice = {[](void* p) { *static_cast<int*>(p) *= 2; }, number};
  const cudaHostNodeParams negate = {[](void*p) { *static_cast<int*>(p) *= -1; }, number}, nothing = {};
  const cudaGraph_t graph = new_graph();
  cudaGraphNode_t first = add_append(graph, number, 4), node = nullptr;
  cudaHostNodeParams read = {};
  SHOW(cudaGraphAddHostNode(&node, graph, &first, 1, &negate));
  SHOW(cudaGraphHostNodeSetParams(node, &twice));
  SHOW(cudaGraphHostNodeGetParams(node, &read));
  VALUE(read.fn == twice.fn && read.userData == number);
  const cudaGraphExec_t exec = instantiate(graph);
  SHOW(run(exec));
  SHOW(cudaGraphExecHostNodeSetParams(exec, node, &negate));
  SHOW(run(exec));
  VALUE(take(number));
  SHOW(cudaGraphHostNodeGetParams(node, nullptr));
  SHOW(cudaGraphHostNodeGetParams(first, &read));
  SHOW(cudaGraphHostNodeSetParams(node, nullptr));
  SHOW(cudaGraphExecHostNodeSetParams(exec, node, nullptr));
  SHOW(cudaGraphAddHostNode(&node, graph, nullptr, 0, nullptr));
  SHOW(cudaGraphAddHostNode(&node, graph, nullptr, 0, &nothing));
}

CASE(child_graph_nodes) {
  int* number = new_numbers();
  const cudaGraph_t graph = new_graph(), child = new_graph(), replacement = new_graph();
  add_append(child, number, 3, add_append(child, number, 2));
  add_append(replacement, number, 6, add_append(replacement, number, 5));
  cudaGraphNode_t first = add_append(graph, number, 1), node = nullptr;
  cudaGraph_t embedded = nullptr;
  SHOW(cudaGraphAddChildGraphNode(&node, graph, &first, 1, child));
  SHOW(cudaGraphChildGraphNodeGetGraph(node, &embedded));
  VALUE(embedded == child);
  VALUE(node_count(embedded));
  const cudaGraphExec_t exec = instantiate(graph);
  SHOW(run(exec));
  SHOW(cudaGraphExecChildGraphNodeSetParams(exec, node, replacement));
  SHOW(run(exec));
  VALUE(take(number));
  SHOW(cudaGraphExecChildGraphNodeSetParams(exec, node, new_graph()));
  SHOW(cudaGraphDestroy(embedded));
  SHOW(cudaGraphChildGraphNodeGetGraph(node, nullptr));
  SHOW(cudaGraphChildGraphNodeGetGraph(first, &embedded));
  SHOW(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, nullptr));
}

CASE(event_nodes) {
  int* number = new_numbers();
  const cudaStream_t first = new_stream(cudaStreamNonBlocking), second = new_stream(cudaStreamNonBlocking);
  const cudaEvent_t a = new_event(), b = new_event(), c = new_event();
  const cudaGraph_t producer = new_graph(), consumer = new_graph();
  cudaGraphNode_t work = add_append(producer, number, 1), record = nullptr, wait = nullptr;
  cudaEvent_t read = nullptr;
  SHOW(cudaGraphAddEventRecordNode(&record, producer, &work, 1, a));
  SHOW(cudaGraphAddEventWaitNode(&wait, consumer, nullptr, 0, a));
  add_append(consumer, number, 2, wait);
  SHOW(cudaGraphEventRecordNodeSetEvent(record, b));
  SHOW(cudaGraphEventRecordNodeGetEvent(record, &read));
  VALUE(read == b);
  SHOW(cudaGraphEventWaitNodeGetEvent(wait, &read));
  VALUE(read == a);
  SHOW(cudaGraphEventWaitNodeSetEvent(wait, b));
  const cudaGraphExec_t produce = instantiate(producer), consume = instantiate(consumer);
  SHOW(cudaGraphExecEventRecordNodeSetEvent(produce, record, c));
  SHOW(cudaGraphExecEventWaitNodeSetEvent(consume, wait, c));
  cudaGraphLaunch(produce, first);
  cudaGraphLaunch(consume, second);
  SHOW(cudaStreamSynchronize(second));
  VALUE(take(number));
  SHOW(cudaGraphEventRecordNodeGetEvent(wait, &read));
  SHOW(cudaGraphEventWaitNodeGetEvent(wait, nullptr));
  SHOW(cudaGraphEventWaitNodeSetEvent(wait, nullptr));
  SHOW(cudaGraphAddEventRecordNode(&record, producer, nullptr, 0, nullptr));
  SHOW(cudaGraphAddEventWaitNode(&wait, producer, nullptr, 0, nullptr));
}

static size_t graph_memory(cudaGraphMemAttributeType which) {
  size_t bytes = 999;
  cudaDeviceGetGraphMemAttribute(0, which, &bytes);
  return bytes;
}

CASE(memory_nodes) {
  int* result = new_numbers();
  const cudaGraph_t graph = new_graph();
  const cudaMemAccessDesc access = {{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
  cudaMemAllocNodeParams params = {}, read = {};
  params.poolProps.allocType = cudaMemAllocationTypePinned;
  params.poolProps.location = access.location;
  params.accessDescs = &access;
  params.accessDescCount = 1;
  params.bytesize = 4096;
  cudaGraphNode_t alloc = nullptr, fill = nullptr, copy = nullptr, release = nullptr, other = nullptr;
  SHOW(cudaGraphAddMemAllocNode(&alloc, graph, nullptr, 0, &params));
  const cudaMemsetParams fives = {params.dptr, 0, 5, 4, 1024, 1};
  SHOW(cudaGraphAddMemsetNode(&fill, graph, &alloc, 1, &fives));
  SHOW(cudaGraphAddMemcpyNode1D(&copy, graph, &fill, 1, result, params.dptr, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaGraphAddMemFreeNode(&release, graph, &copy, 1, params.dptr));
  SHOW(cudaGraphMemAllocNodeGetParams(alloc, &read));
  VALUE(read.dptr == params.dptr);
  VALUE(read.bytesize);
  VALUE(read.poolProps.location.id);
  VALUE(read.accessDescCount);
  void* freed = nullptr;
  SHOW(cudaGraphMemFreeNodeGetParams(release, &freed));
  VALUE(freed == params.dptr);
  const cudaGraphExec_t exec = instantiate(graph);
  SHOW(run(exec));
  SHOW(run(exec));
  VALUE(take(result));

  cudaGraph_t clone = nullptr;
  cudaGraphExec_t second = nullptr;
  SHOW(cudaGraphClone(&clone, graph));
  SHOW(cudaGraphInstantiateWithFlags(&second, graph, 0));
  SHOW(cudaGraphDestroyNode(fill));
  SHOW(cudaGraphAddMemFreeNode(&other, graph, &copy, 1, params.dptr));
  SHOW(cudaGraphAddMemFreeNode(&other, graph, nullptr, 0, nullptr));
  SHOW(cudaGraphMemFreeNodeGetParams(release, nullptr));
  SHOW(cudaGraphMemAllocNodeGetParams(alloc, nullptr));
  SHOW(cudaGraphAddMemAllocNode(&other, graph, nullptr, 0, nullptr));
  params.poolProps.location.id = 99;
  SHOW(cudaGraphAddMemAllocNode(&other, graph, nullptr, 0, &params));
  params.poolProps.location.id = 0;
  params.bytesize = 0;
  SHOW(cudaGraphAddMemAllocNode(&other, graph, nullptr, 0, &params));

  size_t zero = 0, one = 1;
  VALUE(graph_memory(cudaGraphMemAttrUsedMemHigh) >= 4096);
  cudaGraphExecDestroy(exec);
  cudaGraphDestroy(graph);
  SHOW_BINDING(cudaDeviceGraphMemTrim(0));
  VALUE(graph_memory(cudaGraphMemAttrReservedMemCurrent));
  SHOW_BINDING(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &zero));
  SHOW_BINDING(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &zero));
  VALUE(zero);
  SHOW(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &one));
  SHOW(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &zero));
  SHOW(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, nullptr));
  SHOW(cudaDeviceGetGraphMemAttribute(99, cudaGraphMemAttrUsedMemHigh, &zero));
  SHOW(cudaDeviceGraphMemTrim(99));
}
