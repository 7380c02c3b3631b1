#include "frames/lanes.h"

#include <boost/container/flat_map.hpp>
#include <tuple>
#include <utility>

#include "base/global.h"

namespace cudart_lite_impl {
namespace {

// Streams whose graphs are kept between frames.
constexpr size_t kMaxIdleLanes = 256;

struct LaneKey {
  uintptr_t stream = 0;
  ContextId context = 0;
  uintptr_t thread = 0;                              // of a per-thread stream
  auto operator<=>(const LaneKey&) const = default;  // NOLINT(modernize-use-nullptr): the compiler's own 0
};

LaneKey first_key_of(CUstream stream) { return {reinterpret_cast<uintptr_t>(stream)}; }

LaneKey key_of(CUstream stream, ContextId context) {
  return {reinterpret_cast<uintptr_t>(stream), context,
          reinterpret_cast<uintptr_t>(stream == CU_STREAM_PER_THREAD ? this_thread() : nullptr)};
}

struct SharedFrame {
  ContextRef context;
  const void* thread;
  std::shared_ptr<HeldRounds> rounds;
  bool is_closing = false;
  // Of the lanes that have left it.
  Submission dearest = Submission::kNone;
  cudaError_t error = cudaSuccess;
};

std::atomic<int> shared_frame_count{0};
std::atomic<int> legacy_lane_count{0};

struct LaneTable {
  std::mutex mutex;
  boost::container::flat_map<LaneKey, SharedLane> open;
  std::vector<SharedLane> idle;  // the longest unused first
  boost::container::flat_map<ContextId, SharedFrame> shared_frames;
  std::vector<std::shared_ptr<HeldRounds>> rounds;  // of each context, kept for their memory

  // The key must not be open. `frame` is null for a thread's own.
  const SharedLane& open_lane(CUstream stream, const ContextRef& context, const SharedFrame* frame);
  const std::shared_ptr<HeldRounds>& rounds_of(const ContextRef& context);
  // Gives a lane for the caller to destroy once it has let go of the lock.
  SharedLane retire(const LaneKey& key);

