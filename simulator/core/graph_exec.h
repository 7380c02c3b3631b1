// Executable graphs. A launch takes a copy of each node's work, so a later update does not reach it.
#pragma once

#include <cuda.h>

#include <memory>
#include <vector>

#include "simulator/core/graph.h"

namespace cudart_lite_impl::sim {

struct Plan;

struct Step {
  CUgraphNode node = nullptr;  // that it was made from
  Task task;
  std::vector<size_t> dependencies;
  std::vector<Plan> bodies;
  bool enabled = true;
};

// A graph as it was at one moment.
struct Plan {
  std::vector<Step> steps;    // oldest node first
  std::vector<size_t> order;  // in which they run; it leaves out the steps of a cycle
  std::vector<std::shared_ptr<void>> user_objects;

  bool has_cycle() const;
  // The step, here or in a body, that was made from the node, or null.
  Step* find(CUgraphNode node);
};

Plan make_plan(const Graph& graph);

struct GraphExec : Object {
  const char* kind() const override { return "executable graphs"; }
  void release() override;

  Plan plan;
  unsigned long long flags = 0;
  Point last_launch;           // launches of one executable graph do not overlap
  uint64_t stack_changes = 0;  // the context's, when it was built
  size_t bytes = 0;            // of device memory
};

GraphExec& create_graph_exec(Context& context, Plan plan, unsigned long long flags);
size_t count_graph_bytes();

GraphExec& get_graph_exec(CUgraphExec handle);
Step& get_step(CUgraphExec exec, CUgraphNode node);

// Aborts if the task is a kernel whose module was unloaded, since the driver would follow a dangling pointer.
void require_loaded(const Task& task);
// Whether an executable graph's task may be replaced by `next`.
CUgraphExecUpdateResult check_update(const Task& task, const Task& next);
// A kernel keeps the settings that it was built with, unless its function changes.
void replace_task(Task& task, Task next);
// Gives the plan the tasks of a graph of the same shape, or says why not and changes nothing.
CUgraphExecUpdateResultInfo update_plan(Plan& plan, const Graph& graph);

}  // namespace cudart_lite_impl::sim
