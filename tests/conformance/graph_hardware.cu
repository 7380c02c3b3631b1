// Graph features that live outside the driver's bookkeeping: loops that kernels control, and semaphore nodes.
// needs-gpu: kernels call into the driver's device code
// needs-toolkit: 13.0
#include "tests/conformance/cases.h"
#include "tests/conformance/graph_fixtures.h"

__global__ void count_to_five(int* number, cudaGraphConditionalHandle handle) {
  cudaGraphSetConditional(handle, ++*number < 5);
}

CASE(loop) {
  int* number = new_numbers();
  const cudaStream_t stream = new_stream();
  const cudaGraph_t graph = new_graph();
  cudaGraphNodeParams params = {cudaGraphNodeTypeConditional};
  cudaGraphConditionalHandleCreate(&params.conditional.handle, graph, 1, cudaGraphCondAssignDefault);
  params.conditional.type = cudaGraphCondTypeWhile;
  params.conditional.size = 1;
  cudaGraphNode_t node = nullptr;
  SHOW(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &params));
  VALUE(type_of(node));
  cudaGraph_t body = params.conditional.phGraph_out[0];
  cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal);
  SHOW_LAUNCH(count_to_five<<<1, 1, 0, stream>>>(number, params.conditional.handle));
  SHOW(cudaStreamEndCapture(stream, &body));
  if (node_count(body) == 1) SHOW(run(graph));
  VALUE(*number);
}

CASE(semaphore_nodes_with_no_semaphores) {
  const cudaGraph_t graph = new_graph();
  cudaExternalSemaphoreSignalNodeParams signal = {};
  cudaExternalSemaphoreWaitNodeParams wait = {};
  cudaGraphNode_t signal_node = add_empty(graph), wait_node = add_empty(graph);
  SHOW(cudaGraphAddExternalSemaphoresSignalNode(&signal_node, graph, nullptr, 0, &signal));
  SHOW(cudaGraphAddExternalSemaphoresWaitNode(&wait_node, graph, nullptr, 0, &wait));
  SHOW(cudaGraphExternalSemaphoresSignalNodeGetParams(signal_node, &signal));
  SHOW(cudaGraphExternalSemaphoresWaitNodeGetParams(wait_node, &wait));
  SHOW(cudaGraphExternalSemaphoresSignalNodeSetParams(signal_node, &signal));
  SHOW(cudaGraphExternalSemaphoresWaitNodeSetParams(wait_node, &wait));
  const cudaGraphExec_t exec = instantiate(graph);
  SHOW(cudaGraphExecExternalSemaphoresSignalNodeSetParams(exec, signal_node, &signal));
  SHOW(cudaGraphExecExternalSemaphoresWaitNodeSetParams(exec, wait_node, &wait));
  SHOW(cudaGraphExternalSemaphoresSignalNodeGetParams(signal_node, nullptr));
  SHOW(cudaGraphAddExternalSemaphoresSignalNode(&signal_node, graph, nullptr, 0, nullptr));
  SHOW(cudaGraphAddExternalSemaphoresWaitNode(&wait_node, graph, nullptr, 0, nullptr));
}
