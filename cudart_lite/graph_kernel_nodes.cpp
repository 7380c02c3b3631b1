// Kernel nodes. They take and give back a kernel's host address, and run the current scene's instance of it.
#include "cudart_lite/attribute_checks.h"
#include "cudart_lite/node_params.h"
#include "cudart_lite/object_entry.h"
#include "cudart_lite/same_layout.h"

using namespace cudart_lite_impl;

static_assert(same_value(cudaKernelNodeAttributeCooperative, CU_KERNEL_NODE_ATTRIBUTE_COOPERATIVE) &&
              same_value(cudaKernelNodeAttributePriority, CU_KERNEL_NODE_ATTRIBUTE_PRIORITY));

namespace {

// Calls `use` with the driver's form of the parameters.
template <class Use>
cudaError_t with_kernel_node(const cudaKernelNodeParams* params, Use use, const char* function = CALLER_NAME) {
  return entry(
      [&] {
        CUDA_KERNEL_NODE_PARAMS converted;
        TRY(require(params, "pNodeParams"));
        TRY(to_driver_kernel_node(*params, converted));
        return use(&converted);
      },
      function);
}

}  // namespace

extern "C" {

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaKernelNodeParams* params) {
  return with_kernel_node(
      params, [&](auto* p) { return noting_node(cu::GraphAddKernelNode(node, graph, after, count, p), node); });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* params) {
  return with_kernel_node(params, [&](auto* p) { return noting_node(cu::GraphKernelNodeSetParams(node, p), &node); });
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* params) {
  return with_kernel_node(params, [&](auto* p) {
    TRY(cu::GraphExecKernelNodeSetParams(exec, node, p));
    note_patch(exec, node, {.function = p->func});
    return cudaSuccess;
  });
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* params) {
  return entry_on_object([&] {
    CUDA_KERNEL_NODE_PARAMS read{};
    TRY(require(params, "pNodeParams"));
    TRY(cu::GraphKernelNodeGetParams(node, &read));
    const void* kernel = host_address_of(read.func);
    if (kernel == nullptr)
      return fail(cudaErrorInvalidDeviceFunction, "the node's kernel is not one of the current scene's");
    params->func = const_cast<void*>(kernel);
    params->gridDim = {read.gridDimX, read.gridDimY, read.gridDimZ};
    params->blockDim = {read.blockDimX, read.blockDimY, read.blockDimZ};
    params->sharedMemBytes = read.sharedMemBytes;
    params->kernelParams = read.kernelParams;
    params->extra = read.extra;
    return cudaSuccess;
  });
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            cudaKernelNodeAttrValue* value) {
  return entry_on_object([&] {
    TRY(require(value, "value"));
    TRY(check_attribute_id(id));
    return cu::GraphKernelNodeGetAttribute(node, static_cast<CUkernelNodeAttrID>(id),
                                           as_driver<CUkernelNodeAttrValue>(value));
  });
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            const cudaKernelNodeAttrValue* value) {
  return entry([&] {
    TRY(require(value, "value"));
    TRY(check_attribute_id(id));
    // The driver takes any policy for a node.
    if (id != cudaLaunchAttributeClusterSchedulingPolicyPreference) TRY(check_attribute(id, *value));
    return cu::GraphKernelNodeSetAttribute(node, static_cast<CUkernelNodeAttrID>(id),
                                           as_driver<CUkernelNodeAttrValue>(value));
  });
}

// Headers before CUDA 13 name these arguments the other way round, but the first is the destination there too.
cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t destination, cudaGraphNode_t source) {
  return entry([&] { return cu::GraphKernelNodeCopyAttributes(destination, source); });
}

}  // extern "C"
