// A child of fork() cannot use a driver that its parent had started, and may find our locks held for ever.
#pragma once

#include <atomic>

#include "base/error.h"

namespace cudart_lite_impl {

// Set in a child whose parent had initialised the driver.
inline std::atomic<bool> forked{false};

inline bool is_forked_child() { return forked.load(std::memory_order_relaxed); }

inline cudaError_t fail_in_forked_child() {
  return fail(cudaErrorInitializationError,
              "CUDA cannot be used in a child of fork() once the parent has used it; fork first, or exec");
}

}  // namespace cudart_lite_impl
