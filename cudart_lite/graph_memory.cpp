// Allocation and free nodes, and the memory that a device keeps for them.
#include <algorithm>
#include <forward_list>
#include <mutex>
#include <vector>

#include "base/global.h"
#include "cudart_lite/node_params.h"
#include "cudart_lite/object_entry.h"
#include "cudart_lite/same_layout.h"
#include "driver/known_values.h"

using namespace cudart_lite_impl;

static_assert(sizeof(cudaMemAccessDesc) == sizeof(CUmemAccessDesc));
static_assert(same_value(cudaGraphMemAttrReservedMemHigh, CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH));

namespace {

// A node's access list must outlive the call that reads it, and the driver's copy holds the driver's devices.
// So each distinct list is kept here with our ordinals. There are only as many as combinations of devices in use.
class AccessLists {
 public:
  const cudaMemAccessDesc* keep(std::vector<cudaMemAccessDesc> list) {
    const auto same = [](const cudaMemAccessDesc& a, const cudaMemAccessDesc& b) {
      return a.location.type == b.location.type && a.location.id == b.location.id && a.flags == b.flags;
    };
    const std::lock_guard lock(mutex_);
    for (const auto& kept : lists_) {
      if (std::ranges::equal(kept, list, same)) return kept.data();
    }
    return lists_.emplace_front(std::move(list)).data();
  }

  void release() { lists_.clear(); }

 private:
  std::mutex mutex_;
  std::forward_list<std::vector<cudaMemAccessDesc>> lists_;
};

void restore_ordinal(cudaMemLocation& location) {
  if (location.type == cudaMemLocationTypeDevice) location.id = to_ordinal(location.id);
}

void restore_ordinals(cudaMemAllocNodeParams& params) {
  restore_ordinal(params.poolProps.location);
  if (params.accessDescs == nullptr) return;
  std::vector access(params.accessDescs, params.accessDescs + params.accessDescCount);
  for (cudaMemAccessDesc& each : access) restore_ordinal(each.location);
  params.accessDescs = global<AccessLists>().keep(std::move(access));
}

}  // namespace

extern "C" {

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, cudaMemAllocNodeParams* params) {
  return entry([&] {
    TRY(require(params, "nodeParams"));
    CUDA_MEM_ALLOC_NODE_PARAMS mapped;
    memcpy(&mapped, as_driver<CUDA_MEM_ALLOC_NODE_PARAMS>(params), sizeof mapped);
    DriverArray<CUmemAccessDesc> access(params->accessDescs, params->accessDescCount);
    TRY(map_allocation_node(mapped, access));
    TRY(cu::GraphAddMemAllocNode(node, graph, after, count, &mapped));
    params->dptr = to_pointer(mapped.dptr);
    return cudaSuccess;
  });
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* params) {
  return entry_on_object([&] {
    TRY(require(params, "params_out"));
    TRY(cu::GraphMemAllocNodeGetParams(node, as_driver<CUDA_MEM_ALLOC_NODE_PARAMS>(params)));
    restore_ordinals(*params);
    return cudaSuccess;
  });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                    size_t count, void* pointer) {
  return entry([&] { return cu::GraphAddMemFreeNode(node, graph, after, count, to_device_pointer(pointer)); });
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* pointer_out) {
  return entry_on_object([&] { return cu::GraphMemFreeNodeGetParams(node, static_cast<CUdeviceptr*>(pointer_out)); });
}

cudaError_t cudaDeviceGraphMemTrim(int device) {
  return entry_on_device(device, [](CUdevice d) { return cu::DeviceGraphMemTrim(d); });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  return entry_on_device(device, [&](CUdevice d) {
    TRY(check_enum(attribute, 3, "attr"));
    return cu::DeviceGetGraphMemAttribute(d, static_cast<CUgraphMem_attribute>(attribute), value);
  });
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  return entry_on_device(device, [&](CUdevice d) {
    TRY(check_enum(attribute, 3, "attr"));
    return cu::DeviceSetGraphMemAttribute(d, static_cast<CUgraphMem_attribute>(attribute), value);
  });
}

}  // extern "C"
