// Graphs as a program keeps them by hand: it captures the work each time, and updates a graph of as many nodes.
#pragma once

#include <map>

#include "bench/steps/resources.h"

class HandGraphs {
 public:
  // Returns a graph of what `work` puts on `stream`.
  template <class Work>
  cudaGraphExec_t capture(cudaStream_t stream, Work work) {
    cudaGraph_t graph = nullptr;
    require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    work();
    require(cudaStreamEndCapture(stream, &graph));
    return executable_for(Graph(graph).get());
  }

 private:
  using Graph = std::unique_ptr<CUgraph_st, Destroyer<cudaGraphDestroy>>;
  using Executable = std::unique_ptr<CUgraphExec_st, Destroyer<cudaGraphExecDestroy>>;

  static bool update(cudaGraphExec_t executable, cudaGraph_t graph) {
    cudaGraphExecUpdateResultInfo outcome;
    const cudaError_t result = cudaGraphExecUpdate(executable, graph, &outcome);
    if (result == cudaErrorGraphExecUpdateFailure) {
      cudaGetLastError();
      return false;
    }
    require(result);
    return true;
  }

  cudaGraphExec_t executable_for(cudaGraph_t graph) {
    size_t nodes = 0;
    require(cudaGraphGetNodes(graph, nullptr, &nodes));
    Executable& kept = by_nodes_[nodes];
    if (!kept || !update(kept.get(), graph)) {
      cudaGraphExec_t executable = nullptr;
      require(cudaGraphInstantiateWithFlags(&executable, graph, 0));
      kept.reset(executable);
    }
    return kept.get();
  }

  std::map<size_t, Executable> by_nodes_;
};
