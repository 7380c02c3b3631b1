// The graph nodes whose parameters the driver takes as they are: empty, host, child graph, event and semaphore nodes.
#include "cudart_lite/node_params.h"
#include "cudart_lite/object_entry.h"
#include "cudart_lite/same_layout.h"

using namespace cudart_lite_impl;

static_assert(sizeof(cudaExternalSemaphoreSignalParams) == sizeof(CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS) &&
              sizeof(cudaExternalSemaphoreWaitParams) == sizeof(CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS));

extern "C" {

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                  size_t count) {
  return entry([&] { return cu::GraphAddEmptyNode(node, graph, after, count); });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                 const cudaHostNodeParams* params) {
  return entry(
      [&] { return cu::GraphAddHostNode(node, graph, after, count, as_driver<CUDA_HOST_NODE_PARAMS>(params)); });
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* params) {
  return entry_on_object([&] { return cu::GraphHostNodeGetParams(node, as_driver<CUDA_HOST_NODE_PARAMS>(params)); });
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* params) {
  return entry([&] { return cu::GraphHostNodeSetParams(node, as_driver<CUDA_HOST_NODE_PARAMS>(params)); });
}

cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                           const cudaHostNodeParams* params) {
  return entry([&] { return cu::GraphExecHostNodeSetParams(exec, node, as_driver<CUDA_HOST_NODE_PARAMS>(params)); });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                       size_t count, cudaGraph_t child) {
  return entry([&] { return noting_node(cu::GraphAddChildGraphNode(node, graph, after, count, child), node); });
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* child) {
  return entry_on_object([&] { return cu::GraphChildGraphNodeGetGraph(node, child); });
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node, cudaGraph_t child) {
  return entry([&] {
    TRY(cu::GraphExecChildGraphNodeSetParams(exec, node, child));
    note_patch(exec, node, {.child = child});
    return cudaSuccess;
  });
}

cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                        size_t count, cudaEvent_t event) {
  return entry([&] { return cu::GraphAddEventRecordNode(node, graph, after, count, event); });
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return entry_on_object([&] { return cu::GraphEventRecordNodeGetEvent(node, event); });
}

cudaError_t cudaGraphEventRecordNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return entry([&] { return cu::GraphEventRecordNodeSetEvent(node, event); });
}

cudaError_t cudaGraphExecEventRecordNodeSetEvent(cudaGraphExec_t exec, cudaGraphNode_t node, cudaEvent_t event) {
  return entry([&] { return cu::GraphExecEventRecordNodeSetEvent(exec, node, event); });
}

cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                      size_t count, cudaEvent_t event) {
  return entry([&] { return cu::GraphAddEventWaitNode(node, graph, after, count, event); });
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return entry_on_object([&] { return cu::GraphEventWaitNodeGetEvent(node, event); });
}

cudaError_t cudaGraphEventWaitNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return entry([&] { return cu::GraphEventWaitNodeSetEvent(node, event); });
}

cudaError_t cudaGraphExecEventWaitNodeSetEvent(cudaGraphExec_t exec, cudaGraphNode_t node, cudaEvent_t event) {
  return entry([&] { return cu::GraphExecEventWaitNodeSetEvent(exec, node, event); });
}

cudaError_t cudaGraphAddExternalSemaphoresSignalNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                                     const cudaGraphNode_t* after, size_t count,
                                                     const cudaExternalSemaphoreSignalNodeParams* params) {
  return entry([&] {
    return cu::GraphAddExternalSemaphoresSignalNode(node, graph, after, count,
                                                    as_driver<CUDA_EXT_SEM_SIGNAL_NODE_PARAMS>(params));
  });
}

cudaError_t cudaGraphExternalSemaphoresSignalNodeGetParams(cudaGraphNode_t node,
                                                           cudaExternalSemaphoreSignalNodeParams* params) {
  return entry_on_object([&] {
    return cu::GraphExternalSemaphoresSignalNodeGetParams(node, as_driver<CUDA_EXT_SEM_SIGNAL_NODE_PARAMS>(params));
  });
}

cudaError_t cudaGraphExternalSemaphoresSignalNodeSetParams(cudaGraphNode_t node,
                                                           const cudaExternalSemaphoreSignalNodeParams* params) {
  return entry([&] {
    return cu::GraphExternalSemaphoresSignalNodeSetParams(node, as_driver<CUDA_EXT_SEM_SIGNAL_NODE_PARAMS>(params));
  });
}

cudaError_t cudaGraphExecExternalSemaphoresSignalNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                               const cudaExternalSemaphoreSignalNodeParams* params) {
  return entry([&] {
    return cu::GraphExecExternalSemaphoresSignalNodeSetParams(exec, node,
                                                              as_driver<CUDA_EXT_SEM_SIGNAL_NODE_PARAMS>(params));
  });
}

cudaError_t cudaGraphAddExternalSemaphoresWaitNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                                   const cudaGraphNode_t* after, size_t count,
                                                   const cudaExternalSemaphoreWaitNodeParams* params) {
  return entry([&] {
    return cu::GraphAddExternalSemaphoresWaitNode(node, graph, after, count,
                                                  as_driver<CUDA_EXT_SEM_WAIT_NODE_PARAMS>(params));
  });
}

cudaError_t cudaGraphExternalSemaphoresWaitNodeGetParams(cudaGraphNode_t node,
                                                         cudaExternalSemaphoreWaitNodeParams* params) {
  return entry_on_object([&] {
    return cu::GraphExternalSemaphoresWaitNodeGetParams(node, as_driver<CUDA_EXT_SEM_WAIT_NODE_PARAMS>(params));
  });
}

cudaError_t cudaGraphExternalSemaphoresWaitNodeSetParams(cudaGraphNode_t node,
                                                         const cudaExternalSemaphoreWaitNodeParams* params) {
  return entry([&] {
    return cu::GraphExternalSemaphoresWaitNodeSetParams(node, as_driver<CUDA_EXT_SEM_WAIT_NODE_PARAMS>(params));
  });
}

cudaError_t cudaGraphExecExternalSemaphoresWaitNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                             const cudaExternalSemaphoreWaitNodeParams* params) {
  return entry([&] {
    return cu::GraphExecExternalSemaphoresWaitNodeSetParams(exec, node,
                                                            as_driver<CUDA_EXT_SEM_WAIT_NODE_PARAMS>(params));
  });
}

}  // extern "C"
