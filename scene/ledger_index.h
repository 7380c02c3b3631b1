// Finds counted memory by its handle. Callers hold `mutex`.
#pragma once

#include <map>
#include <memory>

#include "scene/accounts.h"

namespace cudart_lite_impl {

struct LedgerEntry {
  std::shared_ptr<Account> account;
  std::list<CountedMemory>::iterator memory;
};

struct LedgerIndex {
  // A pool and the first piece of it have one address. The latest comes last.
  using Entries = std::multimap<const void*, LedgerEntry>;

  std::mutex mutex;
  Entries entries;
  std::atomic<uint64_t> last_serial{0};
  size_t pieces = 0;

  // For an entry that is no longer among `entries`.
  void uncount(const LedgerEntry& entry) {
    Account& account = *entry.account;
    account.in_use -= entry.memory->bytes;
    --account.allocations;
    if (entry.memory->is_piece) --pieces;
    account.memory.erase(entry.memory);
  }

  // Drops those from `first` on that `is_gone` picks, for as long as `goes_on`.
  template <class GoesOn, class IsGone>
  void drop_from(Entries::iterator first, GoesOn goes_on, IsGone is_gone) {
    while (first != entries.end() && goes_on(*first->second.memory)) {
      const auto each = first++;
      if (is_gone(each->second)) uncount(entries.extract(each).mapped());
    }
  }

  template <class IsGone>
  void drop_at(const void* handle, IsGone is_gone) {
    drop_from(
        entries.lower_bound(handle), [&](const CountedMemory& memory) { return memory.handle == handle; }, is_gone);
  }

  void release() { entries.clear(); }
};

// Keeps programs without scenes away from the lock.
inline std::atomic<bool> ledger_in_use{false};

}  // namespace cudart_lite_impl
