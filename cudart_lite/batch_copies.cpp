// Batches of 1D and 3D copies, from CUDA 12.8 on. Before 13 they also give the index of the copy that failed.
// As in libcudart, stream 0 is refused even by the per-thread twins.
#include <algorithm>

#include "cudart_lite/entry.h"
#include "cudart_lite/locations.h"
#include "cudart_lite/new_pointer.h"
#include "cudart_lite/same_layout.h"

#if CUDART_VERSION >= 12080

using namespace cudart_lite_impl;

static_assert(offsetof(cudaMemcpyAttributes, flags) == offsetof(CUmemcpyAttributes, flags));
static_assert(offsetof(cudaMemcpy3DBatchOp, flags) == offsetof(CUDA_MEMCPY3D_BATCH_OP, flags));
static_assert(offsetof(cudaMemcpy3DOperand, op.ptr.locHint) == offsetof(CUmemcpy3DOperand, op.ptr.locHint));
static_assert(same_value(cudaMemcpySrcAccessOrderAny, CU_MEMCPY_SRC_ACCESS_ORDER_ANY));
static_assert(same_value(cudaMemcpyOperandTypeArray, CU_MEMCPY_OPERAND_TYPE_ARRAY));

namespace {

#if CUDART_VERSION >= 13000
// A driver before 13 has only the forms that give the index.
cudaError_t submit_batch(CUdeviceptr* to, CUdeviceptr* from, size_t* sizes, size_t count,
                         CUmemcpyAttributes* attributes, size_t* firsts, size_t attribute_count, CUstream stream) {
  size_t failed = 0;
  return cu::MemcpyBatchAsync_v2.available()
             ? cu::MemcpyBatchAsync_v2(to, from, sizes, count, attributes, firsts, attribute_count, stream)
             : cu::MemcpyBatchAsync(to, from, sizes, count, attributes, firsts, attribute_count, &failed, stream);
}

cudaError_t submit_3d_batch(size_t count, CUDA_MEMCPY3D_BATCH_OP* copies, unsigned long long flags, CUstream stream) {
  size_t failed = 0;
  return cu::Memcpy3DBatchAsync_v2.available() ? cu::Memcpy3DBatchAsync_v2(count, copies, flags, stream)
                                               : cu::Memcpy3DBatchAsync(count, copies, &failed, flags, stream);
}
#else
constexpr auto submit_batch = cu::MemcpyBatchAsync;
constexpr auto submit_3d_batch = cu::Memcpy3DBatchAsync;
#endif

template <class Copy>
cudaError_t check_copy_options(const Copy& copy) {
  TRY(check_enum(copy.srcAccessOrder, CU_MEMCPY_SRC_ACCESS_ORDER_ANY, "srcAccessOrder"));
  return check_flags(copy.flags, CU_MEMCPY_FLAG_PREFER_OVERLAP_WITH_COMPUTE, "a copy's flags");
}

// In both, `rest` is the arguments that go to the driver unchanged.
template <class... Rest>
cudaError_t copy_batch(void* const* to, const void* const* from, const size_t* sizes, size_t count,
                       const cudaMemcpyAttributes* attributes, size_t* firsts, size_t attribute_count, Rest... rest) {
  DriverArray<CUmemcpyAttributes> mapped(attributes, std::min(attribute_count, count));
  for (CUmemcpyAttributes& each : mapped) {
    TRY(check_copy_options(each));
    TRY(map_location(each.srcLocHint));
    TRY(map_location(each.dstLocHint));
  }
  return submit_batch(to_device_output(const_cast<void**>(to)), to_device_output(const_cast<void**>(from)),
                      const_cast<size_t*>(sizes), count, mapped.data(), firsts, attribute_count, rest...);
}

template <class... Rest>
cudaError_t copy_3d_batch(size_t count, const cudaMemcpy3DBatchOp* copies, Rest... rest) {
  DriverArray<CUDA_MEMCPY3D_BATCH_OP> mapped(copies, count);
  for (CUDA_MEMCPY3D_BATCH_OP& copy : mapped) {
    TRY(check_copy_options(copy));
    for (CUmemcpy3DOperand* side : {&copy.src, &copy.dst}) {
      TRY(check_enum(side->type, CU_MEMCPY_OPERAND_TYPE_ARRAY, "an operand's type"));
      if (side->type == CU_MEMCPY_OPERAND_TYPE_POINTER) map_hint(side->op.ptr.locHint);
    }
  }
  return submit_3d_batch(count, mapped.data(), rest...);
}

}  // namespace

