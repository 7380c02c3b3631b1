// 1D, 2D and peer copies, and memsets.
#include <type_traits>

#include "simulator/core/capture.h"
#include "simulator/core/copy.h"
#include "simulator/core/entry.h"

namespace cudart_lite_impl::sim {
namespace {

constexpr CUmemorytype kHost = CU_MEMORYTYPE_HOST;
constexpr CUmemorytype kDevice = CU_MEMORYTYPE_DEVICE;
constexpr CUmemorytype kUnified = CU_MEMORYTYPE_UNIFIED;

// The host side of a copy is a pointer, and any other a CUdeviceptr.
template <class Address>
CUdeviceptr address_of(Address address) {
  if constexpr (std::is_pointer_v<Address>) {
    return to_address(address);
  } else {
    return address;
  }
}

template <CUmemorytype kTo, CUmemorytype kFrom, Blocking kBlocking = Blocking::kNo, class To, class From>
void copy_async(To to, From from, size_t size, CUstream handle) {
  Stream& stream = get_stream(handle);
  submit_copy(stream, make_copy(address_of(to), kTo, address_of(from), kFrom, size), kBlocking);
}

template <CUmemorytype kTo, CUmemorytype kFrom, class To, class From>
void copy_blocking(To to, From from, size_t size) {
  copy_async<kTo, kFrom, Blocking::kYes>(to, from, size, nullptr);
}

template <Blocking kBlocking = Blocking::kNo>
void copy_2d_async(const CUDA_MEMCPY2D* copy, CUstream handle) {
  Stream& stream = get_stream(handle);
  submit_copy(stream, make_copy(to_3d(required(copy))), kBlocking);
}

void copy_2d(const CUDA_MEMCPY2D* copy) { copy_2d_async<Blocking::kYes>(copy, nullptr); }

void copy_peer_async(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t size,
                     CUstream handle) {
  get_context(to_context);
  get_context(from_context);
  copy_async<kDevice, kDevice>(to, from, size, handle);
}

// It is ordered against the work of all three contexts.
void copy_peer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t size) {
  Stream& stream = get_stream(nullptr);
  CopyOperation copy = make_copy(to, kDevice, from, kDevice, size);
  forbid_capture(stream);
  for (CUcontext side : {from_context, to_context}) synchronize(get_context(side));
  submit_copy(stream, std::move(copy), Blocking::kYes);
  synchronize(stream);
}

template <Blocking kBlocking = Blocking::kNo, class Element>
void memset_2d_async(CUdeviceptr to, size_t pitch, Element value, size_t width, size_t height, CUstream handle) {
  Stream& stream = get_stream(handle);
  submit_memset(stream, make_memset({to, pitch, value, sizeof(Element), width, height}), kBlocking);
}

template <class Element>
void memset_2d(CUdeviceptr to, size_t pitch, Element value, size_t width, size_t height) {
  memset_2d_async<Blocking::kYes>(to, pitch, value, width, height, nullptr);
}

template <class Element>
void memset_1d_async(CUdeviceptr to, Element value, size_t count, CUstream handle) {
  memset_2d_async(to, 0, value, count, 1, handle);
}

template <class Element>
void memset_1d(CUdeviceptr to, Element value, size_t count) {
  memset_2d(to, 0, value, count, 1);
}

}  // namespace

EXPORT_PTDS(cuMemcpy, 4000, "", (copy_blocking<kUnified, kUnified>));
EXPORT_PTDS(cuMemcpyHtoD, 3020, "_v2", (copy_blocking<kDevice, kHost>));
EXPORT_PTDS(cuMemcpyDtoH, 3020, "_v2", (copy_blocking<kHost, kDevice>));
EXPORT_PTDS(cuMemcpyDtoD, 3020, "_v2", (copy_blocking<kDevice, kDevice>));
EXPORT_PTDS(cuMemcpy2D, 3020, "_v2", copy_2d);
EXPORT_PTDS(cuMemcpy2DUnaligned, 3020, "_v2", copy_2d);
EXPORT_PTDS(cuMemcpyPeer, 4000, "", copy_peer);
EXPORT_PTSZ(cuMemcpyAsync, 4000, "", (copy_async<kUnified, kUnified>));
EXPORT_PTSZ(cuMemcpyHtoDAsync, 3020, "_v2", (copy_async<kDevice, kHost>));
EXPORT_PTSZ(cuMemcpyDtoHAsync, 3020, "_v2", (copy_async<kHost, kDevice>));
EXPORT_PTSZ(cuMemcpyDtoDAsync, 3020, "_v2", (copy_async<kDevice, kDevice>));
EXPORT_PTSZ(cuMemcpy2DAsync, 3020, "_v2", copy_2d_async);
EXPORT_PTSZ(cuMemcpyPeerAsync, 4000, "", copy_peer_async);
EXPORT_PTDS(cuMemsetD8, 3020, "_v2", memset_1d);
EXPORT_PTDS(cuMemsetD16, 3020, "_v2", memset_1d);
EXPORT_PTDS(cuMemsetD32, 3020, "_v2", memset_1d);
EXPORT_PTDS(cuMemsetD2D8, 3020, "_v2", memset_2d);
EXPORT_PTDS(cuMemsetD2D16, 3020, "_v2", memset_2d);
EXPORT_PTDS(cuMemsetD2D32, 3020, "_v2", memset_2d);
EXPORT_PTSZ(cuMemsetD8Async, 3020, "", memset_1d_async);
EXPORT_PTSZ(cuMemsetD16Async, 3020, "", memset_1d_async);
EXPORT_PTSZ(cuMemsetD32Async, 3020, "", memset_1d_async);
EXPORT_PTSZ(cuMemsetD2D8Async, 3020, "", memset_2d_async);
EXPORT_PTSZ(cuMemsetD2D16Async, 3020, "", memset_2d_async);
EXPORT_PTSZ(cuMemsetD2D32Async, 3020, "", memset_2d_async);

}  // namespace cudart_lite_impl::sim
