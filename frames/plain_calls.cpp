#include "frames/plain_calls.h"

#include "launch/launch.h"

namespace cudart_lite_impl {
namespace {

cudaError_t call_kernel(const Piece& piece, const KernelCall& call, CUstream stream) {
  const auto& [grid, block, shared_bytes] = call.shape;
  PackedArguments arguments(piece.arguments_of(call).data(), call.arguments.size);
  if (call.attributes.size == 0) {
    return cu::LaunchKernel.unordered(call.function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                      shared_bytes, stream, nullptr, arguments.extra());
  }
  const CUlaunchConfig config{grid[0],
                              grid[1],
                              grid[2],
                              block[0],
                              block[1],
                              block[2],
                              shared_bytes,
                              stream,
                              const_cast<CUlaunchAttribute*>(piece.attributes_of(call).data()),
                              call.attributes.size};
  return cu::LaunchKernelEx.unordered(&config, call.function, nullptr, arguments.extra());
}

template <class SetLine, class SetRows>
cudaError_t call_fill(const Transfer& fill, CUstream stream, SetLine set_line, SetRows set_rows) {
  const size_t count = fill.width / fill.value_bytes;
  if (fill.rows == 1) return set_line.unordered(fill.to, fill.from, count, stream);
  return set_rows.unordered(fill.to, fill.to_pitch, fill.from, count, fill.rows, stream);
}

cudaError_t call_fill(const Transfer& fill, CUstream stream) {
  if (fill.value_bytes == 1) return call_fill(fill, stream, cu::MemsetD8Async, cu::MemsetD2D8Async);
  if (fill.value_bytes == 2) return call_fill(fill, stream, cu::MemsetD16Async, cu::MemsetD2D16Async);
  return call_fill(fill, stream, cu::MemsetD32Async, cu::MemsetD2D32Async);
}

cudaError_t call_copy(const Piece& piece, const Transfer& copy, CUstream stream) {
  const bool is_upload = copy.source == Transfer::Source::kUpload;
  const CUdeviceptr from = is_upload ? to_device_pointer(piece.uploads.data() + copy.from) : copy.from;
  if (copy.rows == 1) return cu::MemcpyAsync.unordered(copy.to, from, copy.width, stream);
  CUDA_MEMCPY2D rows{};
  rows.srcMemoryType = rows.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
  rows.srcDevice = from;
  rows.srcPitch = copy.from_pitch;
  rows.dstDevice = copy.to;
  rows.dstPitch = copy.to_pitch;
  rows.WidthInBytes = copy.width;
  rows.Height = copy.rows;
  return cu::Memcpy2DAsync.unordered(&rows, stream);
}

}  // namespace

cudaError_t call_plainly(const Piece& piece, const Command& command, CUstream stream) {
  if (const KernelCall* call = std::get_if<KernelCall>(&command)) return call_kernel(piece, *call, stream);
  const Transfer& transfer = *std::get_if<Transfer>(&command);
  return transfer.source == Transfer::Source::kFill ? call_fill(transfer, stream) : call_copy(piece, transfer, stream);
}

cudaError_t call_plainly(const EventWork& work) {
  return work.kind == EventWork::Kind::kRecord ? cu::EventRecord.unordered(work.event, work.stream)
                                               : cu::StreamWaitEvent.unordered(work.stream, work.event, 0);
}

}  // namespace cudart_lite_impl
