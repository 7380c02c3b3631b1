#include "frames/memory_routes.h"

#include <iterator>
#include <utility>

#include "base/os.h"
#include "frames/planner.h"

namespace cudart_lite_impl {
namespace {

// Beside anything larger, the cost of a call is nothing.
constexpr size_t kMaxRecordedBytes = size_t{256} << 20;

struct PointerFacts {
  unsigned type = 0;
  unsigned managed = 0;
  unsigned synchronous = 0;
  int device = 0;
  CUcontext owner = nullptr;
  CUmemoryPool pool = nullptr;
  CUdeviceptr on_device = 0;
  CUdeviceptr start = 0;
  size_t size = 0;
  unsigned long long buffer = 0;
};

bool read_facts(const void* pointer, PointerFacts& facts) {
  CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,    CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                 CU_POINTER_ATTRIBUTE_SYNC_MEMOPS,    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                 CU_POINTER_ATTRIBUTE_CONTEXT,        CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
                                 CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                 CU_POINTER_ATTRIBUTE_RANGE_SIZE,     CU_POINTER_ATTRIBUTE_BUFFER_ID};
  void* values[] = {&facts.type, &facts.managed,   &facts.synchronous, &facts.device, &facts.owner,
                    &facts.pool, &facts.on_device, &facts.start,       &facts.size,   &facts.buffer};
  return pointer != nullptr &&
         cu::PointerGetAttributes(std::size(names), names, values, to_device_pointer(pointer)) == cudaSuccess;
}

using Place = Allocation::Place;

struct Side : Allocation {
  size_t span = 0;  // from its first byte to its last
};

bool is_current_device(int device) {
  CUdevice current = 0;
  return cu::CtxGetDevice(&current) == cudaSuccess && current == device;
}

bool is_read_only(CUdeviceptr address) {
  unsigned access = 0;
  return cu::PointerGetAttribute(&access, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, address) == cudaSuccess &&
         access == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ;
}

// kOther for managed memory, host memory that is registered for reading only, and another context's.
Place place_of(const PointerFacts& facts, CUcontext context, CUdeviceptr address) {
  if (facts.managed != 0) return Place::kOther;
  if (facts.type == 0) return Place::kPageable;
  if (facts.on_device != address) return Place::kOther;
  if (facts.type == CU_MEMORYTYPE_HOST && facts.owner == context)
    return is_read_only(address) ? Place::kOther : Place::kPinned;
  const bool is_ours = facts.owner == context || (facts.pool != nullptr && is_current_device(facts.device));
  return facts.type == CU_MEMORYTYPE_DEVICE && is_ours ? Place::kDevice : Place::kOther;
}

// kOther for any range that does not lie within its allocation.
Side side_in(const Allocation& allocation, const void* pointer, size_t pitch, const MemoryWork& work) {
  if (work.rows > 1 && (pitch < work.width || pitch > kMaxRecordedBytes)) return {};
  const Side side{allocation, (work.rows - 1) * pitch + work.width};
  const size_t offset = to_device_pointer(pointer) - side.start;
  return side.place == Place::kPageable || (offset <= side.size && side.span <= side.size - offset) ? side : Side{};
}

// A host can ask that the blocking calls always block.
bool blocks_on_device_memory(const Side& to, const Side& from) {
  unsigned flags = 0;
  return to.synchronous || from.synchronous || cu::CtxGetFlags(&flags) != cudaSuccess ||
         (flags & kContextAlwaysBlocks) != 0;
}

bool suits(cudaMemcpyKind kind, const Side& to, const Side& from) {
  if (kind == cudaMemcpyDefault) return true;
  if (from.place != Place::kDevice) return kind == cudaMemcpyHostToDevice;
  return kind == (to.place == Place::kDevice ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost);
}

enum class Wait { kNone, kForReadBack, kOther };

// A frame has no use for any other wait.
Wait wait_of(const MemoryWork& work, const Side& to, const Side& from) {
  const bool is_async = work.call == MemoryWork::Call::kAsync;
  const bool is_small = work.width * work.rows <= kMaxPageableBytes;
  // A recorded blocking copy could land after it had failed, and a staged one would land out of its stream's order.
  if (to.place == Place::kPinned) return is_async ? Wait::kNone : Wait::kOther;
  if (to.place != Place::kDevice) return is_small && work.rows == 1 ? Wait::kForReadBack : Wait::kOther;
  if (from.place == Place::kPageable && !is_small) return Wait::kOther;
  if (is_async) return Wait::kNone;
  const bool is_symbol_upload = from.place == Place::kPageable && work.call == MemoryWork::Call::kBlockingOnSymbol;
  if ((from.place != Place::kDevice && !is_symbol_upload) || blocks_on_device_memory(to, from)) return Wait::kOther;
  return Wait::kNone;
}

Transfer transfer_for(const MemoryWork& work, const Side& to, const Side& from) {
  Transfer transfer{.to = to_device_pointer(work.to),
                    .from = work.fill ? work.fill->value : to_device_pointer(work.from),
                    .width = static_cast<uint32_t>(work.width),
                    .rows = static_cast<uint32_t>(work.rows),
                    .to_pitch = static_cast<uint32_t>(work.rows > 1 ? work.to_pitch : 0),
                    .from_pitch = static_cast<uint32_t>(work.rows > 1 ? work.from_pitch : 0),
                    .to_host = to.place != Place::kDevice,
                    .value_bytes = work.fill ? work.fill->bytes : uint8_t{1},
                    .to_buffer = to.buffer,
                    .from_buffer = from.buffer};
  if (from.place == Place::kPinned) transfer.source = Transfer::Source::kHost;
  if (from.place == Place::kPageable) transfer.source = Transfer::Source::kUpload;
  if (work.fill) transfer.source = Transfer::Source::kFill;
  return transfer;
}

bool is_near_the_stack(CUdeviceptr address) {
  constexpr size_t kDeepestCaller = size_t{16} << 10;
  const char here = 0;
  return address - to_device_pointer(&here) <= kDeepestCaller;
}

}  // namespace

