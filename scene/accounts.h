// A scene's device memory. An account outlives its scene while memory that was counted to it is not freed.
#pragma once

#include <atomic>

#include "cudart_lite/cudart_lite.h"
#include "driver/types.h"

namespace cudart_lite_impl {

struct Account {
  explicit Account(const cudartLiteSceneOptions& options)
      : budget(options.memoryBudget),
        allocate(options.allocate),
        deallocate(options.deallocate),
        user_data(options.userData) {}

  const size_t budget;  // 0 for none
  const decltype(cudartLiteSceneOptions::allocate) allocate;
  const decltype(cudartLiteSceneOptions::deallocate) deallocate;
  void* const user_data;
  std::atomic<size_t> in_use{0};
  std::atomic<size_t> peak{0};
  std::atomic<size_t> allocations{0};
};

// Logs a warning that lists what has not been freed. It stays allocated, since the host may still be using it.
void report_leaks(const Account& account, const char* scene_name);

// Stops counting the memory of contexts that have been reset or destroyed.
void forget_lost_allocations();

}  // namespace cudart_lite_impl
