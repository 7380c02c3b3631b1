// Access and copies between devices. An ordinal stands for that device's primary context.
#include "cudart_lite/locations.h"
#include "cudart_lite/object_entry.h"
#include "cudart_lite/same_layout.h"
#include "driver/known_values.h"

using namespace cudart_lite_impl;

static_assert(same_value(cudaDevP2PAttrPerformanceRank, CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK) &&
              same_value(cudaDevP2PAttrCudaArrayAccessSupported, CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED));
static_assert(same_value(cudaFlushGPUDirectRDMAWritesTargetCurrentDevice,
                         CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TARGET_CURRENT_CTX) &&
              same_value(cudaFlushGPUDirectRDMAWritesToAllDevices, CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TO_ALL_DEVICES));

namespace {

template <class Submit, class... Stream>
cudaError_t copy_between_peers(Submit submit, void* to, int to_device, const void* from, int from_device, size_t bytes,
                               Stream... stream) {
  if (bytes == 0) return cudaSuccess;
  CUcontext to_context = nullptr;
  CUcontext from_context = nullptr;
  TRY(primary_context(to_device, to_context));
  TRY(primary_context(from_device, from_context));
  return submit(to_device_pointer(to), to_context, to_device_pointer(from), from_context, bytes, stream...);
}

// Access cannot have been enabled from or to a context that does not exist.
cudaError_t disable_peer_access(int ordinal) {
  BorrowedContext context;
  CUdevice device = 0;
  bool active = false;
  TRY(context.take());
  TRY(to_driver_device(ordinal, device));
  TRY(is_primary_active(device, active));
  if (!context.found() || !active)
    return fail(cudaErrorPeerAccessNotEnabled, "access to device %d is not enabled", ordinal);
  CUcontext peer = nullptr;
  TRY(primary_context(ordinal, peer));
  return cu::CtxDisablePeerAccess(peer);
}

}  // namespace

extern "C" {

cudaError_t cudaDeviceCanAccessPeer(int* answer, int ordinal, int peer_ordinal) {
  return entry_on_device(ordinal, [&](CUdevice device) {
    CUdevice peer = 0;
    TRY(to_driver_device(peer_ordinal, peer));
    return cu::DeviceCanAccessPeer(answer, device, peer);
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer_ordinal, unsigned flags) {
  return entry([&] {
    CUcontext peer = nullptr;
    TRY(primary_context(peer_ordinal, peer));
    TRY(check_flags(flags, 0));
    return cu::CtxEnablePeerAccess(peer, flags);
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer_ordinal) {
  return entry_without_context([&] { return disable_peer_access(peer_ordinal); });
}

cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int from, int to) {
  return entry_without_context([&] {
    if (from != to) TRY(check_enum(attribute, 5, "attr"));
    return cu::DeviceGetP2PAttribute(value, static_cast<CUdevice_P2PAttribute>(attribute),
                                     driver_device_or_absent(from), driver_device_or_absent(to));
  });
}

#if CUDART_VERSION >= 13000
cudaError_t cudaDeviceGetP2PAtomicCapabilities(unsigned* capabilities, const cudaAtomicOperation* operations,
                                               unsigned count, int from, int to) {
  static_assert(same_value(cudaAtomicOperationFloatMax, CU_ATOMIC_OPERATION_FLOAT_MAX));
  return entry_without_context([&] {
    if (from != to) TRY(check_enums(operations, count, 12, "an operation"));
    return cu::DeviceGetP2PAtomicCapabilities(capabilities, as_driver<CUatomicOperation>(operations), count,
                                              driver_device_or_absent(from), driver_device_or_absent(to));
  });
}
#endif

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes) {
  return entry_on_legacy_stream(
      [&](CUstream) { return copy_between_peers(cu::MemcpyPeer, to, to_device, from, from_device, bytes); });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                                cudaStream_t stream) {
  return entry(
      stream, [&] { return copy_between_peers(cu::MemcpyPeerAsync, to, to_device, from, from_device, bytes, stream); });
}

cudaError_t cudaDeviceFlushGPUDirectRDMAWrites(cudaFlushGPUDirectRDMAWritesTarget target,
                                               cudaFlushGPUDirectRDMAWritesScope scope) {
  return entry([&] {
    TRY(check_enum(target, 0, "target"));
    TRY(check_enum(scope, cudaFlushGPUDirectRDMAWritesToAllDevices, "scope"));
    return cu::FlushGPUDirectRDMAWrites(static_cast<CUflushGPUDirectRDMAWritesTarget>(target),
                                        static_cast<CUflushGPUDirectRDMAWritesScope>(scope));
  });
}

}  // extern "C"