// The driver takes longest over memory that it does not know, and uploads and read-backs often use the caller's stack.
// Its answer holds for that one address, since the host may have pinned the bytes beside it. And it holds only on a
// live stack, whose place no allocation can take.
Allocation Router::allocation_at(CUcontext context, const void* pointer) {
  const CUdeviceptr address = to_device_pointer(pointer);
  for (const Allocation& known : std::span(known_).first(std::min(known_count_, known_.size()))) {
    if (address - known.start < known.size) return known;
  }
  const std::span pageable = std::span(pageable_).first(std::min(pageable_count_, pageable_.size()));
  if (std::ranges::find(pageable, pointer) != pageable.end() && os::is_on_own_stack(pointer)) return {Place::kPageable};
  // A call that is under way has been counted already, and may be about to pin it.
  const bool may_keep_as_pageable = is_near_the_stack(address) && !CallUnderWay::any();
  PointerFacts facts;
  if (!read_facts(pointer, facts)) return {};
  const Place place = place_of(facts, context, address);
  if (place == Place::kPageable && may_keep_as_pageable) pageable_[pageable_count_++ % pageable_.size()] = pointer;
  if (place == Place::kPageable || place == Place::kOther) return {place};
  const Allocation found{place, facts.synchronous != 0, facts.start, facts.size, facts.buffer};
  // A pool's memory is freed in stream order, with no wait.
  if (facts.pool == nullptr) known_[known_count_++ % known_.size()] = found;
  return found;
}

Routing Router::find_route(CUcontext context, const MemoryWork& work, bool has_transfer_kernels) {
  size_t bytes = 0;
  if (!multiply(work.width, work.rows, bytes) || bytes == 0 || bytes > kMaxRecordedBytes) return Cause::kTransferShape;
  if (work.rows == 1 && work.to_pitch != 0 && work.to_pitch < work.width) return Cause::kTransferShape;
  if (work.fill && ((to_device_pointer(work.to) | work.to_pitch) & (work.fill->bytes - 1U)) != 0)
    return Cause::kTransferShape;
  if (const uint32_t changes = memory_changes; std::exchange(memory_changes_, changes) != changes) forget_allocations();
  const Side to = side_in(allocation_at(context, work.to), work.to, work.to_pitch, work);
  const Side from =
      work.fill ? Side{{Place::kDevice}} : side_in(allocation_at(context, work.from), work.from, work.from_pitch, work);
  if (to.place == Place::kOther || from.place == Place::kOther) return Cause::kMemory;
  if (to.place != Place::kDevice && (work.fill || from.place != Place::kDevice)) return Cause::kHostOnly;
  const Wait wait = wait_of(work, to, from);
  if (wait == Wait::kOther) return Cause::kBlockingTransfer;
  if (!suits(work.kind, to, from)) return Cause::kTransferShape;

  const Transfer transfer = transfer_for(work, to, from);
  if (transfer.reads_memory() && transfer.to < transfer.from + from.span && transfer.from < transfer.to + to.span)
    return Cause::kTransferShape;
  // A graph's node of several rows cannot be patched.
  if (work.rows > 1 && !suits_transfer_kernel(transfer)) return Cause::kTransferShape;
  if (work.rows > 1 && !has_transfer_kernels) return Cause::kNoBuiltInKernel;
  return MemoryRoute{transfer, wait == Wait::kForReadBack};
}

std::optional<PoolAllocation> pool_allocation_at(const void* pointer) {
  PointerFacts facts;
  if (!read_facts(pointer, facts) || facts.pool == nullptr || facts.start != to_device_pointer(pointer)) return {};
  return PoolAllocation{facts.pool, facts.size};
}

}  // namespace cudart_lite_impl
