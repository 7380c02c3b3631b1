// Whole graphs: creating, inspecting, instantiating, updating and launching them, and the objects that they own.
#include "cudart_lite/object_entry.h"
#include "cudart_lite/same_layout.h"
#include "driver/known_values.h"
#include "scene/graph_uses.h"

using namespace cudart_lite_impl;

static_assert(same_value(cudaGraphNodeTypeMemFree, CU_GRAPH_NODE_TYPE_MEM_FREE));
static_assert(same_value(cudaGraphDebugDotFlagsHandles, CU_GRAPH_DEBUG_DOT_FLAGS_HANDLES));
static_assert(same_value(cudaGraphInstantiateFlagUseNodePriority, CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY));
static_assert(same_value(cudaGraphExecUpdateErrorAttributesChanged, CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED));
static_assert(same_value(cudaUserObjectNoDestructorSync, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC) &&
              same_value(cudaGraphUserObjectMove, CU_GRAPH_USER_OBJECT_MOVE));

namespace {

constexpr unsigned kInstantiateFlags = 0xf;

// Takes the result of making or updating `*exec`, and returns it.
cudaError_t noting_executable(cudaError_t error, const cudaGraphExec_t* exec, cudaGraph_t graph) {
  if (error == cudaSuccess) note_executable(*exec, graph);
  return error;
}

cudaError_t instantiate_graph(cudaGraphExec_t* exec, cudaGraph_t graph, unsigned long long flags) {
  TRY(check_flags(flags, kInstantiateFlags));
  return noting_executable(cu::GraphInstantiateWithFlags(exec, graph, flags), exec, graph);
}

#if CUDART_VERSION >= 12000
cudaError_t check_instantiation(cudaGraphInstantiateParams& params) {
  const cudaError_t error = check_flags(params.flags, kInstantiateFlags, "instantiateParams->flags");
  if (error != cudaSuccess) params.result_out = cudaGraphInstantiateError;
  return error;
}
#endif

}  // namespace

extern "C" {

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return entry([&] {
    TRY(check_flags(flags, 0));
    return cu::GraphCreate(graph, flags);
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return entry_to_free([&] { return destroy_with_holds(graph, cu::GraphDestroy); });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return entry([&] {
    TRY(cu::GraphClone(clone, graph));
    note_graph(*clone);
    return cudaSuccess;
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* twin, cudaGraphNode_t node, cudaGraph_t clone) {
  return entry_on_object([&] { return cu::GraphNodeFindInClone(twin, node, clone); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return entry_on_object([&] { return cu::GraphGetNodes(graph, nodes, count); });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return entry_on_object([&] { return cu::GraphGetRootNodes(graph, nodes, count); });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return entry_on_object([&] { return cu::GraphNodeGetType(node, as_driver<CUgraphNodeType>(type)); });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return entry_on_object([&] { return destroy_with_holds(node, cu::GraphDestroyNode); });
}

cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char* path, unsigned flags) {
  return entry_on_object(
      [&] { return cu::GraphDebugDotPrint(graph, path, flags | CU_GRAPH_DEBUG_DOT_FLAGS_RUNTIME_TYPES); });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* exec, cudaGraph_t graph, unsigned long long flags) {
  return entry([&] { return instantiate_graph(exec, graph, flags); });
}

#if CUDART_VERSION >= 12000
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* exec, cudaGraph_t graph, unsigned long long flags) {
  return entry([&] { return instantiate_graph(exec, graph, flags); });
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* exec, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* params) {
  return entry([&] {
    if (params != nullptr) TRY(check_instantiation(*params));
    auto* const converted = as_driver<CUDA_GRAPH_INSTANTIATE_PARAMS>(params);
    return noting_executable(cu::GraphInstantiateWithParams(exec, graph, converted), exec, graph);
  });
}
cudaError_t cudaGraphInstantiateWithParams_ptsz(cudaGraphExec_t* exec, cudaGraph_t graph,
                                                cudaGraphInstantiateParams* params) {
  if (params == nullptr || params->uploadStream != nullptr) return cudaGraphInstantiateWithParams(exec, graph, params);
  params->uploadStream = cudaStreamPerThread;
  const cudaError_t error = cudaGraphInstantiateWithParams(exec, graph, params);
  params->uploadStream = nullptr;
  return error;
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t exec, unsigned long long* flags) {
  return entry_on_object([&] { return cu::GraphExecGetFlags(exec, as_driver<cuuint64_t>(flags)); });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* result) {
  return entry([&] {
    cudaGraphExecUpdateResultInfo ignored;
    auto* const info = as_driver<CUgraphExecUpdateResultInfo>(result != nullptr ? result : &ignored);
    return noting_executable(cu::GraphExecUpdate(exec, graph, info), &exec, graph);
  });
}
#else
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* exec, cudaGraph_t graph, cudaGraphNode_t* culprit, char* log,
                                 size_t log_size) {
  return entry(
      [&] { return noting_executable(cu::GraphInstantiate(exec, graph, culprit, log, log_size), exec, graph); });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph, cudaGraphNode_t* culprit,
                                cudaGraphExecUpdateResult* result) {
  return entry([&] {
    auto* const outcome = as_driver<CUgraphExecUpdateResult>(result);
    return noting_executable(cu::GraphExecUpdate(exec, graph, culprit, outcome), &exec, graph);
  });
}
#endif

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec) {
  return entry_to_free([&] { return destroy_with_holds(exec, cu::GraphExecDestroy); });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned* enabled) {
  return entry_on_object([&] { return cu::GraphNodeGetEnabled(exec, node, enabled); });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned enabled) {
  return entry([&] { return cu::GraphNodeSetEnabled(exec, node, enabled); });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t exec, cudaStream_t stream) {
  return entry(stream, [&] { return cu::GraphUpload(exec, stream); });
}
cudaError_t cudaGraphUpload_ptsz(cudaGraphExec_t exec, cudaStream_t stream) {
  return cudaGraphUpload(exec, per_thread(stream));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream) {
  return entry(stream, [&] { return cu::GraphLaunch(exec, stream); });
}
cudaError_t cudaGraphLaunch_ptsz(cudaGraphExec_t exec, cudaStream_t stream) {
  return cudaGraphLaunch(exec, per_thread(stream));
}

cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* data, cudaHostFn_t destroy, unsigned count,
                                 unsigned flags) {
  return entry_without_context([&] {
    TRY(check_flags(flags, cudaUserObjectNoDestructorSync));
    return cu::UserObjectCreate(object, data, destroy, count, flags);
  });
}

cudaError_t cudaUserObjectRetain(cudaUserObject_t object, unsigned count) {
  return entry_without_context([&] { return cu::UserObjectRetain(object, count); });
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned count) {
  return entry_to_free([&] { return cu::UserObjectRelease(object, count); });
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count, unsigned flags) {
  return entry_without_context([&] {
    TRY(check_flags(flags, cudaGraphUserObjectMove));
    return cu::GraphRetainUserObject(graph, object, count, flags);
  });
}

cudaError_t cudaGraphReleaseUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count) {
  return entry_without_context([&] { return cu::GraphReleaseUserObject(graph, object, count); });
}

}  // extern "C"
