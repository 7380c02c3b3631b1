// Nodes of any kind, described by cudaGraphNodeParams, and the handles of conditional nodes.
#include <cstring>

#include "cudart_lite/copy_params.h"
#include "cudart_lite/edge_data.h"
#include "cudart_lite/entry.h"
#include "cudart_lite/node_params.h"
#include "cudart_lite/same_layout.h"

#if CUDART_VERSION >= 12020

using namespace cudart_lite_impl;

static_assert(offsetof(cudaGraphNodeParams, memset.height) == offsetof(CUgraphNodeParams, memset.height));
#if CUDART_VERSION >= 12030
static_assert(same_value(cudaGraphNodeTypeConditional, CU_GRAPH_NODE_TYPE_CONDITIONAL) &&
              same_value(cudaGraphCondAssignDefault, CU_GRAPH_COND_ASSIGN_DEFAULT));
static_assert(offsetof(cudaGraphNodeParams, conditional.phGraph_out) ==
              offsetof(CUgraphNodeParams, conditional.phGraph_out));
#endif
static_assert(sizeof(cudaGraphNodeParams::host) == sizeof(CUgraphNodeParams::host) &&
              sizeof(cudaGraphNodeParams::graph) == sizeof(CUgraphNodeParams::graph) &&
              sizeof(cudaGraphNodeParams::extSemSignal) == sizeof(CUgraphNodeParams::extSemSignal) &&
              sizeof(cudaGraphNodeParams::extSemWait) == sizeof(CUgraphNodeParams::extSemWait) &&
              sizeof(cudaGraphNodeParams::alloc) == sizeof(CUgraphNodeParams::alloc));

namespace {

// From CUDA 13.1 a node may name an execution context, which this library does not have.
template <class Params>
cudaError_t refuse_execution_context([[maybe_unused]] const Params& params) {
  if constexpr (requires { params.ctx; }) {
    if (params.ctx != nullptr) return fail(cudaErrorNotSupported, "a node cannot name an execution context");
  }
  return cudaSuccess;
}

// `to` starts as a copy of `from`, which is right as it is for the kinds not named here.
cudaError_t convert_node(const cudaGraphNodeParams& from, CUgraphNodeParams& to) {
  switch (from.type) {
    case cudaGraphNodeTypeKernel:
      TRY(refuse_execution_context(from.kernel));
      return to_driver_kernel_node(from.kernel, to.kernel);
    case cudaGraphNodeTypeMemcpy:
      TRY(check_flags(static_cast<unsigned>(from.memcpy.flags), 0, "memcpy.flags"));
      to.memcpy.copyCtx = node_context();
      to.memcpy.copyParams = {};
      TRY(refuse_execution_context(from.memcpy));
      return to_driver_copy(from.memcpy.copyParams, to.memcpy.copyParams);
    case cudaGraphNodeTypeMemset:
      to.memset.ctx = node_context();
      return refuse_execution_context(from.memset);
#if CUDART_VERSION >= 12030
    case cudaGraphNodeTypeConditional:
      TRY(check_enum(from.conditional.type, 2, "conditional.type"));
      to.conditional.ctx = node_context();
      return refuse_execution_context(from.conditional);
#endif
    default:
      return cudaSuccess;
  }
}

// Takes the result of adding `*node`, and returns it.
cudaError_t noting_new_node(cudaError_t error, const cudaGraphNode_t* node, const CUgraphNodeParams& params) {
  if (error == cudaSuccess) note_new_node(*node, params);
  return error;
}

// Calls `use` with the driver's form of the parameters, and copies back what the driver wrote into them.
template <class Use>
cudaError_t with_generic_node(cudaGraphNodeParams* params, Use use, const char* function = CALLER_NAME) {
  return entry(
      [&] {
        CUgraphNodeParams converted;
        TRY(require(params, "nodeParams"));
        TRY(check_enum(params->type, 13, "nodeParams->type"));
        memcpy(&converted, as_driver<CUgraphNodeParams>(params), sizeof converted);
        if (params->type == cudaGraphNodeTypeMemAlloc) {
          DriverArray<CUmemAccessDesc> access(params->alloc.accessDescs, params->alloc.accessDescCount);
          TRY(map_allocation_node(converted.alloc, access));
          TRY(use(&converted));
          params->alloc.dptr = to_pointer(converted.alloc.dptr);
          return cudaSuccess;
        }
        TRY(convert_node(*params, converted));
        TRY(use(&converted));
#if CUDART_VERSION >= 12030
        if (params->type == cudaGraphNodeTypeConditional)
          params->conditional.phGraph_out = converted.conditional.phGraph_out;
#endif
        return cudaSuccess;
      },
      function);
}

}  // namespace

extern "C" {

#if CUDART_VERSION >= 13000
#define cudaGraphAddNode_v2 cudaGraphAddNode
#else
cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                             cudaGraphNodeParams* params) {
  return with_generic_node(
      params, [&](auto* p) { return noting_new_node(cu::GraphAddNode(node, graph, after, count, p), node, *p); });
}
#endif

#if CUDART_VERSION >= 12030
cudaError_t cudaGraphAddNode_v2(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                const cudaGraphEdgeData* data, size_t count, cudaGraphNodeParams* params) {
  return with_generic_node(params, [&](auto* p) {
    TRY(check_edges(data, count));
    if (takes_older_form(cu::GraphAddNode_edge_data, data))
      return noting_new_node(cu::GraphAddNode(node, graph, after, count, p), node, *p);
    auto* const edges = as_driver<CUgraphEdgeData>(data);
    return noting_new_node(cu::GraphAddNode_edge_data(node, graph, after, edges, count, p), node, *p);
  });
}
#endif

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* params) {
  return with_generic_node(params, [&](auto* p) { return noting_node(cu::GraphNodeSetParams(node, p), &node); });
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node, cudaGraphNodeParams* params) {
  return with_generic_node(params, [&](auto* p) {
    TRY(cu::GraphExecNodeSetParams(exec, node, p));
    note_patch(exec, node, patch_of(*p));
    return cudaSuccess;
  });
}

#if CUDART_VERSION >= 12030
cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                             unsigned initial_value, unsigned flags) {
  return entry_without_context([&] {
    TRY(check_flags(flags, cudaGraphCondAssignDefault));
    return cu::GraphConditionalHandleCreate(as_driver<CUgraphConditionalHandle>(handle), graph, node_context(),
                                            initial_value, flags);
  });
}
#endif

}  // extern "C"

#endif
