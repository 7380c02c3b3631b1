// Copies to, from and between arrays, and 3D copies.
#include "cudart_lite/copy_params.h"
#include "cudart_lite/entry.h"
#include "textures/transfer.h"

using namespace cudart_lite_impl;

namespace {

cudaError_t copy_box(const cudaMemcpy3DParms* parameters, CopyQueue queue) {
  TRY(require(parameters, "the copy's parameters"));
  if (is_empty(parameters->extent)) return cudaSuccess;
  CUDA_MEMCPY3D copy;
  TRY(to_driver_copy(*parameters, copy));
  return queue.submit(copy);
}

cudaError_t copy_box(const cudaMemcpy3DPeerParms* parameters, CopyQueue queue) {
  TRY(require(parameters, "the copy's parameters"));
  CUdevice device = 0;
  TRY(to_driver_device(parameters->srcDevice, device));
  TRY(to_driver_device(parameters->dstDevice, device));
  if (is_empty(parameters->extent)) return cudaSuccess;
  CUDA_MEMCPY3D_PEER copy;
  TRY(to_driver_copy(*parameters, copy));
  return queue.submit(copy);
}

}  // namespace

extern "C" {

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* p) {
  return entry_blocking([&](CUstream own) { return copy_box(p, CopyQueue::blocking(own)); });
}

