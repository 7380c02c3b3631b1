// Which copies and memsets a frame may record: those that the driver is sure to accept, and would not have waited for.
#pragma once

#include <optional>

#include "frames/segment.h"

namespace cudart_lite_impl {

struct RecordableMemory {
  OperationKind kind;
  MemoryOperation memory;
};

// The most that one segment takes from pageable memory. It is about what the driver itself copies without waiting.
inline constexpr size_t kMaxUploadBytes = size_t{64} << 10;

// `context` is current.
std::optional<RecordableMemory> recordable_copy(CUcontext context, void* destination, const void* source, size_t bytes,
                                                cudaMemcpyKind kind);
std::optional<RecordableMemory> recordable_memset(CUcontext context, void* destination, int value, size_t bytes);

}  // namespace cudart_lite_impl
