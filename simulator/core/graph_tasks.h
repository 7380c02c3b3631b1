// Makes and changes nodes from the driver's descriptions of them.
#pragma once

#include <cuda.h>

#include <span>

#include "simulator/core/graph_exec.h"

namespace cudart_lite_impl::sim {

// Writes an allocation's address, and a conditional's bodies, into `parameters`.
Node& add_described_node(Graph& graph, std::span<const Edge> dependencies, CUgraphNodeParams& parameters);
void change_node(Node& node, const CUgraphNodeParams& parameters);
void change_step(Step& step, const CUgraphNodeParams& parameters);

// As the driver would report it.
CUDA_MEMCPY3D describe_copy(const CopyTask& copy);

}  // namespace cudart_lite_impl::sim
