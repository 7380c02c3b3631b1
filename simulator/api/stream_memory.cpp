// Stream-ordered allocation.
#include "simulator/core/capture.h"
#include "simulator/core/entry.h"
#include "simulator/core/graph_memory.h"
#include "simulator/core/pool.h"

namespace cudart_lite_impl::sim {
namespace {

void allocate_in_stream(CUdeviceptr* address, size_t size, Pool& pool, Stream& stream) {
  required(address) = 0;
  if (size == 0) return;
  if (is_capturing(stream) && pool.memory == MemoryKind::kDevice) {
    *address = capture_allocation(stream, size, pool.location.id);
    return;
  }
  forbid_capture(stream);
  *address = pool.allocate(size).address;
}

void mem_alloc_async(CUdeviceptr* address, size_t size, CUstream handle) {
  Stream& stream = get_stream(handle);
  const CUmemLocation location{CU_MEM_LOCATION_TYPE_DEVICE, stream.context->device.ordinal};
  allocate_in_stream(address, size, current_pool(location, CU_MEM_ALLOCATION_TYPE_PINNED), stream);
}

void mem_alloc_from_pool_async(CUdeviceptr* address, size_t size, CUmemoryPool pool, CUstream handle) {
  allocate_in_stream(address, size, get_pool(pool), get_stream(handle));
}

void mem_free_async(CUdeviceptr address, CUstream handle) {
  Stream& stream = get_stream(handle);
  if (address == 0) return;
  if (is_capturing(stream)) return capture_free(stream, address);
  if (auto of_graph = free_graph_allocation(address)) return submit(stream, std::make_shared<Action>([of_graph] {}));
  Allocation* allocation = find_allocation(address);
  require(allocation != nullptr && allocation->address == address && !allocation->free_submitted);
  if (allocation->origin != MemoryOrigin::kStreamOrdered) {
    require(allocation->kind != MemoryKind::kManaged, CUDA_ERROR_NOT_SUPPORTED);
    require(allocation->kind == MemoryKind::kDevice && allocation->origin == MemoryOrigin::kAllocated);
  }
  allocation->free_submitted = true;
  submit(stream, std::make_shared<Action>([address, id = allocation->id] {
           Allocation* same = find_allocation(address);
           if (same != nullptr && same->id == id) free_allocation(*same);
         }));
}

}  // namespace

EXPORT_PTSZ(cuMemAllocAsync, 11020, "", mem_alloc_async);
EXPORT_PTSZ(cuMemAllocFromPoolAsync, 11020, "", mem_alloc_from_pool_async);
EXPORT_PTSZ(cuMemFreeAsync, 11020, "", mem_free_async);

}  // namespace cudart_lite_impl::sim
