// Reads which kernels and addresses the host's graphs name, and holds them, so that a scene's code outlasts its graphs.
// The notes follow a call that has succeeded, and cannot fail: without the memory for one, all code is kept.
#pragma once

#include "driver/driver.h"

namespace cudart_lite_impl {

// A graph that was captured or cloned.
void note_graph(CUgraph graph) noexcept;
// A node that was added or changed.
void note_node(CUgraphNode node) noexcept;
// The driver cannot be asked for a conditional node's graphs.
void note_bodies(CUgraphNode node, const CUgraph* bodies, size_t count) noexcept;
// An executable graph that was made or updated from `graph`.
void note_executable(CUgraphExec exec, CUgraph graph) noexcept;

// What one node of an executable graph was set to.
struct NodePatch {
  CUfunction function = nullptr;
  const CUDA_MEMCPY3D* copy = nullptr;
  CUdeviceptr filled = 0;
  CUgraph child = nullptr;
};
void note_patch(CUgraphExec exec, CUgraphNode node, const NodePatch& patch) noexcept;

// Each also unloads the code that only this object has kept.
cudaError_t destroy_host_graph(CUgraph graph);
cudaError_t destroy_host_node(CUgraphNode node);
cudaError_t destroy_host_executable(CUgraphExec exec);

}  // namespace cudart_lite_impl
