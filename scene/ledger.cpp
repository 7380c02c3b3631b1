#include "scene/ledger.h"

#include <iterator>
#include <utility>

#include "base/exceptions.h"
#include "base/global.h"
#include "scene/current.h"
#include "scene/ledger_index.h"

namespace cudart_lite_impl {
namespace {

// An allocator may itself call cudaMalloc, to get the pool that it hands out. That is not its own scene's memory.
class AllocatorCall {
 public:
  explicit AllocatorCall(const Account& account) : account_(account), outer_(std::exchange(innermost_, this)) {}
  AllocatorCall(const AllocatorCall&) = delete;
  AllocatorCall& operator=(const AllocatorCall&) = delete;
  ~AllocatorCall() { innermost_ = outer_; }

  // Also those of another scene with the same allocator, which would be entered again.
  static bool is_under_way(const Account& account) {
    const AllocatorCall* call = innermost_;
    while (call != nullptr && !have_one_allocator(call->account_, account)) call = call->outer_;
    return call != nullptr;
  }

  static bool have_one_allocator(const Account& one, const Account& other) {
    return one.allocate == other.allocate && one.user_data == other.user_data;
  }

 private:
  static inline constinit thread_local const AllocatorCall* innermost_ = nullptr;
  const Account& account_;
  const AllocatorCall* const outer_;
};

Scene* counting_scene() {
  Scene* const scene = entered_scene();
  return scene != nullptr && !AllocatorCall::is_under_way(*scene->settings().account) ? scene : nullptr;
}

template <class Call>
cudaError_t call_allocator(const Account& account, Call call) {
  const AllocatorCall under_way(account);
  const cudaError_t error = call();
  return error == cudaSuccess ? error : fail(error, "the scene's allocator returned error %d", error);
}

// An allocator that makes a block for each piece may round its size up.
bool is_pool_for(const CountedMemory& piece, size_t block_bytes) {
  constexpr size_t kSmallestPool = 1024;
  return block_bytes >= kSmallestPool && block_bytes / 2 >= piece.bytes;
}

// A piece or a pool's memory can lie anywhere.
void ask_where_it_lies(CountedMemory& memory) {
  unsigned type = 0;
  unsigned managed = 0;
  int device = -1;
  CUcontext owner = nullptr;
  CUmemoryPool pool = nullptr;
  CUdeviceptr start = 0;
  size_t size = 0;
  CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,    CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_CONTEXT,
                                 CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                 CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  void* values[] = {&type, &managed, &device, &owner, &pool, &start, &size};
  CUdevice current = 0;
  if (cu::PointerGetAttributes(std::size(names), names, values, to_device_pointer(memory.handle)) != cudaSuccess ||
      type == 0 || cu::CtxGetDevice(&current) != cudaSuccess) {
    return;
  }
  memory.is_local = type == CU_MEMORYTYPE_DEVICE && managed == 0 &&
                    (owner == memory.context.handle || (pool != nullptr && device == current));
  if (!memory.is_piece) return;
  memory.block = to_pointer(start);
  memory.is_in_pool = is_pool_for(memory, size);
}

// Bytes taken from a budget, and given back unless they are committed.
class Reservation {
 public:
  Reservation() = default;
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() {
    if (!node_.empty() && node_.mapped().account) node_.mapped().account->in_use -= memory_.front().bytes;
  }

  cudaError_t take(const Scene& scene, const CountedMemory& memory);
  // Cannot fail, so that memory is never allocated and then left uncounted.
  void commit(const void* handle) noexcept;

 private:
  std::list<CountedMemory> memory_;
  LedgerIndex::Entries::node_type node_;
};

cudaError_t Reservation::take(const Scene& scene, const CountedMemory& memory) {
  TRY(current_context(memory_.emplace_back(memory).context));
  LedgerIndex::Entries one{{nullptr, {nullptr, memory_.begin()}}};
  node_ = one.extract(one.begin());

  Account& account = *scene.settings().account;
  forget_lost_allocations(account);
  size_t used = account.in_use;
  do {
    if (account.budget != 0 && memory.bytes > account.budget - used) {
      return fail(cudaErrorMemoryAllocation,
                  "%zu more bytes would pass the budget of scene \"%s\", which uses %zu of %zu", memory.bytes,
                  scene.name(), used, account.budget);
    }
  } while (!account.in_use.compare_exchange_weak(used, used + memory.bytes));
  node_.mapped().account = scene.settings().account;
  return cudaSuccess;
}

void Reservation::commit(const void* handle) noexcept {
  CountedMemory& memory = memory_.front();
  Account& account = *node_.mapped().account;
  node_.key() = memory.handle = handle;
  memory.is_local = memory.kind == cudartLiteAllocationDevice && !memory.is_piece;
  if (memory.is_piece || memory.kind == cudartLiteAllocationStreamOrdered) ask_where_it_lies(memory);

  LedgerIndex& index = global<LedgerIndex>();
  const std::lock_guard lock(index.mutex);
  ledger_in_use = true;
  // Whoever gives an address again has taken it back unseen. Anything else there is what this piece is a part of.
  index.drop_at(handle, [&](const LedgerEntry& old) {
    return !memory.is_piece || (old.memory->is_piece && AllocatorCall::have_one_allocator(*old.account, account));
  });
  memory.serial = ++index.last_serial;
  ++account.allocations;
  account.peak = std::max<size_t>(account.peak, account.in_use);
  index.pieces += memory.is_piece ? 1 : 0;
  account.memory.splice(account.memory.end(), memory_);
  index.entries.insert(std::exchange(node_, {}));
}

// An entry that is out of the index while its memory is freed, since another thread may then be given the address.
class Freeing {
 public:
  explicit Freeing(const void* handle);
  Freeing(const Freeing&) = delete;
  Freeing& operator=(const Freeing&) = delete;
  // Puts it back, unless it has been freed.
  ~Freeing();

