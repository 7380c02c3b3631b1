#include "scene/ledger.h"

#include <map>
#include <mutex>
#include <utility>

#include "base/exceptions.h"
#include "base/global.h"
#include "base/log.h"
#include "scene/accounts.h"
#include "scene/current.h"

namespace cudart_lite_impl {
namespace {

struct Allocation {
  std::shared_ptr<Account> account;
  size_t bytes = 0;
  ContextRef context;
  bool from_callback = false;
};
using Allocations = std::map<const void*, Allocation>;

struct Ledger {
  std::mutex mutex;
  Allocations allocations;

  Allocations::node_type take_out(const void* handle) {
    const std::lock_guard lock(mutex);
    return allocations.extract(handle);
  }

  void release() { allocations.clear(); }
};

// Keeps programs without scenes away from the ledger's lock.
std::atomic<bool> ledger_in_use{false};
// An allocator may itself call cudaMalloc, to get the pool that it hands out.
constinit thread_local bool inside_allocator = false;

Scene* counting_scene() { return inside_allocator ? nullptr : entered_scene(); }

template <class Call>
cudaError_t call_allocator(Call call) {
  struct Restore {
    bool before = std::exchange(inside_allocator, true);
    ~Restore() { inside_allocator = before; }
  } restore;
  const cudaError_t error = call();
  return error == cudaSuccess ? error : fail(error, "the scene's allocator returned error %d", error);
}

// Bytes taken from a budget, and given back unless they are committed.
class Reservation {
 public:
  Reservation() = default;
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() {
    if (!node_.empty() && node_.mapped().account) node_.mapped().account->in_use -= node_.mapped().bytes;
  }

  cudaError_t take(const Scene& scene, size_t bytes, bool from_callback);
  // Cannot fail, so that memory is never allocated and then left uncounted.
  void commit(const void* handle) noexcept;

