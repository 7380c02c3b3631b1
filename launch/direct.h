// The short way to the driver, which nearly every launch takes: its kernel is known in the thread's context, and
// nothing watches, records or has changed. It must do just what launch_kernel() would do in that state.
#pragma once

#include <optional>

#include "base/exit_gate.h"
#include "launch/watch.h"
#include "scene/faults.h"

namespace cudart_lite_impl {

// Null if the launch needs more than the driver's call.
ALWAYS_INLINE CUfunction find_direct_function(const void* kernel) {
  if (watchers.load(std::memory_order_relaxed) != 0 || any_frame_is_open() ||
      has_new_images.load(std::memory_order_acquire))
    return nullptr;
  if (!is_known_context_current(thread_scene.context)) return nullptr;
  Instance& instance = *thread_scene.instance;
  if (!instance.allows_direct_launches) return nullptr;
  const Resolved* const resolved = instance.cache.find(kernel);
  if (resolved == nullptr) [[unlikely]] {
    return instance.driver_handles.find(kernel) != nullptr ? as_function(kernel) : nullptr;
  }
  // Only a kernel has a function.
  if (resolved->function == nullptr || resolved->library->has_bindings()) return nullptr;
  note_launch(instance.history, kernel);
  return resolved->function;
}

// The driver's answer, or nothing if the launch must take the long way.
ALWAYS_INLINE std::optional<CUresult> launch_directly(const void* kernel, const dim3& grid, const dim3& block,
                                                      void** arguments, unsigned shared_bytes, CUstream stream) {
  const auto launch = cu::LaunchKernel.if_found();
  if (launch == nullptr || !ActiveCall::is_prepared()) return std::nullopt;
  const ActiveCall call;
  if (call.may_be_shut_out()) return std::nullopt;
  CUfunction function = find_direct_function(kernel);
  if (function == nullptr) return std::nullopt;
  return launch(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes, stream, arguments, nullptr);
}

}  // namespace cudart_lite_impl
