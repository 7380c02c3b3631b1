// Nodes described by cudaGraphNodeParams, conditional nodes, edge data, and kernel handles in nodes.
// needs-toolkit: 13.0
#include "tests/conformance/cases.h"
#include "tests/conformance/graph_fixtures.h"

static cudaGraphNodeParams params_of(cudaGraphNodeType type) {
  cudaGraphNodeParams params = {};
  params.type = type;
  return params;
}

static cudaGraphNodeParams params_of(const Append& append) {
  cudaGraphNodeParams params = params_of(cudaGraphNodeTypeKernel);
  params.kernel.func = append.func;
  params.kernel.gridDim = params.kernel.blockDim = 1;
  params.kernel.kernelParams = append.kernelParams;
  return params;
}

// A graph whose nodes run in the order in which they were added.
struct Chain {
  cudaError_t add(cudaGraphNodeParams& params) {
    const cudaGraphNode_t before = last;
    return cudaGraphAddNode(&last, graph, before ? &before : nullptr, nullptr, before ? 1 : 0, &params);
  }
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t last = nullptr;
};

CASE(every_kind) {
  int *host = new_numbers(), *device = new_device_numbers(1);
  Chain chain;
  auto fill = params_of(cudaGraphNodeTypeMemset);
  fill.memset = {device, 0, 1, 4, 1, 1};
  SHOW(chain.add(fill));
  const cudaGraphNode_t fill_node = chain.last;
  Append append(device, 2);
  auto kernel = params_of(append);
  SHOW(chain.add(kernel));
  VALUE(kernel.kernel.func == append.func);
  const cudaGraphNode_t kernel_node = chain.last;
  auto child = params_of(cudaGraphNodeTypeGraph);
  const cudaGraph_t original = child.graph.graph = new_graph();
  add_append(original, device, 3);
  SHOW(chain.add(child));
  VALUE(child.graph.graph == original);
  auto copy = params_of(cudaGraphNodeTypeMemcpy);
  copy.memcpy.copyParams.srcPtr = make_cudaPitchedPtr(device, 4, 4, 1);
  copy.memcpy.copyParams.dstPtr = make_cudaPitchedPtr(host, 4, 4, 1);
  copy.memcpy.copyParams.extent = make_cudaExtent(4, 1, 1);
  copy.memcpy.copyParams.kind = cudaMemcpyDeviceToHost;
  SHOW(chain.add(copy));
  const cudaGraphNode_t copy_node = chain.last;
  auto call = params_of(cudaGraphNodeTypeHost);
  call.host.fn = [](void* p) { *static_cast<int*>(p) *= -1; };
  call.host.userData = host;
  SHOW(chain.add(call));
  auto empty = params_of(cudaGraphNodeTypeEmpty), record = params_of(cudaGraphNodeTypeEventRecord),
       wait = params_of(cudaGraphNodeTypeWaitEvent);
  record.eventRecord.event = new_event();
  wait.eventWait.event = new_event();
  SHOW(chain.add(empty));
  SHOW(chain.add(record));
  SHOW(chain.add(wait));
  SHOW(run(chain.graph));
  VALUE(take(host));

  fill.memset.value = 4;
  append.digit = 5;
  SHOW(cudaGraphNodeSetParams(fill_node, &fill));
  SHOW(cudaGraphNodeSetParams(kernel_node, &kernel));
  SHOW(cudaGraphNodeSetParams(copy_node, &copy));
  SHOW(cudaGraphNodeSetParams(chain.last, &wait));
  const cudaGraphExec_t exec = instantiate(chain.graph);
  SHOW(run(exec));
  VALUE(take(host));
  fill.memset.value = 6;
  append.digit = 7;
  SHOW(cudaGraphExecNodeSetParams(exec, fill_node, &fill));
  SHOW(cudaGraphExecNodeSetParams(exec, kernel_node, &kernel));
  SHOW(cudaGraphExecNodeSetParams(exec, copy_node, &copy));
  SHOW(run(exec));
  VALUE(take(host));
  SHOW(cudaGraphNodeSetParams(fill_node, &kernel));
  SHOW(cudaGraphExecNodeSetParams(exec, fill_node, &kernel));
  copy.memcpy.flags = 1;
  SHOW(chain.add(copy));
}

