// Batches of 1D and 3D copies. All are checked before any is submitted.
#include <cstdint>
#include <vector>

#include "simulator/core/array.h"
#include "simulator/core/batch.h"
#include "simulator/core/copy.h"
#include "simulator/core/entry.h"
#include "simulator/core/pool.h"

namespace cudart_lite_impl::sim {
namespace {

struct BatchedCopy {
  CopyOperation copy;
  CUmemcpySrcAccessOrder order;
};

BatchedCopy checked_copy(CopyOperation copy, CUmemcpySrcAccessOrder order, unsigned flags) {
  require(!copy.is_empty() && flags <= CU_MEMCPY_FLAG_PREFER_OVERLAP_WITH_COMPUTE);
  require(order >= CU_MEMCPY_SRC_ACCESS_ORDER_STREAM && order <= CU_MEMCPY_SRC_ACCESS_ORDER_ANY);
  return {std::move(copy), order};
}

void check_location_hint(CUmemLocation hint) {
  require(hint.type != CU_MEM_LOCATION_TYPE_DEVICE || is_device(hint.id));
}

void submit_batch(Stream& stream, std::vector<BatchedCopy>& batch) {
  for (auto& [copy, order] : batch) {
    submit(stream, std::make_shared<CopyOperation>(std::move(copy)));
    if (order == CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL) synchronize(stream);
  }
}

// `failed` is the index of the copy that is being checked, and SIZE_MAX before and after.
void copy_batch_with_index(CUdeviceptr* to, CUdeviceptr* from, size_t* sizes, size_t count,
                           CUmemcpyAttributes* attributes, size_t* firsts, size_t attribute_count, size_t* failed,
                           CUstream handle) {
  set_optional(failed, SIZE_MAX);
  Stream& stream = get_batch_stream(handle);
  require(to != nullptr && from != nullptr && sizes != nullptr);
  std::vector<BatchedCopy> batch;
  for_each_in_batch(count, attributes, firsts, attribute_count, [&](size_t i, const CUmemcpyAttributes& how) {
    set_optional(failed, i);
    for (const CUmemLocation hint : {how.srcLocHint, how.dstLocHint}) {
      require(static_cast<unsigned>(hint.type) <= CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT);
      check_location_hint(hint);
    }
    batch.push_back(checked_copy(make_copy(to[i], CU_MEMORYTYPE_UNIFIED, from[i], CU_MEMORYTYPE_UNIFIED, sizes[i]),
                                 how.srcAccessOrder, how.flags));
  });
  set_optional(failed, SIZE_MAX);
  submit_batch(stream, batch);
}

// Lengths count the elements of the copy's array, or bytes if it has none.
size_t element_bytes_of(const CUDA_MEMCPY3D_BATCH_OP& copy) {
  size_t bytes = 0;
  for (const CUmemcpy3DOperand& side : {copy.src, copy.dst}) {
    if (side.type == CU_MEMCPY_OPERAND_TYPE_POINTER) continue;
    require(side.type == CU_MEMCPY_OPERAND_TYPE_ARRAY);
    const size_t own = get<Array>(side.op.array.array).format.bytes;
    require(bytes == 0 || bytes == own);
    bytes = own;
  }
  return bytes == 0 ? 1 : bytes;
}

size_t elements_to_bytes(size_t elements, size_t element_bytes) {
  size_t bytes = 0;
  require(!__builtin_mul_overflow(elements, element_bytes, &bytes));
  return bytes;
}

// The fields of one side of a CUDA_MEMCPY3D.
struct SideFields {
  CUmemorytype& type;
  CUdeviceptr& address;
  CUarray& array;
  size_t &x_bytes, &y, &z, &pitch, &height;
};

void fill_side(const SideFields& side, const CUmemcpy3DOperand& operand, size_t element_bytes) {
  if (operand.type == CU_MEMCPY_OPERAND_TYPE_ARRAY) {
    side.type = CU_MEMORYTYPE_ARRAY;
    side.array = operand.op.array.array;
    side.x_bytes = elements_to_bytes(operand.op.array.offset.x, element_bytes);
    side.y = operand.op.array.offset.y;
    side.z = operand.op.array.offset.z;
  } else {
    check_location_hint(operand.op.ptr.locHint);
    side.type = CU_MEMORYTYPE_UNIFIED;
    side.address = operand.op.ptr.ptr;
    side.pitch = elements_to_bytes(operand.op.ptr.rowLength, element_bytes);
    side.height = operand.op.ptr.layerHeight;
  }
}

CopyOperation make_batched_3d_copy(const CUDA_MEMCPY3D_BATCH_OP& given) {
  const size_t element_bytes = element_bytes_of(given);
  CUDA_MEMCPY3D c{};
  fill_side({c.srcMemoryType, c.srcDevice, c.srcArray, c.srcXInBytes, c.srcY, c.srcZ, c.srcPitch, c.srcHeight},
            given.src, element_bytes);
  fill_side({c.dstMemoryType, c.dstDevice, c.dstArray, c.dstXInBytes, c.dstY, c.dstZ, c.dstPitch, c.dstHeight},
            given.dst, element_bytes);
  c.WidthInBytes = elements_to_bytes(given.extent.width, element_bytes);
  c.Height = given.extent.height;
  c.Depth = given.extent.depth;
  return make_copy(c);
}

void copy_3d_batch_with_index(size_t count, CUDA_MEMCPY3D_BATCH_OP* copies, size_t* failed, unsigned long long flags,
                              CUstream handle) {
  set_optional(failed, SIZE_MAX);
  Stream& stream = get_batch_stream(handle);
  require(copies != nullptr && count > 0 && flags == 0);
  std::vector<BatchedCopy> batch;
  for (size_t i = 0; i < count; ++i) {
    set_optional(failed, i);
    batch.push_back(checked_copy(make_batched_3d_copy(copies[i]), copies[i].srcAccessOrder, copies[i].flags));
  }
  set_optional(failed, SIZE_MAX);
  submit_batch(stream, batch);
}

#if CUDA_VERSION >= 13000
void copy_batch(CUdeviceptr* to, CUdeviceptr* from, size_t* sizes, size_t count, CUmemcpyAttributes* attributes,
                size_t* firsts, size_t attribute_count, CUstream handle) {
  copy_batch_with_index(to, from, sizes, count, attributes, firsts, attribute_count, nullptr, handle);
}

void copy_3d_batch(size_t count, CUDA_MEMCPY3D_BATCH_OP* copies, unsigned long long flags, CUstream handle) {
  copy_3d_batch_with_index(count, copies, nullptr, flags, handle);
}
#endif

}  // namespace

EXPORT_PTSZ(cuMemcpyBatchAsync, 12080, "", copy_batch_with_index);
EXPORT_PTSZ(cuMemcpy3DBatchAsync, 12080, "", copy_3d_batch_with_index);
#if CUDA_VERSION >= 13000
EXPORT_PTSZ(cuMemcpyBatchAsync, 13000, "_v2", copy_batch);
EXPORT_PTSZ(cuMemcpy3DBatchAsync, 13000, "_v2", copy_3d_batch);
#endif

}  // namespace cudart_lite_impl::sim
