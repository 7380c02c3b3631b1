#include "driver/copy_queue.h"

#include "driver/blocking_call.h"

namespace cudart_lite_impl {
namespace {

const void* linear_address(CUmemorytype type, const void* host, CUdeviceptr device) {
  if (type == CU_MEMORYTYPE_ARRAY) return nullptr;
  return type == CU_MEMORYTYPE_HOST ? host : to_pointer(device);
}

}  // namespace

cudaError_t check_copy_kind(cudaMemcpyKind kind) {
  if (static_cast<unsigned>(kind) <= cudaMemcpyDefault) return cudaSuccess;
  return fail(cudaErrorInvalidMemcpyDirection, "%d is not a cudaMemcpyKind", kind);
}

CUmemorytype memory_type_of_side(cudaMemcpyKind kind, cudaMemcpyKind host_kind) {
  if (kind == cudaMemcpyDefault) return CU_MEMORYTYPE_UNIFIED;
  return kind == host_kind || kind == cudaMemcpyHostToHost ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
}

cudaError_t CopyQueue::submit(const CUDA_MEMCPY3D& copy) const {
  if (kind_ == Kind::kStream) return cu::Memcpy3DAsync(&copy, stream_);
  if (stream_ == nullptr) return kind_ == Kind::kBlocking ? cu::Memcpy3D(&copy) : cu::Memcpy3D_ptds(&copy);
  return run_blocking(stream_, linear_address(copy.dstMemoryType, copy.dstHost, copy.dstDevice),
                      linear_address(copy.srcMemoryType, copy.srcHost, copy.srcDevice),
                      [&] { return cu::Memcpy3DAsync(&copy, stream_); });
}

// The blocking form is ordered with all work on its devices, so a scene's own stream makes no difference to it.
cudaError_t CopyQueue::submit(const CUDA_MEMCPY3D_PEER& copy) const {
  if (kind_ == Kind::kStream) return cu::Memcpy3DPeerAsync(&copy, stream_);
  return kind_ == Kind::kBlocking ? cu::Memcpy3DPeer(&copy) : cu::Memcpy3DPeer_ptds(&copy);
}

}  // namespace cudart_lite_impl