CASE(bad_params) {
  Chain chain;
  auto unknown = params_of(static_cast<cudaGraphNodeType>(15)), dirty = params_of(cudaGraphNodeTypeEmpty);
  SHOW(chain.add(unknown));
  dirty.reserved0[1] = 1;
  SHOW(chain.add(dirty));
  dirty = params_of(cudaGraphNodeTypeEmpty);
  dirty.reserved2 = 1;
  SHOW(chain.add(dirty));
  const Append append(nullptr, 1);
  dirty = params_of(append);
  dirty.reserved1[28] = 1;
  SHOW(chain.add(dirty));
  SHOW(cudaGraphAddNode(&chain.last, chain.graph, nullptr, nullptr, 0, nullptr));
  const cudaGraphNode_t node = add_empty(chain.graph);
  SHOW(cudaGraphNodeSetParams(node, nullptr));
  SHOW(cudaGraphExecNodeSetParams(instantiate(chain.graph), node, nullptr));
}

CASE(allocation) {
  Chain chain;
  auto alloc = params_of(cudaGraphNodeTypeMemAlloc), release = params_of(cudaGraphNodeTypeMemFree);
  alloc.alloc.poolProps.allocType = cudaMemAllocationTypePinned;
  alloc.alloc.poolProps.location = {cudaMemLocationTypeDevice, 0};
  alloc.alloc.bytesize = 256;
  SHOW(chain.add(alloc));
  SHOW(cudaGraphNodeSetParams(chain.last, &alloc));
  auto fill = params_of(cudaGraphNodeTypeMemset);
  fill.memset = {alloc.alloc.dptr, 0, 9, 4, 64, 1};
  SHOW(chain.add(fill));
  const cudaGraphExec_t exec = instantiate(chain.graph);
  SHOW(run(exec));
  VALUE(read_device(static_cast<int*>(alloc.alloc.dptr) + 63));
  SHOW(run(exec));
  SHOW(cudaFree(alloc.alloc.dptr));
  SHOW(run(exec));
  Chain freeing;
  release.free.dptr = alloc.alloc.dptr;
  SHOW(freeing.add(release));
  SHOW(run(freeing.graph));
}

CASE(kernel_handles) {
  int* number = new_numbers();
  const cudaGraph_t graph = new_graph();
  cudaKernel_t kernel = nullptr;
  cudaFunction_t function = nullptr;
  cudaGetKernel(&kernel, append_digit);
  cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(append_digit));
  Append params(number, 1);
  cudaGraphNode_t node = nullptr, by_driver = nullptr;
  cudaKernelNodeParams read = {};
  params.func = kernel;
  SHOW(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params));
  SHOW(cudaGraphKernelNodeGetParams(node, &read));
  VALUE(read.func == reinterpret_cast<void*>(append_digit));
  const CUDA_KERNEL_NODE_PARAMS driver_params = {function, 1, 1, 1, 1, 1, 1, 0, params.kernelParams};
  VALUE(cuGraphAddKernelNode(&by_driver, graph, &node, 1, &driver_params));
  SHOW(cudaGraphKernelNodeGetParams(by_driver, &read));
  VALUE(read.func == reinterpret_cast<void*>(append_digit));
  SHOW(run(graph));
  VALUE(take(number));
}

static const char kForeignKernel[] =
    ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry foreign() { ret; }\n";

