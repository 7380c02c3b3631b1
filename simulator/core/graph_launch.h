// Turns an executable graph into stream work. Its nodes run one at a time, in the plan's order.
#pragma once

#include "simulator/core/graph_exec.h"

namespace cudart_lite_impl::sim {

void launch_graph(GraphExec& exec, Stream& stream);

}  // namespace cudart_lite_impl::sim