  // Null if the handle is not counted.
  const LedgerEntry* entry() const { return node_.empty() ? nullptr : &node_.mapped(); }
  void note_freed() { is_freed_ = true; }

 private:
  LedgerIndex& index_ = global<LedgerIndex>();
  LedgerIndex::Entries::node_type node_;
  bool is_freed_ = false;
};

// Once a scene is gone, the address of its pool means the pool, and not the piece that was left at its start.
// That pool is the entry before it, if it is not the `first` at its address, or else the driver's allocation.
bool is_left_in_pool(LedgerIndex::Entries::iterator entry, LedgerIndex::Entries::iterator first) {
  const CountedMemory& piece = *entry->second.memory;
  if (!entry->second.account->is_closed) return false;
  if (entry != first && is_pool_for(piece, std::prev(entry)->second.memory->bytes)) return true;
  return piece.is_in_pool && piece.block == piece.handle;
}

Freeing::Freeing(const void* handle) {
  std::unique_lock lock(index_.mutex);
  auto [first, end] = index_.entries.equal_range(handle);
  while (end != first && is_left_in_pool(std::prev(end), first)) --end;
  if (end == first) return;
  node_ = index_.entries.extract(std::prev(end));
  node_.mapped().memory->is_being_freed = true;
  lock.unlock();
  const std::lock_guard wait_for_copies(node_.mapped().account->keeping);
}

Freeing::~Freeing() {
  if (node_.empty()) return;
  const std::lock_guard lock(index_.mutex);
  if (is_freed_) {
    index_.uncount(node_.mapped());
  } else {
    node_.mapped().memory->is_being_freed = false;
    index_.entries.insert(std::move(node_));
  }
}

// cudaFree waits for the work that may use the memory, and callers rely on that.
cudaError_t free_with_callback(const Account& account, const CountedMemory& piece) {
  ScopedContext scope;
  if (piece.context.is_alive()) {
    TRY(scope.enter(piece.context.handle));
    TRY(cu::CtxSynchronize());
  }
  return call_allocator(
      account, [&] { return account.deallocate(const_cast<void*>(piece.handle), piece.bytes, account.user_data); });
}

// A piece may be another allocator's pool.
void forget_pieces_within(const LedgerEntry& pool, uint64_t latest) {
  const CountedMemory& whole = *pool.memory;
  const CUdeviceptr end = to_device_pointer(whole.handle) + whole.bytes;
  LedgerIndex& index = global<LedgerIndex>();
  const std::lock_guard lock(index.mutex);
  index.drop_from(
      index.entries.lower_bound(whole.handle),
      [&](const CountedMemory& memory) { return to_device_pointer(memory.handle) < end; },
      [&](const LedgerEntry& entry) {
        return entry.memory->serial > whole.serial && entry.memory->serial <= latest &&
               !AllocatorCall::have_one_allocator(*entry.account, *pool.account);
      });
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
  TRY(reservation.take(*scene, {.bytes = bytes, .context = {}, .is_piece = account.allocate != nullptr}));
  void* memory = nullptr;
  if (account.allocate == nullptr) {
    TRY(allocate_in_driver(&memory, bytes));
  } else {
    TRY(call_allocator(account, [&] { return account.allocate(&memory, bytes, account.user_data); }));
    if (memory == nullptr) return fail(cudaErrorMemoryAllocation, "the scene's allocator gave a null pointer");
  }
  reservation.commit(memory);
  *pointer = memory;
  return cudaSuccess;
}

bool allocations_are_counted() { return counting_scene() != nullptr; }

cudaError_t count_allocation(const void* handle, size_t bytes, cudartLiteAllocationKind kind) noexcept {
  const Scene* scene = counting_scene();
  if (scene == nullptr || handle == nullptr) return cudaSuccess;
  try {
    Reservation reservation;
    TRY(reservation.take(*scene, {.bytes = bytes, .kind = kind, .context = {}}));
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

uint64_t latest_allocation() { return ledger_in_use ? global<LedgerIndex>().last_serial.load() : 0; }

void note_freed_in_driver(const void* handle, uint64_t latest) {
  if (latest == 0) return;
  LedgerIndex& index = global<LedgerIndex>();
  const std::lock_guard lock(index.mutex);
  index.drop_from(
      index.entries.lower_bound(handle),
      [&](const CountedMemory& memory) { return memory.handle == handle || memory.block == handle; },
      [&](const LedgerEntry& entry) { return entry.memory->serial <= latest; });
}

cudaError_t free_allocation(const void* handle, cudaError_t (*free_in_driver)(void* closure), void* closure) {
  const uint64_t latest = latest_allocation();
  if (latest == 0) return free_with_driver(free_in_driver, closure, nullptr);
  Freeing freeing(handle);
  const LedgerEntry* const entry = freeing.entry();
  if (entry != nullptr && entry->memory->is_piece) {
    TRY(free_with_callback(*entry->account, *entry->memory));
    forget_pieces_within(*entry, latest);
  } else {
    TRY(free_with_driver(free_in_driver, closure, entry != nullptr ? &entry->memory->context : nullptr));
    note_freed_in_driver(handle, latest);
  }
  freeing.note_freed();
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
