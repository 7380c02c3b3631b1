// The memory of allocation nodes. Its address is fixed when the node is made, and stays in the memory map for as long
// as anything refers to it, so an access between its free and its next allocation goes unnoticed.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace cudart_lite_impl::sim {

class GraphAllocation : public std::enable_shared_from_this<GraphAllocation> {
 public:
  explicit GraphAllocation(const CUDA_MEM_ALLOC_NODE_PARAMS& wanted);
  ~GraphAllocation();
  GraphAllocation(const GraphAllocation&) = delete;
  GraphAllocation& operator=(const GraphAllocation&) = delete;

  const CUDA_MEM_ALLOC_NODE_PARAMS& parameters() const { return parameters_; }

  // Whether a launch has allocated it and nothing submitted since frees it.
  bool is_allocated() const { return self_ != nullptr; }
  void mark_allocated();
  // The caller must hold a reference.
  void mark_freed();

  bool has_free_node = false;

 private:
  CUDA_MEM_ALLOC_NODE_PARAMS parameters_;
  std::vector<CUmemAccessDesc> access_;
  std::shared_ptr<GraphAllocation> self_;  // while it is allocated, it outlives its graph
};

// The one that starts at the address, or null.
std::shared_ptr<GraphAllocation> find_graph_allocation(CUdeviceptr address);
// For a free outside any graph. Returns null for other memory; keep the result until earlier work is done with it.
std::shared_ptr<GraphAllocation> free_graph_allocation(CUdeviceptr address);

struct GraphMemoryUse {
  size_t used = 0;
  size_t most_used = 0;
  size_t reserved = 0;
  size_t most_reserved = 0;
};

GraphMemoryUse& graph_memory_use(CUdevice device);

}  // namespace cudart_lite_impl::sim
