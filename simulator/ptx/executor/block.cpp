#include "simulator/ptx/executor/block.h"

#include <algorithm>
#include <utility>

namespace cudart_lite_impl::ptx {

Block::Block(LaunchContext& context, uint64_t index)
    : context_(context),
      index_(index),
      shared_(context.shared_layout.dynamic_begin + context.launch.dynamic_shared_bytes, kUninitializedByte) {
  const uint64_t threads = volume(context.launch.block);
  for (unsigned first = 0; first < threads; first += kWarpSize) {
    warps_.emplace_back(context, *this, live_warps_++, static_cast<LaneMask>(low_bits(threads - first)));
  }
}

bool Block::run_round() {
  bool ran = false;
  bool spun = false;
  for (Warp& warp : warps_) {
    if (!warp.can_run()) continue;
    ran = true;
    spun |= warp.run_turn();
    if (!warp.finished()) continue;
    // Threads that have exited are no longer waited for.
    --live_warps_;
    for (Barrier& barrier : barriers_) open_if_complete(barrier);
  }
  if (!ran) report_deadlock();
  return spun;
}

void Block::arrive(unsigned barrier, unsigned warps, BarrierVotes votes, OnOpen on_open) {
  Barrier& state = barriers_[barrier];
  state.expected_warps = warps;
  state.votes.threads += votes.threads;
  state.votes.in_favour += votes.in_favour;
  state.arrivals.push_back(std::move(on_open));
  open_if_complete(state);
}

void Block::open_if_complete(Barrier& barrier) const {
  if (barrier.arrivals.size() < (barrier.expected_warps != 0 ? barrier.expected_warps : live_warps_)) return;
  for (const OnOpen& on_open : barrier.arrivals) on_open(barrier.votes);
  barrier.arrivals.clear();
  barrier.votes = {};
}

void Block::report_deadlock() const {
  std::vector<Warp::Waiter> waiters;
  for (const Warp& warp : warps_) warp.list_waiters(waiters);
  const Warp::Waiter& first = waiters.front();
  std::string what = "deadlock: it waits at " + first.place + " for threads that never arrive";
  const auto other = std::ranges::find_if(waiters, [&](const Warp::Waiter& each) { return each.place != first.place; });
  if (other != waiters.end()) what += "; " + other->warp->describe_thread(other->lane) + " waits at " + other->place;
  throw first.warp->make_fault(FaultKind::kDeadlock, first.lane, what);
}

}  // namespace cudart_lite_impl::ptx