  void release() {
    open_frame_count = 0;
    frame_hooks = nullptr;
    open = decltype(open)();
    idle = decltype(idle)();
    shared_frames = decltype(shared_frames)();
    rounds = decltype(rounds)();
  }
};

// True if in doubt. Asking a stream under capture for its flags would invalidate the capture.
bool meets_legacy(CUstream stream) {
  if (is_default_stream(stream)) return true;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (cu::StreamIsCapturing(stream, &status) != cudaSuccess || status != CU_STREAM_CAPTURE_STATUS_NONE) return true;
  unsigned flags = 0;
  return cu::StreamGetFlags(stream, &flags) != cudaSuccess || (flags & CU_STREAM_NON_BLOCKING) == 0;
}

const SharedLane& LaneTable::open_lane(CUstream stream, const ContextRef& context, const SharedFrame* frame) {
  idle.reserve(kMaxIdleLanes);  // so that closing cannot fail
  const auto known = std::find_if(idle.rbegin(), idle.rend(), [&](const SharedLane& lane) {
    return lane->is_for(stream) && lane->context().id == context.id;
  });
  const SharedLane& lane =
      open.emplace(key_of(stream, context.id), known != idle.rend() ? *known : std::make_shared<Lane>(stream, context))
          .first->second;
  if (known != idle.rend()) idle.erase(std::next(known).base());
  lane->is_shared = frame != nullptr;
  lane->meets_legacy = meets_legacy(stream);
  lane->open(frame != nullptr ? frame->rounds : nullptr);
  if (stream == CU_STREAM_LEGACY) ++legacy_lane_count;
  return lane;
}

const std::shared_ptr<HeldRounds>& LaneTable::rounds_of(const ContextRef& context) {
  const auto found = std::ranges::find(rounds, context.id, [](const auto& each) { return each->context().id; });
  if (found != rounds.end()) return *found;
  std::erase_if(rounds, [](const auto& each) { return !each->context().is_alive(); });
  return rounds.emplace_back(std::make_shared<HeldRounds>(context));
}

SharedLane LaneTable::retire(const LaneKey& key) {
  SharedLane dropped;
  if (idle.size() == kMaxIdleLanes) {
    dropped = std::move(idle.front());
    idle.erase(idle.begin());
  }
  const auto found = open.find(key);
  if (found->second->stream() == CU_STREAM_LEGACY) --legacy_lane_count;
  idle.push_back(std::move(found->second));
  open.erase(found);
  return dropped;
}

// Calls `visit` on each open lane that `wanted` picks, without holding the table's lock or allocating.
// With a `stream`, it looks only at that one's.
template <class Wanted, class Visit>
cudaError_t visit_lanes(CUstream stream, Wanted wanted, Visit visit) {
  LaneTable& table = global<LaneTable>();
  for (LaneKey done = first_key_of(stream);;) {
    SharedLane lane;
    std::unique_lock lock(table.mutex);
    auto next = table.open.upper_bound(done);
    const auto has_ended = [&] {
      return next == table.open.end() || (stream != nullptr && next->second->stream() != stream);
    };
    while (!has_ended() && !wanted(*next->second)) ++next;
    if (has_ended()) return cudaSuccess;
    std::tie(done, lane) = *next;
    lock.unlock();
    TRY(visit(*lane));
  }
}

template <class Wanted>
cudaError_t submit_lanes(CUstream stream, Wanted wanted) {
  return visit_lanes(stream, wanted, [](Lane& lane) { return lane.submit(); });
}

// The other streams' work that comes before `stream`'s without being asked to: blocking calls, and whatever the legacy
// stream orders with it. `meets` says whether it meets the legacy stream.
template <class Meets>
cudaError_t submit_lanes_ahead_of(CUstream stream, Meets meets) {
  if (Recorder::any_holds_blocking_call()) {
    TRY(submit_lanes(nullptr, [&](const Lane& lane) {
      return lane.holds_blocking_call() && lane.stream() != stream && lane.is_for(lane.stream());
    }));
  }
  if (stream == CU_STREAM_LEGACY) {
    return submit_lanes(nullptr, [](const Lane& lane) {
      return lane.stream() != CU_STREAM_LEGACY && lane.meets_legacy && lane.has_work();
    });
  }
  if (legacy_lane_count.load(std::memory_order_relaxed) == 0 || !meets()) return cudaSuccess;
  return submit_lanes(CU_STREAM_LEGACY, [](const Lane& lane) { return lane.has_work(); });
}

// With `events`, only if they may name one of them.
cudaError_t submit_rounds(std::span<const CUevent> events) {
  if (!HeldRounds::any_is_following()) return cudaSuccess;
  return visit_lanes(
      nullptr, [](const Lane& lane) { return lane.is_followed(); },
      [&](Lane& lane) { return lane.submit_rounds(events); });
}

void hold_no_more_rounds() {
  LaneTable& table = global<LaneTable>();
  const std::lock_guard lock(table.mutex);
  for (const auto& [context, frame] : table.shared_frames) frame.rounds->hold_nothing_in_this_frame();
}

// Takes a lane out of its frame over all streams, which hears of a failure at its end.
void close_shared_lane(Lane& lane) {
  Submission how = Submission::kNone;
  const cudaError_t error = lane.close(how);
  SharedLane dropped;
  LaneTable& table = global<LaneTable>();
  const std::lock_guard lock(table.mutex);
  if (const auto frame = table.shared_frames.find(lane.context().id); frame != table.shared_frames.end()) {
    frame->second.dearest = std::max(frame->second.dearest, how);
    if (frame->second.error == cudaSuccess) frame->second.error = error;
  }
  // Another thread may have retired it meanwhile, and even opened it again.
  const LaneKey key = key_of(lane.stream(), lane.context().id);
  if (const auto found = table.open.find(key);
      found != table.open.end() && found->second.get() == &lane && lane.is_shared && !lane.is_open()) {
    dropped = table.retire(key);
  }
}

void close_shared_lanes(ContextId context) {
  const auto wanted = [&](const Lane& lane) {
    return lane.is_shared && lane.context().id == context && lane.is_for(lane.stream());
  };
  (void)visit_lanes(nullptr, wanted, [](Lane& lane) {
    close_shared_lane(lane);
    return cudaSuccess;
  });
}

cudaError_t explain_lane_error(cudaError_t error) {
  if (error == cudaSuccess) return error;
  return error == cudaErrorIllegalState ? fail_for_bypass() : fail_to_submit(error);
}

cudaError_t fail_as_taken(const Lane& lane) {
  const Lane* own = own_lanes;
  while (own != nullptr && own != &lane) own = own->next_on_thread;
  return fail(cudaErrorIllegalState, "%s thread already has a frame open on the stream",
              own != nullptr ? "this" : "another");
}

bool belongs_to(CUstream stream, const ContextRef& context) {
  CUcontext own = nullptr;
  return is_default_stream(stream) || (cu::StreamGetCtx(stream, &own) == cudaSuccess && own == context.handle);
}

SharedLane find_shared_lane(CUstream stream, ContextId context) {
  LaneTable& table = global<LaneTable>();
  const std::lock_guard lock(table.mutex);
  if (const auto found = table.open.find(key_of(stream, context)); found != table.open.end()) {
    return found->second->is_shared ? found->second : nullptr;
  }
  const auto frame = table.shared_frames.find(context);
  if (frame == table.shared_frames.end() || frame->second.is_closing) return nullptr;
  // Only its own thread can close a per-thread stream's lane.
  if (stream == CU_STREAM_PER_THREAD && frame->second.thread != this_thread()) return nullptr;
  return belongs_to(stream, frame->second.context) ? table.open_lane(stream, frame->second.context, &frame->second)
                                                   : nullptr;
}

}  // namespace

cudaError_t open_own_lane(CUstream stream, const ContextRef& context) {
  LaneTable& table = global<LaneTable>();
  for (;;) {
    std::unique_lock lock(table.mutex);
    const auto found = table.open.find(key_of(stream, context.id));
    if (found == table.open.end()) {
      Lane& lane = *table.open_lane(stream, context, nullptr);
      lane.next_on_thread = std::exchange(own_lanes, &lane);
      ++open_frame_count;
      return cudaSuccess;
    }
    const SharedLane taken = found->second;
    if (!taken->is_shared) return fail_as_taken(*taken);
    lock.unlock();
    TRY(taken->submit());
    close_shared_lane(*taken);
  }
}

cudaError_t close_own_lane(Lane& lane, Submission& how) {
  const cudaError_t error = lane.close(how);
  Lane** link = &own_lanes;
  while (*link != &lane) link = &(*link)->next_on_thread;
  *link = lane.next_on_thread;
  SharedLane dropped;
  LaneTable& table = global<LaneTable>();
  const std::lock_guard lock(table.mutex);
  dropped = table.retire(key_of(lane.stream(), lane.context().id));
  --open_frame_count;
  return error;
}

cudaError_t open_all_lanes(const ContextRef& context) {
  LaneTable& table = global<LaneTable>();
  const std::lock_guard lock(table.mutex);
  const SharedFrame frame{context, this_thread(), table.rounds_of(context)};
  if (!table.shared_frames.try_emplace(context.id, frame).second) {
    return fail(cudaErrorIllegalState, "the context already has a frame open over all its streams");
  }
  frame.rounds->start_frame();
  ++shared_frame_count;
  ++open_frame_count;
  return cudaSuccess;
}

cudaError_t flush_all_lanes(ContextId context) {
  const auto is_meant = [&](ContextId each) { return context == kNoContext || each == context; };
  hold_no_more_rounds();
  // A frame of one stream that has taken it from this one holds some of the context's work too.
  TRY(visit_lanes(
      nullptr, [&](const Lane& lane) { return is_meant(lane.context().id); },
      [](Lane& lane) { return lane.is_shared ? lane.flush() : lane.submit(); }));
  LaneTable& table = global<LaneTable>();
  const std::lock_guard lock(table.mutex);
  for (const auto& [each, frame] : table.shared_frames) {
    if (is_meant(each)) TRY(explain_lane_error(frame.error));
  }
  return cudaSuccess;
}

cudaError_t close_all_lanes(ContextId context, Submission& how) {
  LaneTable& table = global<LaneTable>();
  std::unique_lock lock(table.mutex);
  table.shared_frames.find(context)->second.is_closing = true;
  lock.unlock();
  close_shared_lanes(context);
  lock.lock();
  const auto frame = table.shared_frames.find(context);
  const cudaError_t error = frame->second.error;
  how = frame->second.dearest;
  table.shared_frames.erase(frame);
  --shared_frame_count;
  --open_frame_count;
  return explain_lane_error(error);
}

ContextId context_of_own_shared_frame(ContextId preferred) {
  if (shared_frame_count == 0) return kNoContext;
  LaneTable& table = global<LaneTable>();
  const std::lock_guard lock(table.mutex);
  ContextId found = kNoContext;
  for (const auto& [context, frame] : table.shared_frames) {
    if (frame.thread == this_thread() && (found == kNoContext || context == preferred)) found = context;
  }
  return found;
}

bool has_shared_frame(ContextId context) {
  LaneTable& table = global<LaneTable>();
  const std::lock_guard lock(table.mutex);
  return context == kNoContext ? !table.shared_frames.empty() : table.shared_frames.contains(context);
}

Lane* recording_lane(CUstream stream, SharedLane& held) {
  stream = spelled_out(stream);
  const ContextId context = last_usable_context();
  for (Lane* lane = own_lanes; lane != nullptr; lane = lane->next_on_thread) {
    if (lane->stream() == stream && lane->context().id == context) return lane;
  }
  if (shared_frame_count.load(std::memory_order_relaxed) != 0) held = find_shared_lane(stream, context);
  return held.get();
}

cudaError_t submit_other_lanes_before(const Lane& lane) {
  return submit_lanes_ahead_of(lane.stream(), [&] { return lane.meets_legacy.load(); });
}

cudaError_t submit_rounds_naming(CUevent event) { return submit_rounds({&event, 1}); }

cudaError_t submit_lanes_before(const CallOrder& order) {
  // Any call but a query may use an event without naming it, as a graph's launch does.
  if (order.waits != CallOrder::Waits::kByPolling) {
    if (order.reach != CallOrder::Reach::kOwn) TRY(submit_rounds({}));
  } else if (order.reach == CallOrder::Reach::kNone) {
    TRY(submit_rounds(order.events));
  }
  if (order.reach == CallOrder::Reach::kAll) return submit_lanes(nullptr, [](const Lane&) { return true; });
  const auto must_go = [&](Lane& lane) {
    return order.waits == CallOrder::Waits::kMaybe ||
           (order.waits == CallOrder::Waits::kByPolling && lane.note_query());
  };
  if (order.reach == CallOrder::Reach::kStream) {
    CUstream stream = spelled_out(order.stream);
    TRY(submit_lanes_ahead_of(stream, [&] { return meets_legacy(stream); }));
    TRY(submit_lanes(stream, [&](const Lane& lane) { return lane.is_for(stream); }));
  }
  // Another thread's own frame ends without our help.
  for (Lane* lane = own_lanes; lane != nullptr; lane = lane->next_on_thread) {
    if (order.reach == CallOrder::Reach::kOwn || must_go(*lane)) TRY(lane->submit());
  }
  if (order.waits == CallOrder::Waits::kNever || shared_frame_count == 0) return cudaSuccess;
  // Even an empty one: taking its lock is what lets a thread that is recording see the call under way.
  return submit_lanes(nullptr, [&](Lane& lane) { return lane.is_shared && must_go(lane); });
}

void forget_lanes(CUstream stream, CUcontext context) {
  const auto matches = [&](const Lane& lane) { return lane.stream() == stream || lane.context().handle == context; };
  (void)visit_lanes(stream, matches, [](Lane& lane) {
    lane.forget();
    if (lane.is_shared && lane.is_for(lane.stream())) close_shared_lane(lane);
    return cudaSuccess;
  });
  LaneTable& table = global<LaneTable>();
  for (;;) {
    SharedLane dropped;
    const std::lock_guard lock(table.mutex);
    const auto found = std::ranges::find_if(table.idle, [&](const SharedLane& lane) { return matches(*lane); });
    if (found == table.idle.end()) return;
    dropped = std::move(*found);
    table.idle.erase(found);
  }
}

}  // namespace cudart_lite_impl
