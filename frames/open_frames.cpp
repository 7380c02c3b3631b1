#include "frames/open_frames.h"

#include <algorithm>
#include <utility>

#include "base/exit_gate.h"
#include "base/fork.h"
#include "base/global.h"
#include "base/log.h"
#include "frames/recorder.h"

namespace cudart_lite_impl {
namespace {

// Streams whose graphs are kept between frames.
constexpr size_t kMaxIdleStreams = 256;

struct Frame : Recorder {
  using Recorder::Recorder;
  uint64_t serial = 0;                // guarded by the table; larger for those opened later
  std::atomic<const void*> thread{};  // the one that has it open, or had last
  Frame* next_on_thread = nullptr;
};
using Frames = std::vector<std::shared_ptr<Frame>>;

constinit thread_local Frame* own_frames = nullptr;
const void* this_thread() { return &own_frames; }

std::atomic<int> open_on_legacy_stream{0};
std::atomic<uint64_t> frames_submitted[static_cast<size_t>(Submission::kPlain) + 1];

struct FrameTable {
  std::mutex mutex;
  uint64_t last_serial = 0;
  Frames open;  // in order of serial
  Frames idle;  // the longest unused first

  void release() {
    open_frame_count = 0;
    frame_hooks = nullptr;
    open = Frames();
    idle = Frames();
  }
};

CUstream spelled_out(CUstream stream) { return stream != nullptr ? stream : CU_STREAM_LEGACY; }

Submitter submitter_of(const Frame& frame) {
  return frame.thread == this_thread() ? Submitter::kOwner : Submitter::kOther;
}

// Calls `visit` on each open frame that `wanted` picks, without holding the table's lock or allocating.
template <class Wanted, class Visit>
cudaError_t visit_open_frames(Wanted wanted, Visit visit) {
  FrameTable& table = global<FrameTable>();
  std::unique_lock lock(table.mutex);
  const uint64_t last = table.last_serial;
  for (uint64_t done = 0;; lock.lock()) {
    const auto next =
        std::ranges::find_if(table.open, [&](const auto& each) { return each->serial > done && wanted(*each); });
    if (next == table.open.end() || (*next)->serial > last) return cudaSuccess;
    const std::shared_ptr<Frame> frame = *next;
    done = frame->serial;
    lock.unlock();
    TRY(visit(*frame));
  }
}

// Whether work that this thread puts on `stream` is ordered with the frame's.
bool is_ordered_with(const Frame& frame, CUstream stream) {
  if (stream == CU_STREAM_LEGACY || frame.stream() == CU_STREAM_LEGACY) return true;
  return stream == frame.stream() && (stream != CU_STREAM_PER_THREAD || submitter_of(frame) == Submitter::kOwner);
}

cudaError_t submit_frame(Frame& frame) { return frame.submit(submitter_of(frame)); }

cudaError_t submit_before_call(CallOrder order) {
  int own = 0;
  for (Frame* frame = own_frames; frame != nullptr; frame = frame->next_on_thread, ++own)
    TRY(frame->submit(Submitter::kOwner));
  if (order.reach == CallOrder::Reach::kNone || own == open_frame_count) return cudaSuccess;
  const auto is_reached = [&](const Frame& frame) {
    return order.reach == CallOrder::Reach::kAll || is_ordered_with(frame, spelled_out(order.stream));
  };
  return visit_open_frames(is_reached, submit_frame);
}

// The frame that would record this thread's work on `stream` in its current context.
Frame* recording_frame(CUstream stream) {
  Frame* frame = own_frames;
  while (frame != nullptr && (frame->stream() != spelled_out(stream) || frame->context().id != last_usable_context())) {
    frame = frame->next_on_thread;
  }
  return frame;
}

// Frames on the legacy stream are ordered with all others, so recording into one side submits the other.
cudaError_t submit_ordered_frames(const Frame& frame) {
  if (open_on_legacy_stream.load(std::memory_order_relaxed) == 0 || open_frame_count == 1) [[likely]]
    return cudaSuccess;
  return visit_open_frames(
      [&](const Frame& other) { return &other != &frame && is_ordered_with(other, frame.stream()); }, submit_frame);
}

Recorded offer_launch(const Launch& launch, const Target& target) {
  Frame* frame = recording_frame(launch.stream);
  if (frame == nullptr) return std::nullopt;
  TRY(submit_ordered_frames(*frame));
  return frame->record(launch, *target.resolved, target.instance->scene->settings().handle);
}

Recorded offer_memory(Frame& frame, const std::optional<RecordableMemory>& operation, const void* source) {
  if (!operation) return std::nullopt;
  TRY(submit_ordered_frames(frame));
  return frame.record(*operation, source);
}

Recorded offer_copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, CUstream stream) {
  Frame* frame = recording_frame(stream);
  if (frame == nullptr) return std::nullopt;
  return offer_memory(*frame, recordable_copy(frame->context().handle, to, from, bytes, kind), from);
}

Recorded offer_memset(void* to, int value, size_t bytes, CUstream stream) {
  Frame* frame = recording_frame(stream);
  if (frame == nullptr) return std::nullopt;
  return offer_memory(*frame, recordable_memset(frame->context().handle, to, value, bytes), nullptr);
}

void watch_frame(CUstream stream) {
  if (Frame* frame = recording_frame(stream)) frame->watch_for_bypass();
}

void forget_matching(const FrameFilter& filter) {
  const auto matches = [&](const Frame& frame) {
    return frame.stream() == filter.stream || frame.context().handle == filter.context ||
           (filter.scene != nullptr && frame.scene() == filter.scene);
  };
  (void)visit_open_frames(matches, [](Frame& frame) {
    frame.forget(submitter_of(frame));
    return cudaSuccess;
  });
  FrameTable& table = global<FrameTable>();
  for (;;) {
    std::shared_ptr<Frame> dropped;
    const std::lock_guard lock(table.mutex);
    const auto found = std::ranges::find_if(table.idle, [&](const auto& each) { return matches(*each); });
    if (found == table.idle.end()) return;
    dropped = std::move(*found);
    table.idle.erase(found);
  }
}

constexpr FrameHooks kHooks{offer_launch, offer_copy, offer_memset, watch_frame, forget_matching};

constinit thread_local os::ThreadExitHook end_frames_at_exit{[] {
  const ActiveCall call;  // cannot throw: this hook runs before the one that the thread's first call registered
  while (own_frames != nullptr && !is_forked_child() && call.may_go_on() == cudaSuccess) {
    log_if_failed(end_frame(own_frames->stream()), "ending a thread's frame");
  }
}};

cudaError_t open_frame(CUstream stream, const ContextRef& context, Frame*& opened) {
  const auto is_this_stream = [&](const std::shared_ptr<Frame>& frame) {
    return frame->stream() == stream && frame->context().id == context.id &&
           (stream != CU_STREAM_PER_THREAD || submitter_of(*frame) == Submitter::kOwner);
  };
  FrameTable& table = global<FrameTable>();
  const std::lock_guard lock(table.mutex);
  if (const auto open = std::ranges::find_if(table.open, is_this_stream); open != table.open.end()) {
    return fail(cudaErrorIllegalState, "%s thread already has a frame open on the stream",
                submitter_of(**open) == Submitter::kOwner ? "this" : "another");
  }
  table.idle.reserve(kMaxIdleStreams);  // so that closing cannot fail
  const auto idle = std::find_if(table.idle.rbegin(), table.idle.rend(), is_this_stream);
  opened = table.open.emplace_back(idle != table.idle.rend() ? *idle : std::make_shared<Frame>(stream, context)).get();
  if (idle != table.idle.rend()) table.idle.erase(std::next(idle).base());
  opened->serial = ++table.last_serial;
  opened->thread = this_thread();
  return cudaSuccess;
}

void close_frame(const Frame& frame) {
  std::shared_ptr<Frame> dropped;
  FrameTable& table = global<FrameTable>();
  const std::lock_guard lock(table.mutex);
  if (table.idle.size() == kMaxIdleStreams) {
    dropped = std::move(table.idle.front());
    table.idle.erase(table.idle.begin());
  }
  const auto found = std::ranges::find(table.open, &frame, &std::shared_ptr<Frame>::get);
  table.idle.push_back(std::move(*found));
  table.open.erase(found);
}

// A default stream can have a frame in each context, and then the current context's is meant.
cudaError_t find_own_frame(CUstream stream, Frame**& link) {
  ContextId context = kNoContext;
  (void)cu::CtxGetId(nullptr, &context);
  link = nullptr;
  for (Frame** each = &own_frames; *each != nullptr; each = &(*each)->next_on_thread) {
    if ((*each)->stream() == spelled_out(stream) && (link == nullptr || (*each)->context().id == context)) link = each;
  }
  return link != nullptr ? cudaSuccess : fail(cudaErrorIllegalState, "this thread has no frame open on the stream");
}

}  // namespace