CASE(kernels_the_runtime_did_not_register) {
  const cudaGraph_t graph = new_graph();
  CUmodule module = nullptr;
  CUDA_KERNEL_NODE_PARAMS driver_params = {nullptr, 1, 1, 1, 1, 1, 1};
  cuModuleLoadData(&module, kForeignKernel);
  cuModuleGetFunction(&driver_params.func, module, "foreign");
  cudaGraphNode_t node = nullptr;
  cudaKernelNodeParams read = {};
  VALUE(cuGraphAddKernelNode(&node, graph, nullptr, 0, &driver_params));
  SHOW(cudaGraphKernelNodeGetParams(node, &read));
  VALUE(read.func == driver_params.func);

  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  cudaLibraryLoadData(&library, kForeignKernel, nullptr, nullptr, 0, nullptr, nullptr, 0);
  cudaLibraryGetKernel(&kernel, library, "foreign");
  cudaKernelNodeParams params = {};
  params.func = kernel;
  SHOW(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params));
  SHOW(cudaGraphKernelNodeGetParams(node, &read));
  VALUE(read.func == kernel);
  SHOW(cudaGraphKernelNodeSetParams(node, &read));
  SHOW(run(graph));
}

CASE(edge_data) {
  const cudaGraph_t graph = new_graph();
  int* number = new_numbers();
  const cudaGraphNode_t first = add_append(graph, number, 1), second = add_append(graph, number, 2);
  cudaGraphEdgeData data = {cudaGraphKernelNodePortProgrammatic, 0, cudaGraphDependencyTypeProgrammatic}, read = {};
  cudaGraphNode_t from = nullptr, to = nullptr;
  size_t count = 1;
  SHOW(cudaGraphAddDependencies(graph, &first, &second, &data, 1));
  SHOW(cudaGraphGetEdges(graph, &from, &to, &read, &count));
  VALUE(read.from_port * 10 + read.type);
  SHOW(cudaGraphGetEdges(graph, &from, &to, nullptr, &count));
  SHOW(cudaGraphNodeGetDependencies(second, &from, &read, &count));
  SHOW(cudaGraphNodeGetDependentNodes(first, &to, nullptr, &count));
  SHOW(cudaGraphRemoveDependencies(graph, &first, &second, &data, 1));
  data.reserved[0] = 1;
  SHOW(cudaGraphAddDependencies(graph, &first, &second, &data, 1));
}

// Runs a conditional node whose body number i appends the digit i + 1.
static int run_conditional(cudaGraphConditionalNodeType type, unsigned bodies, unsigned value) {
  int* number = new_numbers();
  Chain chain;
  auto params = params_of(cudaGraphNodeTypeConditional);
  SHOW(cudaGraphConditionalHandleCreate(&params.conditional.handle, chain.graph, value, cudaGraphCondAssignDefault));
  params.conditional.type = type;
  params.conditional.size = bodies;
  SHOW(chain.add(params));
  for (unsigned i = 0; i < bodies; ++i) add_append(params.conditional.phGraph_out[i], number, i + 1);
  SHOW(run(chain.graph));
  return *number;
}

CASE(conditionals) {
  VALUE(run_conditional(cudaGraphCondTypeIf, 1, 1));
  VALUE(run_conditional(cudaGraphCondTypeIf, 2, 0));
  VALUE(run_conditional(cudaGraphCondTypeSwitch, 3, 2));
  VALUE(run_conditional(cudaGraphCondTypeSwitch, 3, 3));
  VALUE(run_conditional(cudaGraphCondTypeWhile, 1, 0));
  Chain chain;
  auto params = params_of(cudaGraphNodeTypeConditional);
  SHOW_BINDING(cudaGraphConditionalHandleCreate(&params.conditional.handle, chain.graph));
  cudaGraphExec_t exec = nullptr;
  SHOW(cudaGraphInstantiate(&exec, chain.graph));
  SHOW(chain.add(params));
  SHOW(cudaGraphConditionalHandleCreate(&params.conditional.handle, chain.graph, 0, 8));
  SHOW(cudaGraphConditionalHandleCreate(&params.conditional.handle, nullptr));
  SHOW(cudaGraphConditionalHandleCreate(nullptr, chain.graph));
}
