#include "simulator/core/graph_exec.h"

#include <algorithm>
#include <unordered_map>

namespace cudart_lite_impl::sim {
namespace {

using StepIndices = std::unordered_map<const Node*, size_t>;

// Runs the newest node that is ready first: the order most likely to upset a missing dependency.
std::vector<size_t> order_steps(const Graph& graph, const StepIndices& indices) {
  std::vector<size_t> waiting_for;
  std::vector<size_t> ready;
  std::vector<size_t> order;
  for (const Node* node : graph.nodes) {
    if (node->dependencies.empty()) ready.push_back(waiting_for.size());
    waiting_for.push_back(node->dependencies.size());
  }
  while (!ready.empty()) {
    order.push_back(ready.back());
    ready.pop_back();
    for (const Edge& edge : graph.nodes[order.back()]->dependents) {
      const size_t next = indices.at(edge.node);
      if (--waiting_for[next] == 0) ready.push_back(next);
    }
  }
  return order;
}

bool may_replace(const CopyOperation& copy, const CopyOperation& next) {
  if (copy.to.place != next.to.place || copy.from.place != next.from.place) return false;
  if (copy.height != next.height || copy.depth != next.depth) return false;
  return (copy.height == 1 && copy.depth == 1) || copy.width == next.width;
}

bool may_replace(const CUDA_MEMSET_NODE_PARAMS& fill, const CUDA_MEMSET_NODE_PARAMS& next) {
  if (fill.height != next.height) return false;
  return fill.height == 1 ||
         (fill.width == next.width && fill.pitch == next.pitch && fill.elementSize == next.elementSize);
}

CUgraphExecUpdateResultInfo compare_plans(const Plan& plan, const Plan& next) {
  if (plan.steps.size() != next.steps.size()) return {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, nullptr, nullptr};
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    const Step& before = plan.steps[i];
    const Step& after = next.steps[i];
    CUgraphExecUpdateResult result = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    if (before.dependencies == after.dependencies) result = check_update(before.task, after.task);
    if (result == CU_GRAPH_EXEC_UPDATE_SUCCESS && before.bodies.size() != after.bodies.size()) {
      result = CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
    }
    if (result != CU_GRAPH_EXEC_UPDATE_SUCCESS) return {result, after.node, nullptr};
    for (size_t body = 0; body < before.bodies.size(); ++body) {
      const CUgraphExecUpdateResultInfo inner = compare_plans(before.bodies[body], after.bodies[body]);
      if (inner.result != CU_GRAPH_EXEC_UPDATE_SUCCESS) return inner;
    }
  }
  return {};
}

void take_tasks(Plan& plan, Plan& next) {
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    Step& step = plan.steps[i];
    step.task = std::move(next.steps[i].task);
    for (size_t body = 0; body < step.bodies.size(); ++body) take_tasks(step.bodies[body], next.steps[i].bodies[body]);
  }
  plan.user_objects = std::move(next.user_objects);
}

}  // namespace

bool Plan::has_cycle() const {
  return order.size() != steps.size() || std::ranges::any_of(steps, [](const Step& step) {
           return std::ranges::any_of(step.bodies, &Plan::has_cycle);
         });
}

Step* Plan::find(CUgraphNode node) {
  // Handles grow with time, so the steps are sorted by them.
  const auto own = std::ranges::lower_bound(steps, node, std::less(), &Step::node);
  if (own != steps.end() && own->node == node) return &*own;
  for (Step& step : steps) {
    for (Plan& body : step.bodies) {
      if (Step* inner = body.find(node)) return inner;
    }
  }
  return nullptr;
}

Plan make_plan(const Graph& graph) {
  Plan plan;
  StepIndices indices;
  for (const Node* node : graph.nodes) indices.emplace(node, indices.size());
  for (const Node* node : graph.nodes) {
    Step& step = plan.steps.emplace_back();
    step.node = node->as<CUgraphNode>();
    step.task = node->task;
    for (const Edge& edge : node->dependencies) step.dependencies.push_back(indices.at(edge.node));
    for (CUgraph body : node->bodies) step.bodies.push_back(make_plan(get_graph(body)));
  }
  plan.order = order_steps(graph, indices);
  for (const auto& [handle, retained] : graph.user_objects) plan.user_objects.push_back(retained.resource);
  return plan;
}

GraphExec& get_graph_exec(CUgraphExec handle) { return get<GraphExec>(handle, CUDA_ERROR_INVALID_VALUE); }

Step& get_step(CUgraphExec exec, CUgraphNode node) {
  get_node(node);
  return required(get_graph_exec(exec).plan.find(node));
}

CUgraphExecUpdateResult check_update(const Task& task, const Task& next) {
  if (task.type != next.type) return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
  bool allowed = true;
  if (const auto* kernel = std::get_if<KernelOperation>(&task.work)) {
    if (kernel->function->context != std::get<KernelOperation>(next.work).function->context) {
      return CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE;
    }
  } else if (const auto* copy = std::get_if<CopyTask>(&task.work)) {
    allowed = may_replace(copy->operation, std::get<CopyTask>(next.work).operation);
  } else if (const auto* fill = std::get_if<MemsetOperation>(&task.work)) {
    allowed = may_replace(fill->parameters, std::get<MemsetOperation>(next.work).parameters);
  }
  return allowed ? CU_GRAPH_EXEC_UPDATE_SUCCESS : CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
}

CUgraphExecUpdateResultInfo update_plan(Plan& plan, const Graph& graph) {
  Plan next = make_plan(graph);
  const CUgraphExecUpdateResultInfo outcome = compare_plans(plan, next);
  if (outcome.result == CU_GRAPH_EXEC_UPDATE_SUCCESS) take_tasks(plan, next);
  return outcome;
}

}  // namespace cudart_lite_impl::sim
