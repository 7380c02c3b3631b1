// A scene's device memory. An account outlives its scene while memory that was counted to it is not freed.
#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <optional>
#include <vector>

#include "cudart_lite/cudart_lite.h"
#include "driver/context.h"

namespace cudart_lite_impl {

struct CountedMemory {
  const void* handle = nullptr;
  size_t bytes = 0;
  cudartLiteAllocationKind kind = cudartLiteAllocationDevice;
  ContextRef context;
  uint64_t serial = 0;          // never reused, and larger for later ones
  bool is_piece = false;        // the scene's allocator gave it
  const void* block = nullptr;  // the driver's allocation that a piece lies in, if there is one
  bool is_in_pool = false;      // that has room for other pieces
  bool is_local = false;        // ordinary device memory of `context`
  bool is_saved = true;
  bool is_being_freed = false;
};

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
  // No free begins while it is held, so work that is submitted under it comes before the free's wait.
  std::mutex keeping;

  // The ledger's lock guards these.
  std::list<CountedMemory> memory;  // the oldest first
  bool is_closed = false;
};

// Replaces `all` with what can still be used, the oldest first. It allocates only if `all` must grow.
void list_memory(Account& account, std::vector<CountedMemory>& all);
// Returns false if nothing of the account's has that handle.
bool set_memory_saved(Account& account, const void* handle, bool is_saved);

struct AddressRange {
  CUdeviceptr start = 0;
  CUdeviceptr end = 0;
};
// Whether the next could find anything.
bool any_pieces();
// The first piece that starts within `range` and that a living scene's allocator has given since `serial`.
std::optional<AddressRange> first_lent_piece(AddressRange range, uint64_t serial);

// For a scene that has been destroyed. It logs a warning that lists what has not been freed. That stays allocated,
// since the host may still be using it.
void close_account(Account& account, const char* scene_name);

// Stops counting the memory of contexts that have been reset or destroyed.
void forget_lost_allocations();
// The same for one account, where the host may have done that unseen. It asks only about the oldest memory,
// unless that is lost.
void forget_lost_allocations(Account& account);

}  // namespace cudart_lite_impl
