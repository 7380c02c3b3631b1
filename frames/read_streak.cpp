// The recorder's part in streaks of read-backs.
#include <chrono>
#include <cstring>

#include "frames/recorder.h"

namespace cudart_lite_impl {
namespace {

bool context_spins() {
  unsigned flags = 0;
  return cu::CtxGetFlags(&flags) == cudaSuccess && (flags & (CU_CTX_SCHED_BLOCKING_SYNC | CU_CTX_SCHED_YIELD)) == 0;
}

// A stream may ask for another way of waiting than its context's.
bool stream_spins(CUstream stream) {
  CUstreamAttrValue value{};
  if (cu::StreamGetAttribute(stream, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value) != cudaSuccess) return false;
  int policy = 0;  // unless it has been set, it is none of the enum's values
  memcpy(&policy, &value.syncPolicy, sizeof policy);
  return policy != CU_SYNC_POLICY_BLOCKING_SYNC && policy != CU_SYNC_POLICY_YIELD;
}

// That takes a microsecond or two. It does not wait, which could be for ever behind work that has bypassed the frame.
void let_driver_catch_up(const ContextRef& context, CUstream stream) {
  constexpr std::chrono::milliseconds kPatience{20};
  constexpr int kFewestQueries = 8;  // the thread may have had no core for all of that time
  ScopedContext scope;
  if (scope.enter_if_alive(context) != cudaSuccess) return;
  const RelaxedCapture relaxed;
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  for (int queries = 1; cu::StreamQuery.unordered(stream) == cudaErrorNotReady; ++queries) {
    if (queries >= kFewestQueries && std::chrono::steady_clock::now() > deadline) return;
  }
}

}  // namespace

// Without concurrent managed access, only the driver's wait gives managed memory back to the host.
// A call that is under way may have passed this lane, and reach the stream after the wait.
bool Recorder::may_start_streak() {
  return is_open() && !stand_in_ && !followed_since_ && !CallUnderWay::any() && has_concurrent_managed_access() &&
         context_spins() && stream_spins(stream_);
}

bool Recorder::begin_read() {
  const std::lock_guard guard(lock_);
  if (streak_.has_reader()) break_streak_locked();
  const bool is_unbroken = streak_.is_on();
  if (!streak_.has_reader() && (is_unbroken || (has_work() && may_start_streak()))) streak_.begin_read(this_thread());
  return is_unbroken;
}

bool Recorder::end_read(bool has_waited_in_driver) {
  const std::lock_guard guard(lock_);
  if (!streak_.is_read_by(this_thread())) return false;
  streak_.end_read(has_waited_in_driver);
  return streak_.is_on();
}

// Whoever finds the streak off takes no lock, so it ends only once the driver has caught up.
void Recorder::break_streak_locked() {
  if (streak_.is_driver_behind() && !has_work()) let_driver_catch_up(context_, stream_);
  streak_.end();
}

void Recorder::break_streak() {
  const std::lock_guard guard(lock_);
  break_streak_locked();
}

}  // namespace cudart_lite_impl
