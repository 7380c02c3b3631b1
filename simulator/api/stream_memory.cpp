// Stream-ordered allocation.
#include "simulator/core/capture.h"
#include "simulator/core/entry.h"
#include "simulator/core/memory.h"

namespace cudart_lite::sim {
namespace {

void mem_alloc_async(CUdeviceptr* address, size_t size, CUstream handle) {
  Stream& stream = get_stream(handle);
  required(address) = 0;
  if (size == 0) return;
  forbid_capture(stream);
  const CUdevice device = stream.context->device.ordinal;
  *address = allocate(size, MemoryKind::kDevice, MemoryOrigin::kStreamOrdered, device, nullptr).address;
}

void mem_free_async(CUdeviceptr address, CUstream handle) {
  Stream& stream = get_stream(handle);
  if (address == 0) return;
  forbid_capture(stream);
  Allocation* allocation = find_allocation(address);
  require(allocation != nullptr && allocation->address == address && !allocation->free_submitted);
  require(allocation->kind != MemoryKind::kManaged, CUDA_ERROR_NOT_SUPPORTED);
  require(allocation->kind == MemoryKind::kDevice &&
          (allocation->origin == MemoryOrigin::kAllocated || allocation->origin == MemoryOrigin::kStreamOrdered));
  allocation->free_submitted = true;
  submit(stream, std::make_shared<Action>([address, id = allocation->id] {
           Allocation* same = find_allocation(address);
           if (same != nullptr && same->id == id) free_allocation(*same);
         }));
}

}  // namespace

EXPORT_PTSZ(cuMemAllocAsync, 11020, "", mem_alloc_async);
EXPORT_PTSZ(cuMemFreeAsync, 11020, "", mem_free_async);

}  // namespace cudart_lite::sim
