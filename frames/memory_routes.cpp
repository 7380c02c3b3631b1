#include "frames/memory_routes.h"

#include <iterator>

namespace cudart_lite_impl {
namespace {

// Beside anything larger, the cost of a call is nothing.
constexpr size_t kMaxRecordedBytes = size_t{256} << 20;

enum class Place { kDevice, kPinned, kPageable, kOther };

struct Range {
  Place place = Place::kOther;
  unsigned long long buffer = 0;
};

bool is_current_device(int device) {
  CUdevice current = 0;
  return cu::CtxGetDevice(&current) == cudaSuccess && current == device;
}

// kOther for managed memory, another context's, and any range that does not lie within one allocation.
Range classify(CUcontext context, const void* pointer, size_t bytes) {
  unsigned type = 0;
  unsigned managed = 0;
  int device = 0;
  CUcontext owner = nullptr;
  CUmemoryPool pool = nullptr;
  CUdeviceptr start = 0;
  size_t size = 0;
  Range range;
  CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,    CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_CONTEXT,
                                 CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                 CU_POINTER_ATTRIBUTE_RANGE_SIZE,     CU_POINTER_ATTRIBUTE_BUFFER_ID};
  void* values[] = {&type, &managed, &device, &owner, &pool, &start, &size, &range.buffer};
  const CUdeviceptr address = to_device_pointer(pointer);
  if (pointer == nullptr || bytes == 0 || bytes > kMaxRecordedBytes) return {};
  if (cu::PointerGetAttributes(std::size(names), names, values, address) != cudaSuccess || managed != 0) return {};
  if (type == 0) return {Place::kPageable};
  if (address - start > size || bytes > size - (address - start)) return {};
  if (type == CU_MEMORYTYPE_HOST && owner == context) range.place = Place::kPinned;
  if (type == CU_MEMORYTYPE_DEVICE && (owner == context || (pool != nullptr && is_current_device(device)))) {
    range.place = Place::kDevice;
  }
  return range;
}

}  // namespace

std::optional<RecordableMemory> recordable_copy(CUcontext context, void* destination, const void* source, size_t bytes,
                                                cudaMemcpyKind kind) {
  struct Route {
    Place from;
    Place to;
    cudaMemcpyKind direction;
    OperationKind kind;
  };
  static constexpr Route kRoutes[] = {
      {Place::kPageable, Place::kDevice, cudaMemcpyHostToDevice, OperationKind::kUpload},
      {Place::kPinned, Place::kDevice, cudaMemcpyHostToDevice, OperationKind::kCopyToDevice},
      {Place::kDevice, Place::kPinned, cudaMemcpyDeviceToHost, OperationKind::kCopyToHost},
      {Place::kDevice, Place::kDevice, cudaMemcpyDeviceToDevice, OperationKind::kCopyOnDevice}};
  const Range to = classify(context, destination, bytes);
  const Range from = classify(context, source, bytes);
  if (from.place == Place::kPageable && bytes > kMaxUploadBytes) return std::nullopt;
  for (const Route& route : kRoutes) {
    if (route.from != from.place || route.to != to.place || (kind != route.direction && kind != cudaMemcpyDefault))
      continue;
    return RecordableMemory{route.kind,
                            {to_device_pointer(destination), to_device_pointer(source), bytes, to.buffer, from.buffer}};
  }
  return std::nullopt;
}

std::optional<RecordableMemory> recordable_memset(CUcontext context, void* destination, int value, size_t bytes) {
  const Range to = classify(context, destination, bytes);
  if (to.place != Place::kDevice) return std::nullopt;
  return RecordableMemory{OperationKind::kMemset,
                          {to_device_pointer(destination), static_cast<unsigned char>(value), bytes, to.buffer}};
}

}  // namespace cudart_lite_impl
