#include "simulator/core/graph_memory.h"

#include <algorithm>
#include <map>

#include "simulator/core/pool.h"

namespace cudart_lite_impl::sim {
namespace {

auto& graph_allocations = *new std::map<CUdeviceptr, GraphAllocation*>;

bool names_device(const CUmemLocation& location) {
  return location.type == CU_MEM_LOCATION_TYPE_DEVICE && is_device(location.id);
}

}  // namespace

GraphAllocation::GraphAllocation(const CUDA_MEM_ALLOC_NODE_PARAMS& wanted) : parameters_(wanted) {
  const CUmemPoolProps& pool = wanted.poolProps;
  require(wanted.bytesize > 0 && pool.allocType == CU_MEM_ALLOCATION_TYPE_PINNED && names_device(pool.location));
  require((pool.handleTypes & ~(CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR | CU_MEM_HANDLE_TYPE_FABRIC)) == 0);
  require(pool.handleTypes == CU_MEM_HANDLE_TYPE_NONE, CUDA_ERROR_NOT_SUPPORTED);
  require(wanted.accessDescs != nullptr || wanted.accessDescCount == 0);
  access_.assign(wanted.accessDescs, wanted.accessDescs + wanted.accessDescCount);
  uint32_t peers = 0;
  for (const CUmemAccessDesc& access : access_) {
    require(names_device(access.location) && static_cast<unsigned>(access.flags) <= CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    if (access.flags != CU_MEM_ACCESS_FLAGS_PROT_NONE) peers |= 1U << access.location.id;
  }
  Allocation& memory =
      allocate(wanted.bytesize, MemoryKind::kDevice, MemoryOrigin::kStreamOrdered, pool.location.id, nullptr);
  memory.peer_devices = peers;
  parameters_.accessDescs = access_.data();
  parameters_.dptr = memory.address;
  graph_allocations[memory.address] = this;
}

GraphAllocation::~GraphAllocation() {
  graph_allocations.erase(parameters_.dptr);
  free_allocation(*find_allocation(parameters_.dptr));
}

void GraphAllocation::mark_allocated() {
  if (is_allocated()) return;
  GraphMemoryUse& use = graph_memory_use(parameters_.poolProps.location.id);
  self_ = shared_from_this();
  use.used += parameters_.bytesize;
  use.reserved = std::max(use.reserved, use.used);
  use.most_used = std::max(use.most_used, use.used);
  use.most_reserved = std::max(use.most_reserved, use.reserved);
}

void GraphAllocation::mark_freed() {
  require(is_allocated());
  graph_memory_use(parameters_.poolProps.location.id).used -= parameters_.bytesize;
  self_ = nullptr;
}

std::shared_ptr<GraphAllocation> find_graph_allocation(CUdeviceptr address) {
  const auto found = graph_allocations.find(address);
  return found == graph_allocations.end() ? nullptr : found->second->shared_from_this();
}

std::shared_ptr<GraphAllocation> free_graph_allocation(CUdeviceptr address) {
  auto allocation = find_graph_allocation(address);
  if (allocation) allocation->mark_freed();
  return allocation;
}

GraphMemoryUse& graph_memory_use(CUdevice device) {
  static auto& uses = *new std::map<CUdevice, GraphMemoryUse>;
  return uses[get_device(device).ordinal];
}

}  // namespace cudart_lite_impl::sim
