// One resident block: its warps, shared memory and barriers.
#pragma once

#include <deque>

#include "simulator/ptx/executor/warp.h"

namespace cudart_lite_impl::ptx {

inline constexpr unsigned kBarrierCount = 16;

// What the threads at a barrier brought to it.
struct BarrierVotes {
  unsigned threads = 0;
  unsigned in_favour = 0;
};

class Block {
 public:
  Block(LaunchContext& context, uint64_t index);
  Block(const Block&) = delete;

  // Gives each warp a turn, and returns whether one of them spun. Throws Fault.
  bool run_round();
  bool finished() const { return live_warps_ == 0; }

  // A whole warp arrives at a barrier for `warps` warps, or for all if that is 0. `on_open` is called when they have.
  using OnOpen = std::function<void(BarrierVotes)>;
  void arrive(unsigned barrier, unsigned warps, BarrierVotes votes, OnOpen on_open);

  uint64_t index() const { return index_; }
  // A grid's rows run from the last to the first, which upsets a kernel that counts on their order.
  Dim3 position() const {
    Dim3 place = position_in(context_.launch.grid, index_);
    place[1] = context_.launch.grid[1] - 1 - place[1];
    return place;
  }
  std::span<std::byte> shared_memory() { return shared_; }

 private:
  struct Barrier {
    unsigned expected_warps = 0;
    BarrierVotes votes;
    std::vector<OnOpen> arrivals;
  };

  void open_if_complete(Barrier& barrier) const;
  [[noreturn]] void report_deadlock() const;

  LaunchContext& context_;
  uint64_t index_;
  std::vector<std::byte> shared_;
  std::deque<Warp> warps_;
  unsigned live_warps_ = 0;
  std::array<Barrier, kBarrierCount> barriers_;
};

}  // namespace cudart_lite_impl::ptx