cudaError_t begin_frame(CUstream stream) {
  stream = spelled_out(stream);
  if (stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD) TRY(ensure_context());
  ContextRef context;
  Frame* frame = nullptr;
  TRY(cu::StreamGetCtx(stream, &context.handle));
  TRY(cu::CtxGetId(context.handle, &context.id));
  if (frame_hooks == nullptr) {
    frame_submit_hook = submit_before_call;
    frame_hooks = &kHooks;
  }
  TRY(open_frame(stream, context, frame));
  frame->begin();
  frame->next_on_thread = std::exchange(own_frames, frame);
  os::call_at_thread_exit(end_frames_at_exit);
  if (stream == CU_STREAM_LEGACY) ++open_on_legacy_stream;
  ++open_frame_count;
  return cudaSuccess;
}

cudaError_t flush_frame(CUstream stream) {
  Frame** link = nullptr;
  Submission how = Submission::kNone;
  TRY(find_own_frame(stream, link));
  return (*link)->flush(how);
}

cudaError_t end_frame(CUstream stream) {
  Frame** link = nullptr;
  Submission how = Submission::kNone;
  TRY(find_own_frame(stream, link));
  Frame& frame = **link;
  const cudaError_t error = frame.flush(how);
  ++frames_submitted[static_cast<size_t>(how != Submission::kNone ? how : Submission::kPlain)];
  *link = frame.next_on_thread;
  if (frame.stream() == CU_STREAM_LEGACY) --open_on_legacy_stream;
  --open_frame_count;
  close_frame(frame);
  return error;
}

cudartLiteFrameCounters frame_counters() {
  const auto count = [](Submission how) { return frames_submitted[static_cast<size_t>(how)].load(); };
  return {0, count(Submission::kReplayed), count(Submission::kPatched), count(Submission::kRebuilt),
          count(Submission::kPlain)};
}

}  // namespace cudart_lite_impl
