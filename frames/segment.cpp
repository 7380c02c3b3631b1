#include "frames/segment.h"

#include <algorithm>
#include <cstring>

namespace cudart_lite_impl {
namespace {

// Nearly every argument has one of the first two sizes, and then needs no call.
void copy_argument(std::byte* to, const void* from, uint32_t size) {
  if (size == 8) {
    memcpy(to, from, 8);
  } else if (size == 4) {
    memcpy(to, from, 4);
  } else {
    memcpy(to, from, size);
  }
}

}  // namespace

Operation& Segment::append(OperationKind kind, uint64_t serial) {
  Operation& operation = operations_.emplace_back();
  operation.kind = kind;
  operation.identity = serial << 8 | static_cast<uint32_t>(kind);
  signature_ = (signature_ ^ signature_ >> 29 ^ operation.identity) * 0x9E3779B97F4A7C15U;
  return operation;
}

void Segment::add_launch(const Launch& launch, const Resolved& kernel) {
  const Parameters& parameters = kernel.parameters;
  const uint32_t size = parameters.empty() ? 0 : parameters.back().offset + parameters.back().size;
  if (arguments_.size() < arguments_used_ + size) arguments_.resize(2 * (arguments_used_ + size));

  Operation& operation = append(OperationKind::kKernel, kernel.serial);
  operation.arguments_offset = arguments_used_;
  operation.arguments_size = size;
  operation.kernel = {kernel.function,
                      {launch.grid.x, launch.grid.y, launch.grid.z},
                      {launch.block.x, launch.block.y, launch.block.z},
                      launch.shared_bytes};
  std::byte* const packed = arguments_.data() + arguments_used_;
  void** argument = launch.arguments;
  for (const Parameter& parameter : parameters) copy_argument(packed + parameter.offset, *argument++, parameter.size);
  arguments_used_ += size;
}

void Segment::add_memory(OperationKind kind, const MemoryOperation& memory) { append(kind, 0).memory = memory; }

void Segment::add_upload(MemoryOperation memory, const void* source) {
  constexpr size_t kAlignment = 16;
  memory.source = (uploads_.size() + kAlignment - 1) / kAlignment * kAlignment;
  uploads_.resize(memory.source + memory.bytes);
  memcpy(uploads_.data() + memory.source, source, memory.bytes);
  add_memory(OperationKind::kUpload, memory);
}

void Segment::clear() {
  operations_.clear();
  // The gaps between arguments are compared too, so they must not hold what was there before.
  std::fill_n(arguments_.begin(), arguments_used_, std::byte{0});
  arguments_used_ = 0;
  uploads_.clear();
  signature_ = 0;
}

void Segment::copy_operations(const Segment& other) {
  operations_ = other.operations_;
  arguments_.assign(other.arguments_.data(), other.arguments_.data() + other.arguments_used_);
  arguments_used_ = other.arguments_used_;
}

cudaError_t Segment::submit_one(const Operation& operation, CUstream stream) const {
  const MemoryOperation& memory = operation.memory;
  switch (operation.kind) {
    case OperationKind::kKernel: {
      const auto& [function, grid, block, shared_bytes] = operation.kernel;
      PackedArguments arguments(arguments_of(operation), operation.arguments_size);
      return cu::LaunchKernel.unordered(function, grid[0], grid[1], grid[2], block[0], block[1], block[2], shared_bytes,
                                        stream, nullptr, arguments.extra());
    }
    case OperationKind::kMemset:
      return cu::MemsetD8Async.unordered(memory.destination, memory.source, memory.bytes, stream);
    case OperationKind::kUpload:
      return cu::MemcpyHtoDAsync.unordered(memory.destination, uploads_.data() + memory.source, memory.bytes, stream);
    default:
      return cu::MemcpyAsync.unordered(memory.destination, memory.source, memory.bytes, stream);
  }
}

cudaError_t Segment::submit_plainly(CUstream stream) const {
  cudaError_t first_error = cudaSuccess;
  for (const Operation& operation : operations_) {
    const cudaError_t error = submit_one(operation, stream);
    if (first_error == cudaSuccess) first_error = error;
  }
  return first_error;
}

}  // namespace cudart_lite_impl
