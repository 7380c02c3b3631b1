#include "snapshots/bulk_copy.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace cudart_lite_impl {
namespace {

// From here on, the gap between two of the driver's copies is a few per cent of one.
constexpr size_t kLargeCopyBytes = size_t{64} << 20;
constexpr uint32_t kWideUnit = 16;
constexpr uint32_t kThreadsInBlock = 256;
constexpr uint32_t kUnitsInBlock = 4 * kThreadsInBlock;

}  // namespace

cudaError_t BulkCopy::add(CUdeviceptr to, CUdeviceptr from, size_t bytes, bool local) {
  if (kernel_ == nullptr || !local || bytes >= kLargeCopyBytes) return note(cu::MemcpyAsync(to, from, bytes, stream_));
  if (bytes <= kUnitsInBlock) return add_entry(to, from, bytes);
  // Ragged ends would make the whole of it go byte by byte.
  const uint32_t head = -to % kWideUnit;
  const uint32_t body = (bytes - head) / kWideUnit * kWideUnit;
  TRY(add_entry(to, from, head));
  TRY(add_entry(to + head, from + head, body));
  return add_entry(to + head + body, from + head + body, bytes - head - body);
}

cudaError_t BulkCopy::add_entry(CUdeviceptr to, CUdeviceptr from, uint32_t bytes) {
  if (bytes == 0) return cudaSuccess;
  const uint64_t alignment = to | from | bytes;
  const uint32_t unit = alignment % kWideUnit == 0 ? kWideUnit : alignment % 4 == 0 ? 4 : 1;
  const uint32_t units = bytes / unit;
  // One block, and then up to 16 times as many for each batch.
  Batch& batch = batches_[(std::bit_width((units - 1) / kUnitsInBlock) + 3) / 4];
  batch.entries[batch.count++] = {to, from, units, units, 0, 0, BatchEntry::kMemory, unit};
  batch.most_units = std::max(batch.most_units, units);
  return batch.count == batch.entries.size() ? launch(batch) : cudaSuccess;
}

cudaError_t BulkCopy::launch(Batch& batch) {
  static_assert(sizeof batch.entries == kBulkBatchBytes && kLargeCopyBytes / kWideUnit / kUnitsInBlock <= 16 * 16 * 16);
  void* arguments[] = {batch.entries.data()};
  const uint32_t blocks = (std::exchange(batch.most_units, 0) + kUnitsInBlock - 1) / kUnitsInBlock;
  return note(cu::LaunchKernel(kernel_, blocks, std::exchange(batch.count, 0), 1, kThreadsInBlock, 1, 1, 0, stream_,
                               arguments, nullptr));
}

cudaError_t BulkCopy::finish() {
  for (Batch& batch : batches_) {
    if (batch.count != 0) TRY(launch(batch));
  }
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
