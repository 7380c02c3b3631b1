// Instantiating, updating and launching graphs.
#include "simulator/core/capture.h"
#include "simulator/core/entry.h"
#include "simulator/core/graph_launch.h"

namespace cudart_lite_impl::sim {
namespace {

constexpr cuuint64_t kKeptFlags =
    CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH | CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;

void graph_instantiate_with_params(CUgraphExec* handle, CUgraph graph_handle,
                                   CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  Context& context = current_context();
  Graph& graph = get_graph(graph_handle);
  required(parameters).result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
  parameters->hErrNode_out = nullptr;
  if ((parameters->flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0) {
    refuse(CUDA_ERROR_NOT_SUPPORTED, "Launching graphs from kernels is not simulated.");
  }
  require(handle != nullptr && (parameters->flags & ~(kKeptFlags | CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD)) == 0);
  const auto earlier = graph.last_executable.lock();
  require(!earlier || earlier->destroyed || !graph.has_memory_nodes(), CUDA_ERROR_NOT_SUPPORTED);
  Plan plan = make_plan(graph);
  if (plan.has_cycle()) {
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE;
    fail(CUDA_ERROR_INVALID_VALUE);
  }
  GraphExec& exec = create_graph_exec(context, std::move(plan), parameters->flags & kKeptFlags);
  graph.last_executable = share(exec);
  parameters->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
  *handle = exec.as<CUgraphExec>();
}

void graph_instantiate_with_flags(CUgraphExec* handle, CUgraph graph, unsigned long long flags) {
  require((flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) == 0);
  CUDA_GRAPH_INSTANTIATE_PARAMS parameters{};
  parameters.flags = flags;
  graph_instantiate_with_params(handle, graph, &parameters);
}

void graph_instantiate(CUgraphExec* handle, CUgraph graph, CUgraphNode* culprit, char* log, size_t log_size) {
  set_optional(culprit, nullptr);
  if (log_size > 0) set_optional(log, '\0');
  graph_instantiate_with_flags(handle, graph, 0);
}

void graph_exec_destroy(CUgraphExec exec) { destroy(get_graph_exec(exec)); }
void graph_exec_get_flags(CUgraphExec exec, cuuint64_t* flags) { required(flags) = get_graph_exec(exec).flags; }

void graph_exec_update(CUgraphExec exec, CUgraph graph, CUgraphExecUpdateResultInfo* outcome) {
  required(outcome) = update_plan(get_graph_exec(exec).plan, get_graph(graph));
  require(outcome->result == CU_GRAPH_EXEC_UPDATE_SUCCESS, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
}

void graph_exec_update_10020(CUgraphExec exec, CUgraph graph, CUgraphNode* culprit, CUgraphExecUpdateResult* result) {
  const CUgraphExecUpdateResultInfo outcome = update_plan(get_graph_exec(exec).plan, get_graph(graph));
  set_optional(culprit, outcome.errorNode);
  // This version has another answer to a change in the number of nodes.
  const bool resized = outcome.result == CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED && outcome.errorNode == nullptr;
  set_optional(result, resized ? CU_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED : outcome.result);
  require(outcome.result == CU_GRAPH_EXEC_UPDATE_SUCCESS, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
}

bool& enabled_flag(CUgraphExec exec, CUgraphNode node) {
  Step& step = get_step(exec, node);
  const CUgraphNodeType type = step.task.type;
  require(type == CU_GRAPH_NODE_TYPE_KERNEL || type == CU_GRAPH_NODE_TYPE_MEMCPY || type == CU_GRAPH_NODE_TYPE_MEMSET);
  return step.enabled;
}

void graph_node_set_enabled(CUgraphExec exec, CUgraphNode node, unsigned enabled) {
  enabled_flag(exec, node) = enabled != 0;
}
void graph_node_get_enabled(CUgraphExec exec, CUgraphNode node, unsigned* enabled) {
  required(enabled) = enabled_flag(exec, node) ? 1 : 0;
}

void graph_launch(CUgraphExec exec_handle, CUstream stream_handle) {
  GraphExec& exec = get_graph_exec(exec_handle);
  Stream& stream = get_stream(stream_handle);
  forbid_capture(stream);
  launch_graph(exec, stream);
}

// There is no device to copy the graph to.
void graph_upload(CUgraphExec exec, CUstream stream) {
  get_graph_exec(exec);
  forbid_capture(get_stream(stream));
}

}  // namespace

// The toolkit's headers no longer name the signatures that CUDA 11 programs ask for.
using PFN_cuGraphInstantiate_v11000 = CUresult (*)(CUgraphExec*, CUgraph, CUgraphNode*, char*, size_t);
using PFN_cuGraphExecUpdate_v10020 = CUresult (*)(CUgraphExec, CUgraph, CUgraphNode*, CUgraphExecUpdateResult*);

EXPORT(cuGraphInstantiate, 11000, "_v2", graph_instantiate);
EXPORT(cuGraphInstantiateWithFlags, 11040, "", graph_instantiate_with_flags);
EXPORT_PTSZ(cuGraphInstantiateWithParams, 12000, "", graph_instantiate_with_params);
EXPORT(cuGraphExecDestroy, 10000, "", graph_exec_destroy);
EXPORT(cuGraphExecGetFlags, 12000, "", graph_exec_get_flags);
EXPORT(cuGraphExecUpdate, 10020, "", graph_exec_update_10020);
EXPORT(cuGraphExecUpdate, 12000, "_v2", graph_exec_update);
EXPORT(cuGraphNodeSetEnabled, 11060, "", graph_node_set_enabled);
EXPORT(cuGraphNodeGetEnabled, 11060, "", graph_node_get_enabled);
EXPORT_PTSZ(cuGraphLaunch, 10000, "", graph_launch);
EXPORT_PTSZ(cuGraphUpload, 11010, "", graph_upload);

}  // namespace cudart_lite_impl::sim