cudaError_t cudaMemcpy3D_ptds(const cudaMemcpy3DParms* p) {
  return entry_blocking([&](CUstream own) { return copy_box(p, CopyQueue::blocking_per_thread(own)); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* p, cudaStream_t stream) {
  return entry(stream, [&] { return copy_box(p, CopyQueue::on(stream)); });
}

cudaError_t cudaMemcpy3DAsync_ptsz(const cudaMemcpy3DParms* p, cudaStream_t stream) {
  stream = per_thread(stream);
  return entry(stream, [&] { return copy_box(p, CopyQueue::on(stream)); });
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* p) {
  return entry_on_legacy_stream([&](CUstream own) { return copy_box(p, CopyQueue::blocking(own)); });
}

cudaError_t cudaMemcpy3DPeer_ptds(const cudaMemcpy3DPeerParms* p) {
  return entry_on_legacy_stream([&](CUstream own) { return copy_box(p, CopyQueue::blocking_per_thread(own)); });
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* p, cudaStream_t stream) {
  return entry(stream, [&] { return copy_box(p, CopyQueue::on(stream)); });
}

cudaError_t cudaMemcpy3DPeerAsync_ptsz(const cudaMemcpy3DPeerParms* p, cudaStream_t stream) {
  stream = per_thread(stream);
  return entry(stream, [&] { return copy_box(p, CopyQueue::on(stream)); });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t dst, size_t wOffset, size_t hOffset, const void* src, size_t spitch,
                                size_t width, size_t height, cudaMemcpyKind kind) {
  return entry_blocking([&](CUstream own) {
    return copy_rectangle({ArrayIs::kDestination, {dst, wOffset, hOffset}, src, kind}, spitch, width, height,
                          CopyQueue::blocking(own));
  });
}

cudaError_t cudaMemcpy2DToArray_ptds(cudaArray_t dst, size_t wOffset, size_t hOffset, const void* src, size_t spitch,
                                     size_t width, size_t height, cudaMemcpyKind kind) {
  return entry_blocking([&](CUstream own) {
    return copy_rectangle({ArrayIs::kDestination, {dst, wOffset, hOffset}, src, kind}, spitch, width, height,
                          CopyQueue::blocking_per_thread(own));
  });
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t dst, size_t wOffset, size_t hOffset, const void* src, size_t spitch,
                                     size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return entry(stream, [&] {
    return copy_rectangle({ArrayIs::kDestination, {dst, wOffset, hOffset}, src, kind}, spitch, width, height,
                          CopyQueue::on(stream));
  });
}

cudaError_t cudaMemcpy2DToArrayAsync_ptsz(cudaArray_t dst, size_t wOffset, size_t hOffset, const void* src,
                                          size_t spitch, size_t width, size_t height, cudaMemcpyKind kind,
                                          cudaStream_t stream) {
  stream = per_thread(stream);
  return entry(stream, [&] {
    return copy_rectangle({ArrayIs::kDestination, {dst, wOffset, hOffset}, src, kind}, spitch, width, height,
                          CopyQueue::on(stream));
  });
}

cudaError_t cudaMemcpy2DFromArray(void* dst, size_t dpitch, cudaArray_const_t src, size_t wOffset, size_t hOffset,
                                  size_t width, size_t height, cudaMemcpyKind kind) {
  return entry_blocking([&](CUstream own) {
    return copy_rectangle({ArrayIs::kSource, {src, wOffset, hOffset}, dst, kind}, dpitch, width, height,
                          CopyQueue::blocking(own));
  });
}

cudaError_t cudaMemcpy2DFromArray_ptds(void* dst, size_t dpitch, cudaArray_const_t src, size_t wOffset, size_t hOffset,
                                       size_t width, size_t height, cudaMemcpyKind kind) {
  return entry_blocking([&](CUstream own) {
    return copy_rectangle({ArrayIs::kSource, {src, wOffset, hOffset}, dst, kind}, dpitch, width, height,
                          CopyQueue::blocking_per_thread(own));
  });
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* dst, size_t dpitch, cudaArray_const_t src, size_t wOffset, size_t hOffset,
                                       size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return entry(stream, [&] {
    return copy_rectangle({ArrayIs::kSource, {src, wOffset, hOffset}, dst, kind}, dpitch, width, height,
                          CopyQueue::on(stream));
  });
}

cudaError_t cudaMemcpy2DFromArrayAsync_ptsz(void* dst, size_t dpitch, cudaArray_const_t src, size_t wOffset,
                                            size_t hOffset, size_t width, size_t height, cudaMemcpyKind kind,
                                            cudaStream_t stream) {
  stream = per_thread(stream);
  return entry(stream, [&] {
    return copy_rectangle({ArrayIs::kSource, {src, wOffset, hOffset}, dst, kind}, dpitch, width, height,
                          CopyQueue::on(stream));
  });
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t dst, size_t wOffsetDst, size_t hOffsetDst, cudaArray_const_t src,
                                     size_t wOffsetSrc, size_t hOffsetSrc, size_t width, size_t height,
                                     cudaMemcpyKind kind) {
  return entry_blocking([&](CUstream own) {
    return copy_rectangle({dst, wOffsetDst, hOffsetDst}, {src, wOffsetSrc, hOffsetSrc}, width, height, kind,
                          CopyQueue::blocking(own));
  });
}

cudaError_t cudaMemcpy2DArrayToArray_ptds(cudaArray_t dst, size_t wOffsetDst, size_t hOffsetDst, cudaArray_const_t src,
                                          size_t wOffsetSrc, size_t hOffsetSrc, size_t width, size_t height,
                                          cudaMemcpyKind kind) {
  return entry_blocking([&](CUstream own) {
    return copy_rectangle({dst, wOffsetDst, hOffsetDst}, {src, wOffsetSrc, hOffsetSrc}, width, height, kind,
                          CopyQueue::blocking_per_thread(own));
  });
}

cudaError_t cudaMemcpyToArray(cudaArray_t dst, size_t wOffset, size_t hOffset, const void* src, size_t count,
                              cudaMemcpyKind kind) {
  return entry_blocking([&](CUstream own) {
    return copy_run({ArrayIs::kDestination, {dst, wOffset, hOffset}, src, kind}, count, CopyQueue::blocking(own));
  });
}

cudaError_t cudaMemcpyToArray_ptds(cudaArray_t dst, size_t wOffset, size_t hOffset, const void* src, size_t count,
                                   cudaMemcpyKind kind) {
  return entry_blocking([&](CUstream own) {
    return copy_run({ArrayIs::kDestination, {dst, wOffset, hOffset}, src, kind}, count,
                    CopyQueue::blocking_per_thread(own));
  });
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t dst, size_t wOffset, size_t hOffset, const void* src, size_t count,
                                   cudaMemcpyKind kind, cudaStream_t stream) {
  return entry(stream, [&] {
    return copy_run({ArrayIs::kDestination, {dst, wOffset, hOffset}, src, kind}, count, CopyQueue::on(stream));
  });
}

cudaError_t cudaMemcpyToArrayAsync_ptsz(cudaArray_t dst, size_t wOffset, size_t hOffset, const void* src, size_t count,
                                        cudaMemcpyKind kind, cudaStream_t stream) {
  stream = per_thread(stream);
  return entry(stream, [&] {
    return copy_run({ArrayIs::kDestination, {dst, wOffset, hOffset}, src, kind}, count, CopyQueue::on(stream));
  });
}

cudaError_t cudaMemcpyFromArray(void* dst, cudaArray_const_t src, size_t wOffset, size_t hOffset, size_t count,
                                cudaMemcpyKind kind) {
  return entry_blocking([&](CUstream own) {
    return copy_run({ArrayIs::kSource, {src, wOffset, hOffset}, dst, kind}, count, CopyQueue::blocking(own));
  });
}

cudaError_t cudaMemcpyFromArray_ptds(void* dst, cudaArray_const_t src, size_t wOffset, size_t hOffset, size_t count,
                                     cudaMemcpyKind kind) {
  return entry_blocking([&](CUstream own) {
    return copy_run({ArrayIs::kSource, {src, wOffset, hOffset}, dst, kind}, count, CopyQueue::blocking_per_thread(own));
  });
}

cudaError_t cudaMemcpyFromArrayAsync(void* dst, cudaArray_const_t src, size_t wOffset, size_t hOffset, size_t count,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  return entry(stream, [&] {
    return copy_run({ArrayIs::kSource, {src, wOffset, hOffset}, dst, kind}, count, CopyQueue::on(stream));
  });
}

cudaError_t cudaMemcpyFromArrayAsync_ptsz(void* dst, cudaArray_const_t src, size_t wOffset, size_t hOffset,
                                          size_t count, cudaMemcpyKind kind, cudaStream_t stream) {
  stream = per_thread(stream);
  return entry(stream, [&] {
    return copy_run({ArrayIs::kSource, {src, wOffset, hOffset}, dst, kind}, count, CopyQueue::on(stream));
  });
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t dst, size_t wOffsetDst, size_t hOffsetDst, cudaArray_const_t src,
                                   size_t wOffsetSrc, size_t hOffsetSrc, size_t count, cudaMemcpyKind kind) {
  return entry_on_legacy_stream([&](CUstream own) {
    return copy_run({dst, wOffsetDst, hOffsetDst}, {src, wOffsetSrc, hOffsetSrc}, count, kind,
                    CopyQueue::blocking(own));
  });
}

cudaError_t cudaMemcpyArrayToArray_ptds(cudaArray_t dst, size_t wOffsetDst, size_t hOffsetDst, cudaArray_const_t src,
                                        size_t wOffsetSrc, size_t hOffsetSrc, size_t count, cudaMemcpyKind kind) {
  return entry_on_legacy_stream([&](CUstream own) {
    return copy_run({dst, wOffsetDst, hOffsetDst}, {src, wOffsetSrc, hOffsetSrc}, count, kind,
                    CopyQueue::blocking_per_thread(own));
  });
}

}  // extern "C"
