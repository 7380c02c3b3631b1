// Puts events around work on a stream. It leaves frames alone, and a failure of its own costs only the timing.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <vector>

#include "driver/context.h"

namespace cudart_lite_impl {

// Events on one stream, in their order. They outlive their context safely.
struct Laps {
  Laps() = default;
  Laps(const Laps&) = delete;
  Laps& operator=(const Laps&) = delete;
  ~Laps();

  CUevent last() const { return events[count]; }

  ContextRef context;
  CUstream stream = nullptr;
  unsigned long long stream_id = 0;               // unlike the handle, one stream's alone
  std::chrono::steady_clock::time_point started;  // just before the first was recorded
  std::vector<CUevent> events;
  size_t count = 0;  // of the laps, and so the last event that has been recorded
};

// While it lives, other threads' stopwatches on the stream wait, so that their work does not come between its events.
class Stopwatch {
 public:
  // The stream's context is current. It times nothing on one that is being captured.
  explicit Stopwatch(CUstream stream, size_t most_laps = 1);
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch();

  // Marks the end of what has been given to the stream since the last.
  void lap();
  // Null if it has timed nothing, or has failed.
  const std::shared_ptr<Laps>& laps() const { return laps_; }

 private:
  template <class Step>
  void attempt(Step step);
  cudaError_t start(CUstream stream, size_t most_laps);
  void take_turn();

  std::shared_ptr<Laps> laps_;
  std::atomic<bool>* turn_ = nullptr;
};

}  // namespace cudart_lite_impl
