#include "frames/patched_graph.h"

#include <cstring>
#include <utility>

#include "base/log.h"

namespace cudart_lite_impl {
namespace {

CUDA_KERNEL_NODE_PARAMS kernel_node(const KernelOperation& kernel, PackedArguments& arguments) {
  CUDA_KERNEL_NODE_PARAMS node{};
  node.func = kernel.function;
  node.gridDimX = kernel.grid[0];
  node.gridDimY = kernel.grid[1];
  node.gridDimZ = kernel.grid[2];
  node.blockDimX = kernel.block[0];
  node.blockDimY = kernel.block[1];
  node.blockDimZ = kernel.block[2];
  node.sharedMemBytes = kernel.shared_bytes;
  node.extra = arguments.extra();
  return node;
}

CUDA_MEMSET_NODE_PARAMS memset_node(const MemoryOperation& memory) {
  return {memory.destination, memory.bytes, static_cast<unsigned>(memory.source), 1, memory.bytes, 1};
}

CUDA_MEMCPY3D copy_node(const Operation& operation, const std::byte* staged) {
  const MemoryOperation& memory = operation.memory;
  CUDA_MEMCPY3D node{};
  node.WidthInBytes = memory.bytes;
  node.Height = node.Depth = 1;
  if (operation.kind == OperationKind::kCopyToHost) {
    node.dstMemoryType = CU_MEMORYTYPE_HOST;
    node.dstHost = to_pointer(memory.destination);
  } else {
    node.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    node.dstDevice = memory.destination;
  }
  if (operation.kind == OperationKind::kUpload || operation.kind == OperationKind::kCopyToDevice) {
    node.srcMemoryType = CU_MEMORYTYPE_HOST;
    node.srcHost = operation.kind == OperationKind::kUpload ? staged + memory.source : to_pointer(memory.source);
  } else {
    node.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    node.srcDevice = memory.source;
  }
  return node;
}

// Both have the same identity.
bool is_same(const Segment& segment, const Operation& operation, const Segment& old_segment, const Operation& old) {
  if (operation.kind != OperationKind::kKernel) return operation.memory == old.memory;
  return operation.kernel == old.kernel &&
         (old.arguments_size == 0 ||
          memcmp(segment.arguments_of(operation), old_segment.arguments_of(old), old.arguments_size) == 0);
}

}  // namespace

// The driver crashes on a graph whose context is gone.
PatchedGraph::~PatchedGraph() {
  if (!context_.is_alive()) return;
  if (executable_ != nullptr) clean_up("destroying a frame's graph", [&] { return cu::GraphExecDestroy(executable_); });
  if (graph_ != nullptr) clean_up("destroying a frame's graph", [&] { return cu::GraphDestroy(graph_); });
}

cudaError_t PatchedGraph::add_node(const Segment& segment, const Operation& operation) {
  const size_t dependencies = nodes_.empty() ? 0 : 1;
  CUgraphNode previous = nodes_.empty() ? nullptr : nodes_.back();
  CUgraphNode* const node = &nodes_.emplace_back();
  if (operation.kind == OperationKind::kKernel) {
    PackedArguments arguments(segment.arguments_of(operation), operation.arguments_size);
    const CUDA_KERNEL_NODE_PARAMS parameters = kernel_node(operation.kernel, arguments);
    return cu::GraphAddKernelNode(node, graph_, &previous, dependencies, &parameters);
  }
  if (operation.kind == OperationKind::kMemset) {
    const CUDA_MEMSET_NODE_PARAMS parameters = memset_node(operation.memory);
    return cu::GraphAddMemsetNode(node, graph_, &previous, dependencies, &parameters, context_.handle);
  }
  const CUDA_MEMCPY3D parameters = copy_node(operation, staged_);
  return cu::GraphAddMemcpyNode(node, graph_, &previous, dependencies, &parameters, context_.handle);
}

cudaError_t PatchedGraph::patch_node(const Segment& segment, const Operation& operation, CUgraphNode node) {
  if (operation.kind == OperationKind::kKernel) {
    PackedArguments arguments(segment.arguments_of(operation), operation.arguments_size);
    const CUDA_KERNEL_NODE_PARAMS parameters = kernel_node(operation.kernel, arguments);
    return cu::GraphExecKernelNodeSetParams.unordered(executable_, node, &parameters);
  }
  if (operation.kind == OperationKind::kMemset) {
    const CUDA_MEMSET_NODE_PARAMS parameters = memset_node(operation.memory);
    return cu::GraphExecMemsetNodeSetParams.unordered(executable_, node, &parameters, context_.handle);
  }
  const CUDA_MEMCPY3D parameters = copy_node(operation, staged_);
  return cu::GraphExecMemcpyNodeSetParams.unordered(executable_, node, &parameters, context_.handle);
}

cudaError_t PatchedGraph::build(const Segment& segment, const std::byte* staged) {
  staged_ = staged;
  nodes_.reserve(segment.operations().size());
  TRY(cu::GraphCreate(&graph_, 0));
  for (const Operation& operation : segment.operations()) TRY(add_node(segment, operation));
  current_.copy_operations(segment);
  return cu::GraphInstantiateWithFlags(&executable_, graph_, 0);
}

cudaError_t PatchedGraph::patch(const Segment& segment, const std::byte* staged, bool& changed) {
  const std::vector<Operation>& operations = segment.operations();
  const std::vector<Operation>& old = current_.operations();
  const bool restaged = std::exchange(staged_, staged) != staged;
  if (operations.size() != old.size()) return fail(cudaErrorInvalidValue, "two sequences have the same signature");
  for (size_t i = 0; i < operations.size(); ++i) {
    const Operation& operation = operations[i];
    if (operation.identity != old[i].identity)
      return fail(cudaErrorInvalidValue, "two sequences have the same signature");
    if (is_same(segment, operation, current_, old[i]) && !(restaged && operation.kind == OperationKind::kUpload))
      continue;
    TRY(patch_node(segment, operation, nodes_[i]));
    changed = true;
  }
  if (changed) current_.copy_operations(segment);
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
