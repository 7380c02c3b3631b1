// Reads which kernels and addresses the host's graphs name, and holds them, so that a scene's code outlasts its graphs.
// The notes follow a call that has succeeded, and cannot fail: without the memory for one, all code is kept.
#pragma once

#include <vector>

#include "driver/driver.h"

namespace cudart_lite_impl {

// A graph that was cloned.
void note_graph(CUgraph graph) noexcept;
// Takes the result of ending a capture, and returns it. `graph` is null if the host does not ask for it.
cudaError_t note_captured_graph(cudaError_t error, CUstream stream, const CUgraph* graph);
// A node that was added or changed.
void note_node(CUgraphNode node) noexcept;
#if CUDA_VERSION >= 12020
// One that was added from these. The driver cannot be asked for a conditional node's graphs later.
void note_new_node(CUgraphNode node, const CUgraphNodeParams& params) noexcept;
#endif
// An executable graph that was made or updated from `graph`.
void note_executable(CUgraphExec exec, CUgraph graph) noexcept;

// For each version of a kernel node's parameters. The later ones may name a CUkernel instead.
template <class Params>
CUfunction function_of_node(const Params& params) {
  if constexpr (requires { params.kern; }) {
    if (params.func == nullptr) return reinterpret_cast<CUfunction>(params.kern);
  }
  return params.func;
}

// What one node of an executable graph was set to.
struct NodePatch {
  CUfunction function = nullptr;
  const CUDA_MEMCPY3D* copy = nullptr;
  CUdeviceptr filled = 0;
  CUgraph child = nullptr;
};
void note_patch(CUgraphExec exec, CUgraphNode node, const NodePatch& patch) noexcept;

#if CUDA_VERSION >= 12020
inline NodePatch patch_of(const CUgraphNodeParams& params) {
  switch (params.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return {.function = function_of_node(params.kernel)};
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      return {.copy = &params.memcpy.copyParams};
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return {.filled = params.memset.dst};
    case CU_GRAPH_NODE_TYPE_GRAPH:
      return {.child = params.graph.graph};
    default:
      return {};
  }
}
#endif

// An object that is about to be destroyed, with all that is in it.
class GraphEnding {
 public:
  explicit GraphEnding(CUgraph graph);
  explicit GraphEnding(CUgraphNode node);
  explicit GraphEnding(CUgraphExec exec);

  // Takes the result of destroying it, and returns it. Unloads the code that only this has kept.
  cudaError_t finish(cudaError_t error) const;

 private:
  uint64_t latest_hold_;
  std::vector<uintptr_t> owners_;
};

template <class Object, class Destroy>
cudaError_t destroy_with_holds(Object object, const Destroy& destroy) {
  const GraphEnding ending(object);
  return ending.finish(destroy(object));
}

}  // namespace cudart_lite_impl
