// Copies and memsets as operations.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <memory>

#include "simulator/core/memory.h"
#include "simulator/core/stream.h"

namespace cudart_lite_impl::sim {

enum class Place : uint8_t { kPageable, kPinned, kManaged, kDevice };

// The source or destination of a copy.
struct CopySide {
  CUdeviceptr address = 0;  // of the first byte copied
  size_t pitch = 0;
  size_t slice_pitch = 0;
  Place place = Place::kPageable;
  std::shared_ptr<void> storage;  // keeps memory that is not in the map: an array's, or a staged source
};

struct CopyOperation : Operation {
  bool run(Context& context) override;
  bool is_empty() const { return width == 0 || height == 0 || depth == 0; }

  CopySide to;
  CopySide from;
  size_t width = 0;  // in bytes
  size_t height = 1;
  size_t depth = 1;
};

// These check their arguments as the driver does. An empty copy is always valid.
CopyOperation make_copy(CUdeviceptr to, CUmemorytype to_type, CUdeviceptr from, CUmemorytype from_type, size_t size);
CopyOperation make_copy(const CUDA_MEMCPY3D& copy);
CUDA_MEMCPY3D to_3d(const CUDA_MEMCPY2D& copy);

// Whether the call's name lacks "Async". That alone does not decide whether it waits.
enum class Blocking : bool { kNo, kYes };

// Submits the copy, and stages or waits as the documented synchronisation behaviour says.
void submit_copy(Stream& stream, CopyOperation copy, Blocking blocking);

struct MemsetOperation : Operation {
  bool run(Context& context) override;

  CUDA_MEMSET_NODE_PARAMS parameters{};
};

MemsetOperation make_memset(const CUDA_MEMSET_NODE_PARAMS& parameters);
void submit_memset(Stream& stream, const MemsetOperation& memset, Blocking blocking);

}  // namespace cudart_lite_impl::sim
