#include "frames/lanes.h"

#include <utility>

#include "base/unheard_errors.h"

namespace cudart_lite_impl {
namespace {

void hold_no_more_rounds() {
  LaneTable& table = global<LaneTable>();
  const std::lock_guard lock(table.mutex);
  for (const auto& [context, frame] : table.shared_frames) frame.shared->rounds().hold_nothing_in_this_frame();
}

void retire_if_closed(Lane& lane) {
  SharedLane dropped;
  LaneTable& table = global<LaneTable>();
  const std::lock_guard lock(table.mutex);
  // Another thread may have retired it meanwhile, and even opened it again.
  const LaneKey key = key_of(lane.stream(), lane.context().id);
  if (const auto found = table.open.find(key);
      found != table.open.end() && found->second.get() == &lane && lane.is_shared && !lane.is_open()) {
    dropped = table.retire(key);
  }
}

// Takes a lane out of its frame over all streams, which hears of a failure at its end.
void close_shared_lane(Lane& lane) {
  lane.leave_shared_frame();
  retire_if_closed(lane);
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

// Returns false if the context has none.
bool mark_automatic_frame(ContextId context, bool is_closing) {
  LaneTable& table = global<LaneTable>();
  const std::lock_guard lock(table.mutex);
  const auto found = table.shared_frames.find(context);
  if (found == table.shared_frames.end() || found->second.thread != nullptr) return false;
  found->second.is_closing = is_closing;
  return true;
}

// The call that ends a context must not fail for its work.
void drop_loss_of_closed_lanes(CUcontext context) {
  LaneTable& table = global<LaneTable>();
  const std::lock_guard lock(table.mutex);
  for (const auto& [each, frame] : table.shared_frames) {
    if (frame.shared->context().handle == context) frame.shared->untold_loss = cudaSuccess;
  }
}

std::optional<ContextRef> context_with_frame_after(std::optional<ContextId> done) {
  LaneTable& table = global<LaneTable>();
  const std::lock_guard lock(table.mutex);
  const auto next = done ? table.shared_frames.upper_bound(*done) : table.shared_frames.begin();
  return next != table.shared_frames.end() ? std::optional(next->second.shared->context()) : std::nullopt;
}

SharedLane look_up_shared_lane(CUstream stream, ContextId context) {
  LaneTable& table = global<LaneTable>();
  const std::lock_guard lock(table.mutex);
  if (const auto found = table.open.find(key_of(stream, context)); found != table.open.end()) {
    return found->second->is_shared ? found->second : nullptr;
  }
  const auto frame = table.shared_frames.find(context);
  if (frame == table.shared_frames.end() || frame->second.is_closing) return nullptr;
  // Only its own thread can close a per-thread stream's lane.
  if (stream == CU_STREAM_PER_THREAD && frame->second.thread != this_thread()) return nullptr;
  const std::shared_ptr<SharedFrame>& shared = frame->second.shared;
  return belongs_to(stream, shared->context()) ? table.open_lane(stream, shared->context(), shared) : nullptr;
}

RecentLanes& take_recent_lanes() {
  LaneTable& table = global<LaneTable>();
  const std::lock_guard lock(table.mutex);
  const auto found = std::ranges::find(table.recent, ActiveCall::seat(), &RecentLanes::seat);
  return found != table.recent.end() ? *found : table.recent.emplace_back(RecentLanes{ActiveCall::seat()});
}

bool has_recent_lanes() { return recent_lanes != nullptr && recent_lanes->seat == ActiveCall::seat(); }

// A nested call replaces none, since the outer one may be using it.
NEVER_INLINE Lane* find_and_keep_shared_lane(CUstream stream, ContextId context, SharedLane& held) {
  held = look_up_shared_lane(stream, context);
  if (held == nullptr || stream == CU_STREAM_PER_THREAD || ActiveCall::is_nested()) return held.get();
  if (!has_recent_lanes()) recent_lanes = &take_recent_lanes();
  auto& [seat, lanes, added] = *recent_lanes;
  if (std::ranges::find(lanes, held) == lanes.end()) lanes[added++ % lanes.size()] = held;
  return held.get();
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
    TRY(taken->submit(Cause::kFlush));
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

cudaError_t open_all_lanes(const ContextRef& context, const void* thread) {
  LaneTable& table = global<LaneTable>();
  const std::lock_guard lock(table.mutex);
  const OpenSharedFrame frame{table.frame_for(context), thread};
  if (!table.shared_frames.try_emplace(context.id, frame).second) {
    return fail(cudaErrorIllegalState, "the context already has a frame open over all its streams");
  }
  frame.shared->start(thread == nullptr);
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
      [](Lane& lane) { return lane.is_shared ? lane.flush() : lane.submit(Cause::kFlush); }));
  LaneTable& table = global<LaneTable>();
  const std::lock_guard lock(table.mutex);
  for (const auto& [each, frame] : table.shared_frames) {
    if (is_meant(each)) TRY(explain_lane_error(frame.shared->outcome().error));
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
  const auto [error, dearest] = frame->second.shared->outcome();
  how = dearest;
  table.shared_frames.erase(frame);
  --shared_frame_count;
  --open_frame_count;
  return explain_lane_error(error);
}

cudaError_t close_automatic_lane(Lane& lane) {
  TRY(lane.leave_automatic_frame());
  retire_if_closed(lane);
  return cudaSuccess;
}

cudaError_t take_loss_of_closed_lanes(ContextId context) {
  if (!SharedFrame::any_had_untold_loss) return cudaSuccess;
  LaneTable& table = global<LaneTable>();
  const std::lock_guard lock(table.mutex);
  for (const auto& [each, frame] : table.shared_frames) {
    const cudaError_t loss = frame.shared->untold_loss;
    if (loss == cudaSuccess || (context != kNoContext && each != context)) continue;
    if (!frame.shared->context().is_alive()) {
      frame.shared->untold_loss = cudaSuccess;
      continue;
    }
    if (!UnheardErrors::on_this_thread()) frame.shared->untold_loss = cudaSuccess;
    return fail_to_submit(loss);
  }
  return cudaSuccess;
}

cudaError_t close_automatic_frame(ContextId context) {
  if (!mark_automatic_frame(context, /*is_closing=*/true)) return cudaSuccess;
  const auto wanted = [&](const Lane& lane) { return lane.is_shared && lane.context().id == context; };
  cudaError_t error = visit_lanes(nullptr, wanted, close_automatic_lane);
  if (error == cudaSuccess) error = take_loss_of_closed_lanes(context);
  if (error != cudaSuccess) {
    mark_automatic_frame(context, /*is_closing=*/false);
    return error;
  }
  // What is left to tell is a dead or faulted context, which the driver does.
  Submission unused = Submission::kNone;
  (void)close_all_lanes(context, unused);
  return cudaSuccess;
}

cudaError_t close_automatic_frames(bool only_dead) {
  for (std::optional<ContextRef> each = context_with_frame_after(std::nullopt); each;
       each = context_with_frame_after(each->id)) {
    if (!only_dead || !each->is_alive()) TRY(close_automatic_frame(each->id));
  }
  return cudaSuccess;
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

// One that closes just after this is no different from one that closes just after a look at the table.
Lane* find_shared_lane(CUstream stream, ContextId context, SharedLane& held) {
  if (has_recent_lanes()) {
    for (const SharedLane& lane : recent_lanes->lanes) {
      if (lane == nullptr) break;
      if (lane->stream() == stream && lane->context().id == context && lane->is_open() && lane->is_shared)
        return lane.get();
    }
  }
  return find_and_keep_shared_lane(stream, context, held);
}

void forget_lanes(CUstream stream, CUcontext context) {
  const auto matches = [&](const Lane& lane) { return lane.stream() == stream || lane.context().handle == context; };
  (void)visit_lanes(stream, matches, [](Lane& lane) {
    lane.forget();
    if (lane.is_shared && lane.is_for(lane.stream())) close_shared_lane(lane);
    return cudaSuccess;
  });
  if (context != nullptr) drop_loss_of_closed_lanes(context);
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
