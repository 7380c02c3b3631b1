// 1D, 2D and 3D memsets.
#include "cudart_lite/entry.h"
#include "driver/blocking_call.h"
#include "launch/frame_hooks.h"

using namespace cudart_lite_impl;

namespace {

Recorded offer_fill(void* to, size_t pitch, int value, size_t width, size_t rows, CUstream stream,
                    MemoryWork::Call call) {
  return offer({.to = to,
                .fill = MemoryWork::Fill{static_cast<unsigned char>(value)},
                .width = width,
                .rows = rows,
                .to_pitch = pitch,
                .stream = stream,
                .call = call});
}

// The three ways of ordering a memset. Each sets bytes in a line, or in rows, to the low byte of `value`.
template <auto SetLine, auto SetRows, bool IsPerThread>
struct BlockingMemset {
  int value;
  CUstream own;  // the scene's stream 0, or null

  cudaError_t line(void* to, size_t bytes) const {
    if (const Recorded recorded = offer_rows(to, 0, bytes, 1)) return *recorded;
    if (own == nullptr) return SetLine(to_device_pointer(to), value, bytes);
    return run_blocking(own, to, nullptr, [&] { return cu::MemsetD8Async(to_device_pointer(to), value, bytes, own); });
  }
  cudaError_t rows(void* to, size_t pitch, size_t width, size_t height) const {
    if (const Recorded recorded = offer_rows(to, pitch, width, height)) return *recorded;
    if (own == nullptr) return SetRows(to_device_pointer(to), pitch, value, width, height);
    return run_blocking(own, to, nullptr,
                        [&] { return cu::MemsetD2D8Async(to_device_pointer(to), pitch, value, width, height, own); });
  }
  Recorded offer_rows(void* to, size_t pitch, size_t width, size_t height) const {
    CUstream stream = IsPerThread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
    return offer_fill(to, pitch, value, width, height, own != nullptr ? own : stream, MemoryWork::Call::kBlocking);
  }
};
using LegacyMemset = BlockingMemset<cu::MemsetD8, cu::MemsetD2D8, false>;
using PerThreadMemset = BlockingMemset<cu::MemsetD8_ptds, cu::MemsetD2D8_ptds, true>;

struct AsyncMemset {
  int value;
  cudaStream_t stream;

  cudaError_t line(void* to, size_t bytes) const {
    if (const Recorded recorded = offer_rows(to, 0, bytes, 1)) return *recorded;
    return cu::MemsetD8Async(to_device_pointer(to), value, bytes, stream);
  }
  cudaError_t rows(void* to, size_t pitch, size_t width, size_t height) const {
    if (const Recorded recorded = offer_rows(to, pitch, width, height)) return *recorded;
    return cu::MemsetD2D8Async(to_device_pointer(to), pitch, value, width, height, stream);
  }
  Recorded offer_rows(void* to, size_t pitch, size_t width, size_t height) const {
    return offer_fill(to, pitch, value, width, height, stream, MemoryWork::Call::kAsync);
  }
};

template <class Memset>
cudaError_t set_line(Memset set, void* to, size_t bytes) {
  return bytes == 0 ? cudaSuccess : set.line(to, bytes);
}

template <class Memset>
cudaError_t set_rows(Memset set, void* to, size_t pitch, size_t width, size_t height) {
  return width == 0 || height == 0 ? cudaSuccess : set.rows(to, pitch, width, height);
}

cudaError_t check_box(const cudaPitchedPtr& volume, const cudaExtent& box) {
  const bool is_one_row = box.height == 1 && box.depth == 1;
  size_t bytes = 0;
  if (box.height <= volume.ysize && (box.width <= volume.pitch || is_one_row) &&
      multiply(volume.pitch, volume.ysize, bytes) && multiply(bytes, box.depth, bytes)) {
    return cudaSuccess;
  }
  return fail(cudaErrorInvalidValue, "an extent of %zu x %zu x %zu does not fit slices of %zu rows of %zu bytes",
              box.width, box.height, box.depth, volume.ysize, volume.pitch);
}

// The driver has no 3D memset. A box is one set of rows, unless it has gaps both between rows and between slices.
template <class Memset>
cudaError_t set_box(Memset set, const cudaPitchedPtr& volume, const cudaExtent& box) {
  if (box.width == 0 || box.height == 0 || box.depth == 0) return cudaSuccess;
  TRY(check_box(volume, box));
  const size_t slice = volume.pitch * volume.ysize;
  if (box.height == volume.ysize || box.depth == 1) {
    const size_t rows = box.height * box.depth;
    return box.width == volume.pitch ? set.line(volume.ptr, box.width * rows)
                                     : set.rows(volume.ptr, volume.pitch, box.width, rows);
  }
  if (box.width == volume.pitch) return set.rows(volume.ptr, slice, box.width * box.height, box.depth);
  for (size_t z = 0; z < box.depth; ++z) {
    TRY(set.rows(to_pointer(to_device_pointer(volume.ptr) + z * slice), volume.pitch, box.width, box.height));
  }
  return cudaSuccess;
}

}  // namespace

extern "C" {

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  return entry_blocking([&](CUstream own) { return set_line(LegacyMemset{value, own}, to, bytes); });
}
cudaError_t cudaMemset_ptds(void* to, int value, size_t bytes) {
  return entry_blocking([&](CUstream own) { return set_line(PerThreadMemset{value, own}, to, bytes); });
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return entry(stream, [&] { return set_line(AsyncMemset{value, stream}, to, bytes); });
}
cudaError_t cudaMemsetAsync_ptsz(void* to, int value, size_t bytes, cudaStream_t stream) {
  return cudaMemsetAsync(to, value, bytes, per_thread(stream));
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return entry_blocking([&](CUstream own) { return set_rows(LegacyMemset{value, own}, to, pitch, width, height); });
}
cudaError_t cudaMemset2D_ptds(void* to, size_t pitch, int value, size_t width, size_t height) {
  return entry_blocking([&](CUstream own) { return set_rows(PerThreadMemset{value, own}, to, pitch, width, height); });
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return entry(stream, [&] { return set_rows(AsyncMemset{value, stream}, to, pitch, width, height); });
}
cudaError_t cudaMemset2DAsync_ptsz(void* to, size_t pitch, int value, size_t width, size_t height,
                                   cudaStream_t stream) {
  return cudaMemset2DAsync(to, pitch, value, width, height, per_thread(stream));
}

cudaError_t cudaMemset3D(cudaPitchedPtr volume, int value, cudaExtent box) {
  return entry_blocking([&](CUstream own) { return set_box(LegacyMemset{value, own}, volume, box); });
}
cudaError_t cudaMemset3D_ptds(cudaPitchedPtr volume, int value, cudaExtent box) {
  return entry_blocking([&](CUstream own) { return set_box(PerThreadMemset{value, own}, volume, box); });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr volume, int value, cudaExtent box, cudaStream_t stream) {
  return entry(stream, [&] { return set_box(AsyncMemset{value, stream}, volume, box); });
}
cudaError_t cudaMemset3DAsync_ptsz(cudaPitchedPtr volume, int value, cudaExtent box, cudaStream_t stream) {
  return cudaMemset3DAsync(volume, value, box, per_thread(stream));
}

}  // extern "C"
