// Converts the parameters of those graph nodes that the runtime and the driver describe differently.
#pragma once

#include "cudart_lite/locations.h"
#include "driver/driver.h"
#include "scene/graph_uses.h"
#include "scene/lookup.h"

namespace cudart_lite_impl {

// Copy, memset and conditional nodes run in the context that is current when they are described.
// Returns null if there is none, which the driver then refuses.
inline CUcontext node_context() {
  CUcontext context = nullptr;
  return cu::CtxGetCurrent(&context) == cudaSuccess ? context : nullptr;
}

// Takes the result of adding or changing `*node`, and returns it. Every node that can name a scene's code passes here.
inline cudaError_t noting_node(cudaError_t error, const cudaGraphNode_t* node) {
  if (error == cudaSuccess) note_node(*node);
  return error;
}

// For each version of the two structs. The node is given the current scene's instance of the kernel.
template <class Runtime, class Driver>
cudaError_t to_driver_kernel_node(const Runtime& from, Driver& to) {
  to = {};
  to.gridDimX = from.gridDim.x;
  to.gridDimY = from.gridDim.y;
  to.gridDimZ = from.gridDim.z;
  to.blockDimX = from.blockDim.x;
  to.blockDimY = from.blockDim.y;
  to.blockDimZ = from.blockDim.z;
  to.sharedMemBytes = from.sharedMemBytes;
  to.kernelParams = from.kernelParams;
  to.extra = from.extra;
  return find_function(from.func, to.func);
}

// Maps the ordinals in copies of an allocation node's parameters and of its access list, and joins the two.
template <class Driver>
cudaError_t map_allocation_node(Driver& params, DriverArray<CUmemAccessDesc>& access) {
  params.accessDescs = access.data();
  TRY(map_pool_properties(params.poolProps));
  return map_access_list(access, map_location);
}

}  // namespace cudart_lite_impl
