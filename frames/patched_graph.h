// A segment as an executable CUDA graph: one chain of nodes, patched to run other segments of the same sequence.
#pragma once

#include "frames/segment.h"

namespace cudart_lite_impl {

// The context must be current in every call. `staged` is where the GPU will find the segment's uploads.
class PatchedGraph {
 public:
  explicit PatchedGraph(const ContextRef& context) : context_(context) {}
  PatchedGraph(const PatchedGraph&) = delete;
  PatchedGraph& operator=(const PatchedGraph&) = delete;
  ~PatchedGraph();

  // After an error from either, the graph is good only for destruction.
  cudaError_t build(const Segment& segment, const std::byte* staged);
  cudaError_t patch(const Segment& segment, const std::byte* staged, bool& changed);
  cudaError_t launch(CUstream stream) const { return cu::GraphLaunch.unordered(executable_, stream); }

  const std::byte* staged() const { return staged_; }

 private:
  cudaError_t add_node(const Segment& segment, const Operation& operation);
  cudaError_t patch_node(const Segment& segment, const Operation& operation, CUgraphNode node);

  const ContextRef context_;
  CUgraph graph_ = nullptr;  // the nodes' handles are its own, so it stays
  CUgraphExec executable_ = nullptr;
  std::vector<CUgraphNode> nodes_;
  Segment current_;  // what the nodes are set to
  const std::byte* staged_ = nullptr;
};

}  // namespace cudart_lite_impl
