#include "scene/graph_uses.h"

#include <algorithm>

#include "driver/captures.h"
#include "scene/unloading.h"

namespace cudart_lite_impl {
namespace {

// CU_GRAPH_NODE_TYPE_CONDITIONAL, which older headers lack.
constexpr int kConditionalNode = 13;

// What the driver cannot describe is none of ours, unless it only lacked the memory.
bool is_described(cudaError_t error) {
  if (error == cudaErrorMemoryAllocation) hold_everything();
  return error == cudaSuccess;
}

// Collects what graphs name, or else the graphs and nodes themselves.
class GraphReader {
 public:
  enum class Wanted { kUses, kObjects };
  explicit GraphReader(Wanted wanted = Wanted::kUses) : wanted_(wanted) {}

  const Addresses& found() const { return found_; }

  void read(CUgraph graph) {
    size_t count = 0;
    if (wanted_ == Wanted::kObjects) add(graph);
    if (!is_described(cu::GraphGetNodes(graph, nullptr, &count)) || count == 0) return;
    std::vector<CUgraphNode> nodes(count);
    if (!is_described(cu::GraphGetNodes(graph, nodes.data(), &count))) return;
    for (CUgraphNode node : nodes) read(node);
  }

  void read(CUgraphNode node) {
    CUgraphNodeType type{};
    CUgraph child = nullptr;
    if (wanted_ == Wanted::kObjects) add(node);
    if (!is_described(cu::GraphNodeGetType(node, &type))) return;
    if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
      if (is_described(cu::GraphChildGraphNodeGetGraph(node, &child))) read(child);
    } else if (static_cast<int>(type) == kConditionalNode) {
      for (const uintptr_t body : addresses_held_by(node)) read(reinterpret_cast<CUgraph>(body));
    } else if (wanted_ == Wanted::kUses) {
      read_work(node, type);
    }
  }

  void read(const NodePatch& patch) {
    add_function(patch.function);
    add(to_pointer(patch.filled));
    if (patch.copy != nullptr) add_copy(*patch.copy);
    if (patch.child != nullptr) read(patch.child);
  }

  // Leaves each address once.
  void hold_for(const void* owner, const void* part = nullptr) {
    std::ranges::sort(found_);
    found_.erase(std::unique(found_.begin(), found_.end()), found_.end());
    hold_addresses(owner, part, found_);
  }

 private:
  void add(const void* address) {
    if (address != nullptr) found_.push_back(reinterpret_cast<uintptr_t>(address));
  }

  void add_function(CUfunction function) {
    CUmodule module = nullptr;
    add(function);
    if (function != nullptr && modules_are_handed_out && is_described(cu::FuncGetModule(&module, function)))
      add(module);
  }

  // A managed variable may stand as host memory.
  void add_copy(const CUDA_MEMCPY3D& copy) {
    add(copy.srcMemoryType == CU_MEMORYTYPE_HOST ? copy.srcHost : to_pointer(copy.srcDevice));
    add(copy.dstMemoryType == CU_MEMORYTYPE_HOST ? copy.dstHost : to_pointer(copy.dstDevice));
  }

  void read_work(CUgraphNode node, CUgraphNodeType type) {
    if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
      CUDA_KERNEL_NODE_PARAMS kernel{};
      if (is_described(cu::GraphKernelNodeGetParams(node, &kernel))) add_function(function_of_node(kernel));
    } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
      CUDA_MEMCPY3D copy{};
      if (is_described(cu::GraphMemcpyNodeGetParams(node, &copy))) add_copy(copy);
    } else if (type == CU_GRAPH_NODE_TYPE_MEMSET) {
      CUDA_MEMSET_NODE_PARAMS fill{};
      if (is_described(cu::GraphMemsetNodeGetParams(node, &fill))) add(to_pointer(fill.dst));
    }
  }

  const Wanted wanted_;
  Addresses found_;
};

template <class Object>
void hold_uses_of(const Object& object, const void* owner, const void* part = nullptr) noexcept {
  if (private_loads == 0) return;
  try {
    GraphReader reader;
    reader.read(object);
    reader.hold_for(owner, part);
  } catch (const std::bad_alloc&) {
    hold_everything();
  }
}

#if CUDA_VERSION >= 12030
void hold_bodies(CUgraphNode node, const CUDA_CONDITIONAL_NODE_PARAMS& params) noexcept {
  try {
    Addresses bodies;
    for (unsigned i = 0; i < params.size; ++i) bodies.push_back(reinterpret_cast<uintptr_t>(params.phGraph_out[i]));
    hold_addresses(node, nullptr, bodies);
  } catch (const std::bad_alloc&) {
    hold_everything();
  }
}
#endif

template <class Object>
Addresses owners_in(Object object) {
  GraphReader reader(GraphReader::Wanted::kObjects);
  if (object != nullptr && anything_is_held()) reader.read(object);
  return reader.found();
}

}  // namespace

void note_graph(CUgraph graph) noexcept { hold_uses_of(graph, graph); }

// The capture keeps all code until its graph does.
cudaError_t note_captured_graph(cudaError_t error, CUstream stream, const CUgraph* graph) {
  if (error == cudaSuccess) {
    if (CUgraph filled = graph != nullptr ? *graph : graph_captured_into(stream)) note_graph(filled);
  }
  return note_capture_ended(stream, error);
}

// A conditional node's hold is its list of bodies, so any other is a part of its own.
void note_node(CUgraphNode node) noexcept { hold_uses_of(node, node, node); }

#if CUDA_VERSION >= 12020
void note_new_node(CUgraphNode node, [[maybe_unused]] const CUgraphNodeParams& params) noexcept {
#if CUDA_VERSION >= 12030
  if (params.type == CU_GRAPH_NODE_TYPE_CONDITIONAL) return hold_bodies(node, params.conditional);
#endif
  note_node(node);
}
#endif

// The patches go last, so that what both name is held throughout.
void note_executable(CUgraphExec exec, CUgraph graph) noexcept {
  const uint64_t latest = latest_hold();
  hold_uses_of(graph, exec);
  release_holds(exec, latest);
}

void note_patch(CUgraphExec exec, CUgraphNode node, const NodePatch& patch) noexcept {
  hold_uses_of(patch, exec, node);
}

GraphEnding::GraphEnding(CUgraph graph) : latest_hold_(latest_hold()), owners_(owners_in(graph)) {}

GraphEnding::GraphEnding(CUgraphNode node) : latest_hold_(latest_hold()), owners_(owners_in(node)) {}

GraphEnding::GraphEnding(CUgraphExec exec) : latest_hold_(latest_hold()) {
  if (anything_is_held()) owners_.push_back(reinterpret_cast<uintptr_t>(exec));
}

cudaError_t GraphEnding::finish(cudaError_t error) const {
  TRY(error);
  for (const uintptr_t owner : owners_) release_holds(reinterpret_cast<const void*>(owner), latest_hold_);
  unload_retired_code();
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
