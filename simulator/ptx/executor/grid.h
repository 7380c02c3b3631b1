// Schedules a launch's blocks. They run one after another, unless one waits for a block that has not started.
#pragma once

#include <list>

#include "simulator/ptx/executor/block.h"

namespace cudart_lite_impl::ptx {

class Grid {
 public:
  Grid(Launch launch, Environment& environment) : context_(std::move(launch), environment) {}

  Progress resume();
  const Fault& fault() const { return fault_; }

 private:
  Progress run();
  // Returns whether there were any left, and room for them.
  bool start_blocks(uint64_t count);

  LaunchContext context_;
  std::list<Block> resident_;
  uint64_t started_ = 0;
  unsigned stalled_rounds_ = 0;
  Fault fault_;
};

}  // namespace cudart_lite_impl::ptx
