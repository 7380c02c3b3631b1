#include "scene/accounts.h"

#include "base/global.h"
#include "base/log.h"
#include "scene/ledger_index.h"

namespace cudart_lite_impl {
namespace {

// Neighbours mostly share their context. Asking neither waits nor loads anything, so it is safe under a lock.
class ContextCheck {
 public:
  bool is_alive(const ContextRef& context) {
    if (context.id != asked_) is_alive_ = context.is_alive();
    asked_ = context.id;
    return is_alive_;
  }
  // A piece is its allocator's until that is told.
  bool is_lost(const CountedMemory& memory) {
    return !memory.is_piece && !memory.is_being_freed && !is_alive(memory.context);
  }

 private:
  ContextId asked_ = kNoContext;
  bool is_alive_ = false;
};

void forget_lost_memory_of(Account& account, LedgerIndex& index) {
  ContextCheck contexts;
  for (auto next = account.memory.begin(); next != account.memory.end();) {
    const auto each = next++;
    if (!contexts.is_lost(*each)) continue;
    const CountedMemory* const lost = &*each;
    index.drop_at(lost->handle, [lost](const LedgerEntry& entry) { return &*entry.memory == lost; });
  }
}

}  // namespace

void list_memory(Account& account, std::vector<CountedMemory>& all) {
  ContextCheck contexts;
  all.clear();
  const std::lock_guard lock(global<LedgerIndex>().mutex);
  for (const CountedMemory& memory : account.memory) {
    if (!memory.is_being_freed && contexts.is_alive(memory.context)) all.push_back(memory);
  }
}

bool set_memory_saved(Account& account, const void* handle, bool is_saved) {
  LedgerIndex& index = global<LedgerIndex>();
  const std::lock_guard lock(index.mutex);
  for (auto [each, end] = index.entries.equal_range(handle); each != end; ++each) {
    if (each->second.account.get() != &account) continue;
    each->second.memory->is_saved = is_saved;
    return true;
  }
  return false;
}

bool any_pieces() {
  LedgerIndex& index = global<LedgerIndex>();
  const std::lock_guard lock(index.mutex);
  return index.pieces != 0;
}

std::optional<AddressRange> first_lent_piece(AddressRange range, uint64_t serial) {
  LedgerIndex& index = global<LedgerIndex>();
  const std::lock_guard lock(index.mutex);
  for (auto each = index.entries.lower_bound(to_pointer(range.start));
       each != index.entries.end() && to_device_pointer(each->first) < range.end; ++each) {
    const auto& [borrower, piece] = each->second;
    if (piece->is_piece && piece->serial > serial && !borrower->is_closed)
      return AddressRange{to_device_pointer(piece->handle), to_device_pointer(piece->handle) + piece->bytes};
  }
  return std::nullopt;
}

void close_account(Account& account, const char* scene_name) {
  if (account.allocations == 0) return;
  constexpr size_t kListed = 16;
  char list[kListed * 64] = "";
  size_t length = 0;
  size_t count = 0;
  {
    LedgerIndex& index = global<LedgerIndex>();
    const std::lock_guard lock(index.mutex);
    account.is_closed = true;
    forget_lost_memory_of(account, index);
    for (const CountedMemory& memory : account.memory) {
      if (++count > kListed) continue;
      length += snprintf(list + length, sizeof list - length, "%s %zu bytes at %p", count == 1 ? ":" : ",",
                         memory.bytes, memory.handle);
    }
  }
  if (count == 0) return;
  log(cudartLiteLogWarning, "scene \"%s\" leaked %zu bytes of device memory in %zu allocations%s%s", scene_name,
      account.in_use.load(), count, list, count > kListed ? ", ..." : "");
}

void forget_lost_allocations() {
  if (!ledger_in_use) return;
  LedgerIndex& index = global<LedgerIndex>();
  const std::lock_guard lock(index.mutex);
  ContextCheck contexts;
  index.drop_from(
      index.entries.begin(), [](const CountedMemory&) { return true; },
      [&](const LedgerEntry& entry) { return contexts.is_lost(*entry.memory); });
}

void forget_lost_allocations(Account& account) {
  if (account.allocations == 0) return;
  LedgerIndex& index = global<LedgerIndex>();
  const std::lock_guard lock(index.mutex);
  if (!account.memory.empty() && ContextCheck().is_lost(account.memory.front())) forget_lost_memory_of(account, index);
}

}  // namespace cudart_lite_impl
