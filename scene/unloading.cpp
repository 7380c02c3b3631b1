#include "scene/unloading.h"

#include <algorithm>
#include <list>
#include <map>
#include <mutex>

#include "base/global.h"
#include "base/log.h"
#include "driver/captures.h"
#include "driver/context.h"

namespace cudart_lite_impl {
namespace {

// Code moves between these without allocating.
using RetiredList = std::list<RetiredCode>;

constinit std::atomic<bool> has_holds{false};
constinit std::atomic<bool> has_retired_code{false};
constinit std::atomic<uint64_t> hold_count{0};
constinit std::atomic<uint64_t> kept_loads{0};  // libraries up to this one are never unloaded

void unload_each(const RetiredList& list) {
  for (const RetiredCode& code : list) clean_up("unloading an image", [&] { return cu::LibraryUnload(code.library); });
}

struct Holds {
  struct Hold {
    Addresses addresses;
    ContextId context = kNoContext;  // graphs end unseen with it
    uint64_t number = 0;
  };
  struct Use {
    size_t count = 0;
    RetiredList waiting;
  };
  using ByOwner = std::map<std::pair<const void*, const void*>, Hold>;

  std::mutex mutex;
  ByOwner by_owner;
  std::map<uintptr_t, Use> uses;
  std::vector<ContextRef> contexts;
  RetiredList unchecked;
  RetiredList kept;

  void release() {
    for (auto hold = by_owner.begin(); hold != by_owner.end();) hold = erase(hold);
    for (auto& [address, use] : uses) unchecked.splice(unchecked.end(), use.waiting);
    unchecked.splice(unchecked.end(), kept);
    unload_each(unchecked);
    unchecked.clear();
    uses.clear();
    contexts = std::vector<ContextRef>();
    has_retired_code = false;
    kept_loads = 0;
  }

  void drop_uses(const Addresses& addresses) {
    for (const uintptr_t address : addresses) {
      const auto use = uses.find(address);
      if (--use->second.count != 0) continue;
      unchecked.splice(unchecked.end(), use->second.waiting);
      uses.erase(use);
    }
  }

  ByOwner::iterator erase(ByOwner::iterator hold) {
    drop_uses(hold->second.addresses);
    hold = by_owner.erase(hold);
    has_holds = !by_owner.empty();
    return hold;
  }

  void drop_dead_contexts() {
    std::erase_if(contexts, [&](const ContextRef& context) {
      if (context.is_alive()) return false;
      for (auto hold = by_owner.begin(); hold != by_owner.end();)
        hold = hold->second.context == context.id ? erase(hold) : std::next(hold);
      return true;
    });
  }

  ContextId admit_current_context() {
    const ContextRef context = context_if_any();
    if (context.handle == nullptr) return kNoContext;
    if (std::ranges::find(contexts, context.id, &ContextRef::id) == contexts.end()) {
      drop_dead_contexts();
      contexts.push_back(context);
    }
    return context.id;
  }

  // Where the code must wait, or null. It is looked at again only once that address is free.
  RetiredList* place_to_wait(const RetiredCode& code) {
    if (code.load <= kept_loads) return &kept;
    for (const CodePart& part : code.parts) {
      const auto use = uses.lower_bound(part.start);
      if (use != uses.end() && use->first - part.start < part.size) return &use->second.waiting;
    }
    return nullptr;
  }

  RetiredList take_unused() {
    RetiredList unused;
    while (!unchecked.empty()) {
      RetiredList* const place = place_to_wait(unchecked.front());
      RetiredList& to = place != nullptr ? *place : unused;
      to.splice(to.end(), unchecked, unchecked.begin());
    }
    return unused;
  }
};

bool may_have_unused_code() {
  if (!has_retired_code) return false;
  Holds& holds = global<Holds>();
  const std::lock_guard lock(holds.mutex);
  holds.drop_dead_contexts();
  has_retired_code = has_holds || !holds.unchecked.empty();
  return !holds.unchecked.empty();
}

}  // namespace

void hold_addresses(const void* owner, const void* part, const Addresses& addresses) {
  if (addresses.empty() && !has_holds) return;
  Holds& holds = global<Holds>();
  const std::lock_guard lock(holds.mutex);
  const ContextId context = holds.admit_current_context();
  Holds::Hold& hold = holds.by_owner[{owner, part}];
  has_holds = true;
  hold.context = context;
  hold.number = ++hold_count;
  if (hold.addresses == addresses) return;
  Addresses others = addresses;
  for (const uintptr_t address : others) ++holds.uses[address].count;
  hold.addresses.swap(others);
  holds.drop_uses(others);
}

Addresses addresses_held_by(const void* owner) {
  Holds& holds = global<Holds>();
  const std::lock_guard lock(holds.mutex);
  const auto found = holds.by_owner.find({owner, nullptr});
  return found != holds.by_owner.end() ? found->second.addresses : Addresses();
}

uint64_t latest_hold() { return hold_count; }

void release_holds(const void* owner, uint64_t latest) {
  if (!has_holds) return;
  Holds& holds = global<Holds>();
  const std::lock_guard lock(holds.mutex);
  auto hold = holds.by_owner.lower_bound({owner, nullptr});
  while (hold != holds.by_owner.end() && hold->first.first == owner)
    hold = hold->second.number <= latest ? holds.erase(hold) : std::next(hold);
}

void hold_everything() {
  const std::lock_guard lock(global<Holds>().mutex);
  kept_loads = private_loads.load();
}

bool anything_is_held() { return has_holds || kept_loads != 0; }

void retire_code(RetiredCode code) {
  Holds& holds = global<Holds>();
  const std::lock_guard lock(holds.mutex);
  holds.unchecked.push_back(std::move(code));
  has_retired_code = true;
}

void unload_retired_code() {
  if (!may_have_unused_code()) return;
  // A capture's graph holds nothing until it ends.
  const CaptureBar bar;
  if (!bar.holds()) return;
  Holds& holds = global<Holds>();
  std::unique_lock lock(holds.mutex);
  const RetiredList unused = holds.take_unused();
  lock.unlock();
  unload_each(unused);
}

cudaError_t finish_work_outside_captures() {
  const CaptureBar bar;
  if (!bar.holds()) return cudaSuccess;
  const cudaError_t error = cu::CtxSynchronize();
  if (!is_beyond_cleanup(error)) TRY(error);
  unload_retired_code();
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
