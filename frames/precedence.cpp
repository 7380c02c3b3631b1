#include "frames/precedence.h"

#include <utility>

#include "base/unheard_errors.h"
#include "frames/automatic.h"
#include "frames/lanes.h"

namespace cudart_lite_impl {
namespace {

// Those of this thread, and those of all while a frame is shared.
constinit thread_local uint32_t own_queued_calls = 0;
std::atomic<uint32_t> queued_calls{0};

constinit thread_local std::optional<Cause> cause_of_passing;

Cause cause_of(const CallOrder& order) {
  if (const std::optional<Cause> cause = std::exchange(cause_of_passing, std::nullopt)) return *cause;
  if (order.reach == CallOrder::Reach::kOwn) return Cause::kSceneLeft;
  if (order.waits == CallOrder::Waits::kByPolling) return Cause::kQuery;
  if (order.waits == CallOrder::Waits::kMaybe) return Cause::kWait;
  return order.events[0] == nullptr ? Cause::kQueuedCall : Cause::kEvent;
}

template <class Wanted>
cudaError_t submit_lanes(Cause cause, CUstream stream, Wanted wanted) {
  return visit_lanes(stream, wanted, [cause](Lane& lane) { return lane.submit(cause); });
}

// To an automatic lane, a wait is a step's end. Every wait visits it, so one that is no longer used is closed.
cudaError_t submit_for(const CallOrder& order, Cause cause, Lane& lane) {
  constexpr uint32_t kMostEmptyRestarts = 8;
  if (order.waits == CallOrder::Waits::kNever || !lane.is_automatic()) return lane.submit(cause);
  TRY(lane.submit_and_restart(cause));
  if (UnheardErrors::on_this_thread()) return cudaSuccess;
  return lane.empty_restarts() < kMostEmptyRestarts ? lane.take_automatic_loss() : close_automatic_lane(lane);
}

// The other streams' work that comes before `stream`'s without being asked to: blocking calls, and whatever the legacy
// stream orders with it. `own` is its lane, if that is known, and `meets` says whether it meets the legacy stream.
template <class Meets>
cudaError_t submit_lanes_ahead_of(Cause cause, CUstream stream, const Lane* own, Meets meets) {
  if (Recorder::any_holds_blocking_call()) {
    TRY(submit_lanes(Cause::kBlockingCall, nullptr, [&](const Lane& lane) {
      return lane.holds_blocking_call() && &lane != own && lane.is_for(lane.stream());
    }));
  }
  if (stream == CU_STREAM_LEGACY) {
    return submit_lanes(cause, nullptr, [](const Lane& lane) {
      return lane.stream() != CU_STREAM_LEGACY && lane.meets_legacy && lane.must_hear_of_calls();
    });
  }
  if (legacy_lane_count.load(std::memory_order_acquire) == 0 || !meets()) return cudaSuccess;
  return submit_lanes(cause, CU_STREAM_LEGACY, [](const Lane& lane) { return lane.must_hear_of_calls(); });
}

// Sends the held rounds that `wanted` picks, without holding the table's lock.
template <class Wanted>
cudaError_t submit_rounds(Wanted wanted) {
  LaneTable& table = global<LaneTable>();
  for (ContextId done = kNoContext; HeldRounds::any_is_following();) {
    std::unique_lock lock(table.mutex);
    const auto next = done == kNoContext ? table.shared_frames.begin() : table.shared_frames.upper_bound(done);
    if (next == table.shared_frames.end()) break;
    done = next->first;
    const std::shared_ptr<SharedFrame> frame = next->second.shared;
    lock.unlock();
    if (!wanted(frame->rounds())) continue;
    frame->rounds().note_interruption();
    const cudaError_t error = frame->rounds().stop_following();
    if (error == cudaSuccess) continue;
    if (!is_beyond_cleanup(error)) return fail_to_submit(error);
    frame->lose_rounds(error);
  }
  return cudaSuccess;
}

}  // namespace

cudaError_t submit_idle_lanes_now_and_then() {
  constexpr uint32_t kPeriod = 128;
  constexpr uint32_t kQueriesForEach = 8;
  const auto is_idle = [](Lane& lane) { return lane.note_queries(kQueriesForEach); };
  if (++own_queued_calls % kPeriod == 0) {
    for (Lane* lane = own_lanes; lane != nullptr; lane = lane->next_on_thread) {
      if (is_idle(*lane)) TRY(lane->submit(Cause::kIdleStream));
    }
  }
  if (shared_frame_count.load(std::memory_order_relaxed) == 0) return cudaSuccess;
  // Threads that race lose a count, which is cheaper than a locked instruction.
  const uint32_t count = queued_calls.load(std::memory_order_relaxed) + 1;
  queued_calls.store(count, std::memory_order_relaxed);
  if (count % kPeriod != 0) return cudaSuccess;
  return submit_lanes(Cause::kIdleStream, nullptr, [&](Lane& lane) { return lane.is_shared && is_idle(lane); });
}

cudaError_t submit_other_lanes_before(const Lane& lane) {
  TRY(submit_idle_lanes_now_and_then());
  return submit_lanes_ahead_of(Cause::kLegacyStream, lane.stream(), &lane, [&] { return lane.meets_legacy.load(); });
}

cudaError_t submit_rounds_naming(CUevent event) {
  return submit_rounds([&](HeldRounds& rounds) { return rounds.follows(event); });
}

cudaError_t submit_other_rounds_naming(CUevent event, ContextId own) {
  if (shared_frame_count.load(std::memory_order_acquire) == 1) return cudaSuccess;
  return submit_rounds([&](HeldRounds& rounds) { return rounds.context().id != own && rounds.follows(event); });
}

void note_passed_through(Cause cause) {
  // Another thread's frame on its own stream says nothing of what this one should record.
  const bool is_in_a_frame = own_lanes != nullptr || shared_frame_count.load(std::memory_order_relaxed) != 0 ||
                             automatic_frames_record.load(std::memory_order_relaxed);
  if (is_in_a_frame) count_passed_through(cause);
  cause_of_passing = is_in_a_frame ? cause : Cause::kOtherStream;
}

cudaError_t submit_lanes_before(const CallOrder& order) {
  const Cause cause = cause_of(order);
  if (cause != Cause::kQuery && cause != Cause::kEvent) ++memory_changes;
  if (order.waits == CallOrder::Waits::kByPolling) {
    for (CUevent event : order.events) TRY(event != nullptr ? submit_rounds_naming(event) : cudaSuccess);
  } else if (order.reach != CallOrder::Reach::kOwn) {
    // Any call but a query may use an event without naming it, as a graph's launch does.
    TRY(submit_rounds([](const HeldRounds&) { return true; }));
  }
  const auto submit = [&](Lane& lane) { return submit_for(order, cause, lane); };
  if (order.reach == CallOrder::Reach::kAll)
    return visit_lanes(
        nullptr, [](const Lane&) { return true; }, submit);
  const auto must_go = [&](Lane& lane) {
    return order.waits == CallOrder::Waits::kMaybe ||
           (order.waits == CallOrder::Waits::kByPolling && lane.note_queries(1));
  };
  if (order.reach == CallOrder::Reach::kStream) {
    CUstream stream = spelled_out(order.stream);
    TRY(submit_lanes_ahead_of(cause, stream, nullptr, [&] { return meets_legacy(stream); }));
    TRY(visit_lanes(
        stream, [&](const Lane& lane) { return lane.is_for(stream); }, submit));
  }
  // Another thread's own frame ends without our help.
  for (Lane* lane = own_lanes; lane != nullptr; lane = lane->next_on_thread) {
    if (order.reach == CallOrder::Reach::kOwn || must_go(*lane)) TRY(lane->submit(cause));
  }
  if (order.waits == CallOrder::Waits::kNever) return submit_idle_lanes_now_and_then();
  if (shared_frame_count == 0) return cudaSuccess;
  // Even an empty one: taking its lock is what lets a thread that is recording see the call under way.
  return visit_lanes(
      nullptr, [&](Lane& lane) { return lane.is_shared && must_go(lane); }, submit);
}

}  // namespace cudart_lite_impl