 private:
  Allocations::node_type node_;
};

void uncount(const Allocation& allocation) {
  allocation.account->in_use -= allocation.bytes;
  --allocation.account->allocations;
}

cudaError_t Reservation::take(const Scene& scene, size_t bytes, bool from_callback) {
  Allocation allocation{nullptr, bytes, {}, from_callback};
  TRY(current_context(allocation.context));
  Allocations one{{nullptr, allocation}};
  node_ = one.extract(one.begin());

  Account& account = *scene.settings().account;
  size_t used = account.in_use;
  do {
    if (account.budget != 0 && bytes > account.budget - used) {
      return fail(cudaErrorMemoryAllocation,
                  "%zu more bytes would pass the budget of scene \"%s\", which uses %zu of %zu", bytes, scene.name(),
                  used, account.budget);
    }
  } while (!account.in_use.compare_exchange_weak(used, used + bytes));
  node_.mapped().account = scene.settings().account;
  return cudaSuccess;
}

void Reservation::commit(const void* handle) noexcept {
  Ledger& ledger = global<Ledger>();
  const std::lock_guard lock(ledger.mutex);
  ledger_in_use = true;
  Account& account = *node_.mapped().account;
  ++account.allocations;
  account.peak = std::max<size_t>(account.peak, account.in_use);
  // The address can be here already if it was freed behind our back.
  if (const auto stale = ledger.allocations.extract(handle)) uncount(stale.mapped());
  node_.key() = handle;
  ledger.allocations.insert(std::exchange(node_, {}));
}

// cudaFree waits for the work that may use the memory, and callers rely on that.
cudaError_t free_with_callback(const void* handle, const Allocation& allocation) {
  ScopedContext scope;
  if (allocation.context.is_alive()) {
    TRY(scope.enter(allocation.context.handle));
    TRY(cu::CtxSynchronize());
  }
  const Account& account = *allocation.account;
  return call_allocator(
      [&] { return account.deallocate(const_cast<void*>(handle), allocation.bytes, account.user_data); });
}

// The driver frees most things for a thread with no context. For the rest, the owner's is borrowed if it is known.
cudaError_t free_with_driver(cudaError_t (*free_in_driver)(void*), void* closure, const ContextRef* owner) {
  const cudaError_t error = free_in_driver(closure);
  if (error != cudaErrorDeviceUninitialized) return error;
  ScopedContext scope;
  TRY(owner != nullptr && owner->is_alive() ? scope.enter(owner->handle) : ensure_context());
  return free_in_driver(closure);
}

cudaError_t allocate_in_driver(void** pointer, size_t bytes) {
  CUdeviceptr address = 0;
  const cudaError_t error = cu::MemAlloc(&address, bytes);
  if (error != cudaSuccess) return fail_while(error, "cannot allocate %zu bytes of device memory", bytes);
  *pointer = to_pointer(address);
  return cudaSuccess;
}

}  // namespace

cudaError_t allocate_device_memory(void** pointer, size_t bytes) {
  const Scene* scene = counting_scene();
  if (scene == nullptr) return allocate_in_driver(pointer, bytes);
  const Account& account = *scene->settings().account;
  Reservation reservation;
  TRY(reservation.take(*scene, bytes, account.allocate != nullptr));
  void* memory = nullptr;
  if (account.allocate == nullptr) {
    TRY(allocate_in_driver(&memory, bytes));
  } else {
    TRY(call_allocator([&] { return account.allocate(&memory, bytes, account.user_data); }));
    if (memory == nullptr) return fail(cudaErrorMemoryAllocation, "the scene's allocator gave a null pointer");
  }
  reservation.commit(memory);
  *pointer = memory;
  return cudaSuccess;
}

cudaError_t count_allocation(const void* handle, size_t bytes) noexcept {
  const Scene* scene = counting_scene();
  if (scene == nullptr || handle == nullptr) return cudaSuccess;
  try {
    Reservation reservation;
    TRY(reservation.take(*scene, bytes, false));
    reservation.commit(handle);
    return cudaSuccess;
  } catch (const std::exception&) {
    return fail_from_exception();
  }
}

cudaError_t prepare_to_free(const void* handle) {
  CUcontext context = nullptr;
  TRY(cu::CtxGetCurrent(&context));
  return context != nullptr || handle == nullptr ? ensure_context() : cudaSuccess;
}

cudaError_t free_allocation(const void* handle, cudaError_t (*free_in_driver)(void* closure), void* closure) {
  if (!ledger_in_use) return free_with_driver(free_in_driver, closure, nullptr);
  Ledger& ledger = global<Ledger>();
  // It leaves the ledger first: once it is freed, another thread may be given the same address.
  Allocations::node_type node = ledger.take_out(handle);
  if (node.empty()) return free_with_driver(free_in_driver, closure, nullptr);
  const cudaError_t error = node.mapped().from_callback
                                ? free_with_callback(handle, node.mapped())
                                : free_with_driver(free_in_driver, closure, &node.mapped().context);
  if (error == cudaSuccess) {
    uncount(node.mapped());
  } else {
    const std::lock_guard lock(ledger.mutex);
    ledger.allocations.insert(std::move(node));
  }
  return error;
}

void report_leaks(const Account& account, const char* scene_name) {
  if (account.allocations != 0) forget_lost_allocations();
  if (account.allocations == 0 || !log_enabled(cudartLiteLogWarning)) return;
  constexpr size_t kListed = 16;
  char list[kListed * 64] = "";
  size_t length = 0;
  size_t count = 0;
  {
    Ledger& ledger = global<Ledger>();
    const std::lock_guard lock(ledger.mutex);
    for (const auto& [handle, allocation] : ledger.allocations) {
      if (allocation.account.get() != &account || ++count > kListed) continue;
      length += snprintf(list + length, sizeof list - length, "%s %zu bytes at %p", count == 1 ? ":" : ",",
                         allocation.bytes, handle);
    }
  }
  log(cudartLiteLogWarning, "scene \"%s\" leaked %zu bytes of device memory in %zu allocations%s%s", scene_name,
      account.in_use.load(), count, list, count > kListed ? ", ..." : "");
}

void forget_lost_allocations() {
  if (!ledger_in_use) return;
  Ledger& ledger = global<Ledger>();
  const std::lock_guard lock(ledger.mutex);
  // Asking whether a context is alive neither waits nor loads anything, so it is safe under the lock.
  std::erase_if(ledger.allocations, [](const auto& entry) {
    const bool lost = !entry.second.from_callback && !entry.second.context.is_alive();
    if (lost) uncount(entry.second);
    return lost;
  });
}

}  // namespace cudart_lite_impl