extern "C" {

#if CUDART_VERSION >= 13000
cudaError_t cudaMemcpyBatchAsync(void* const* to, const void* const* from, const size_t* sizes, size_t count,
                                 cudaMemcpyAttributes* attributes, size_t* firsts, size_t attribute_count,
                                 cudaStream_t stream) {
  return entry(stream, [&] { return copy_batch(to, from, sizes, count, attributes, firsts, attribute_count, stream); });
}
cudaError_t cudaMemcpyBatchAsync_ptsz(void* const* to, const void* const* from, const size_t* sizes, size_t count,
                                      cudaMemcpyAttributes* attributes, size_t* firsts, size_t attribute_count,
                                      cudaStream_t stream) {
  return cudaMemcpyBatchAsync(to, from, sizes, count, attributes, firsts, attribute_count, stream);
}

cudaError_t cudaMemcpy3DBatchAsync(size_t count, cudaMemcpy3DBatchOp* copies, unsigned long long flags,
                                   cudaStream_t stream) {
  return entry(stream, [&] {
    TRY(check_flags(flags, 0));
    return copy_3d_batch(count, copies, flags, stream);
  });
}
cudaError_t cudaMemcpy3DBatchAsync_ptsz(size_t count, cudaMemcpy3DBatchOp* copies, unsigned long long flags,
                                        cudaStream_t stream) {
  return cudaMemcpy3DBatchAsync(count, copies, flags, stream);
}
#else
cudaError_t cudaMemcpyBatchAsync(void** to, void** from, size_t* sizes, size_t count, cudaMemcpyAttributes* attributes,
                                 size_t* firsts, size_t attribute_count, size_t* failed, cudaStream_t stream) {
  return entry(stream,
               [&] { return copy_batch(to, from, sizes, count, attributes, firsts, attribute_count, failed, stream); });
}
cudaError_t cudaMemcpyBatchAsync_ptsz(void** to, void** from, size_t* sizes, size_t count,
                                      cudaMemcpyAttributes* attributes, size_t* firsts, size_t attribute_count,
                                      size_t* failed, cudaStream_t stream) {
  return cudaMemcpyBatchAsync(to, from, sizes, count, attributes, firsts, attribute_count, failed, stream);
}

cudaError_t cudaMemcpy3DBatchAsync(size_t count, cudaMemcpy3DBatchOp* copies, size_t* failed, unsigned long long flags,
                                   cudaStream_t stream) {
  return entry(stream, [&] {
    TRY(check_flags(flags, 0));
    return copy_3d_batch(count, copies, failed, flags, stream);
  });
}
cudaError_t cudaMemcpy3DBatchAsync_ptsz(size_t count, cudaMemcpy3DBatchOp* copies, size_t* failed,
                                        unsigned long long flags, cudaStream_t stream) {
  return cudaMemcpy3DBatchAsync(count, copies, failed, flags, stream);
}
#endif

#if CUDART_VERSION >= 13020
// These two are batches of one.
cudaError_t cudaMemcpyWithAttributesAsync(void* to, const void* from, size_t bytes, cudaMemcpyAttributes* attributes,
                                          cudaStream_t stream) {
  size_t first = 0;
  return entry(stream, [&] { return copy_batch(&to, &from, &bytes, 1, attributes, &first, 1, stream); });
}
cudaError_t cudaMemcpyWithAttributesAsync_ptsz(void* to, const void* from, size_t bytes,
                                               cudaMemcpyAttributes* attributes, cudaStream_t stream) {
  return cudaMemcpyWithAttributesAsync(to, from, bytes, attributes, per_thread(stream));
}

cudaError_t cudaMemcpy3DWithAttributesAsync(cudaMemcpy3DBatchOp* copy, unsigned long long flags, cudaStream_t stream) {
  return entry(stream, [&] {
    TRY(check_flags(flags, 0));
    return copy_3d_batch(1, copy, flags, stream);
  });
}
cudaError_t cudaMemcpy3DWithAttributesAsync_ptsz(cudaMemcpy3DBatchOp* copy, unsigned long long flags,
                                                 cudaStream_t stream) {
  return cudaMemcpy3DWithAttributesAsync(copy, flags, per_thread(stream));
}
#endif

}  // extern "C"

#endif
