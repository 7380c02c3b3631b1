// Offers stream work to this thread's open frames. Each call returns an error or cudaSuccess if a frame has taken the
// work, and nothing if the caller must pass it to the driver as usual. Callers check their own arguments first.
#pragma once

#include <cstddef>
#include <optional>

#include "cudart_lite/cudart_lite.h"
#include "driver/driver.h"

namespace cudart_lite_impl {

using Recorded = std::optional<cudaError_t>;

struct Launch;
struct Target;

// Matches what has any of the members that are set.
struct FrameFilter {
  CUstream stream = nullptr;
  cudartLiteScene_t scene = nullptr;
  CUcontext context = nullptr;
};

// The frames' side. They install it at the first cudartLiteFrameBegin, so that other programs link none of their code.
struct FrameHooks {
  Recorded (*launch)(const Launch& launch, const Target& target);
  Recorded (*copy)(void* destination, const void* source, size_t bytes, cudaMemcpyKind kind, CUstream stream);
  Recorded (*memset)(void* destination, int value, size_t bytes, CUstream stream);
  void (*watch_for_bypass)(CUstream stream);  // checked mode: a launch would now be waiting in the frame
  void (*forget)(const FrameFilter& filter);
};
inline std::atomic<const FrameHooks*> frame_hooks{nullptr};

inline Recorded record_copy(void* destination, const void* source, size_t bytes, cudaMemcpyKind kind, CUstream stream) {
  return any_frame_is_open() ? frame_hooks.load()->copy(destination, source, bytes, kind, stream) : std::nullopt;
}

inline Recorded record_memset(void* destination, int value, size_t bytes, CUstream stream) {
  return any_frame_is_open() ? frame_hooks.load()->memset(destination, value, bytes, stream) : std::nullopt;
}

// Call these before destroying something: they submit what is recorded for it, and drop its cached graphs.
inline void forget_frames(const FrameFilter& filter) {
  if (const FrameHooks* hooks = frame_hooks.load()) hooks->forget(filter);
}
inline void forget_stream(CUstream stream) { forget_frames({.stream = stream}); }

}  // namespace cudart_lite_impl
