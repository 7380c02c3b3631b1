#include "frames/tracing.h"

#include <cinttypes>
#include <utility>

#include "base/nvtx.h"
#include "frames/plain_calls.h"
#include "frames/planner.h"
#include "profile/profile.h"

namespace cudart_lite_impl {
namespace {

using TrackKind = TimingReport::TrackKind;

// From 1, in the order in which threads first show. Never reused.
uint64_t thread_number() {
  static std::atomic<uint64_t> last{0};
  static constinit thread_local uint64_t own = 0;
  return own != 0 ? own : own = ++last;
}

// Tells apart the frames that are open at one time.
struct FrameName {
  uint64_t thread;  // 0 for an automatic one
  CUstream stream;
  ContextId context;

  using Key = std::array<uint64_t, 3>;
  Key key() const { return {thread, reinterpret_cast<uintptr_t>(stream), context}; }
  bool is_automatic() const { return thread == 0; }
};

template <class... Values>
std::string formatted(const char* format, Values... values) {
  std::string text(snprintf(nullptr, 0, format, values...), '\0');
  snprintf(text.data(), text.size() + 1, format, values...);
  return text;
}

std::string streams_of_frame(CUstream stream) {
  return stream == cudartLiteAllStreams ? "all streams" : formatted("stream %#tx", reinterpret_cast<ptrdiff_t>(stream));
}

// A thread's frames need not nest, so each stream's have a track of their own.
TimingReport::Track track_of_frames(Profile& profile, const FrameName& frame) {
  const std::string owner = frame.is_automatic() ? "automatic" : formatted("thread %" PRIu64 ",", frame.thread);
  const std::string name = owner + " frames on " + streams_of_frame(frame.stream);
  return profile.report.track(TrackKind::kFrames, frame.key(), name.c_str());
}

struct FrameRanges {
  std::mutex mutex;
  std::map<FrameName::Key, uint64_t> open;

  void release() {
    for (const auto& [frame, range] : open) nvtx::end_range(range);
    open.clear();
  }
};

// The tool is not called under the lock. One thread at a time uses a frame's entry.
void start_frame_range(const FrameName& frame) try {
  const std::string name =
      (frame.is_automatic() ? "automatic frame on " : "frame on ") + streams_of_frame(frame.stream);
  FrameRanges& ranges = global<FrameRanges>();
  std::unique_lock lock(ranges.mutex);
  uint64_t& range = ranges.open[frame.key()];
  lock.unlock();
  range = nvtx::start_range(name.c_str());
} catch (const std::bad_alloc&) {
  return;
}

void end_frame_range(const FrameName& frame) {
  FrameRanges& ranges = global<FrameRanges>();
  std::unique_lock lock(ranges.mutex);
  const auto entry = ranges.open.extract(frame.key());
  lock.unlock();
  if (!entry.empty()) nvtx::end_range(entry.mapped());
}

void show_begin(const FrameName& frame) {
  if (nvtx::has_tool()) start_frame_range(frame);
  if (!is_profiling()) return;
  edit_profile([&](Profile& profile) {
    TimingReport& report = profile.report;
    report.begin_span(report.label("frame", ""), track_of_frames(profile, frame), profile.now(), {});
  });
}

void show_end(const FrameName& frame) {
  if (nvtx::has_tool()) end_frame_range(frame);
  if (!is_profiling()) return;
  edit_profile([&](Profile& profile) { profile.report.end_span(track_of_frames(profile, frame), profile.now()); });
}

const char* name_of_transfer(const Transfer& transfer) {
  if (transfer.source == Transfer::Source::kFill) return "fill";
  if (transfer.to_host) return "copy to host";
  return transfer.source == Transfer::Source::kDevice ? "copy on device" : "copy to device";
}

TimingReport::Label label_of_command(Profile& profile, const Piece& piece, const Command& command) {
  if (const Transfer* transfer = std::get_if<Transfer>(&command))
    return profile.report.label(name_of_transfer(*transfer), formatted(R"("bytes":%zu)", transfer->bytes()));
  const KernelCall& call = *std::get_if<KernelCall>(&command);
  if (const MergedTransfers merged = transfers_merged_in(piece, call); merged.count != 0) {
    return profile.report.label("merged copies and fills",
                                formatted(R"("count":%u,"bytes":%zu)", merged.count, merged.bytes));
  }
  return profile.kernel_label(call.function, call.identity, [&] { return name_of_launched(call.function); });
}

void add_to_profile(const Stopwatch& stopwatch, const Run& run, uint64_t piece, const char* how) {
  if (stopwatch.laps() == nullptr || run.commands.empty()) return;
  edit_profile([&](Profile& profile) {
    TimedWork work{stopwatch.laps(), {}, piece};
    work.parts.reserve(run.commands.size());
    size_t kernels = 0;
    for (const Command& command : run.commands) {
      work.parts.push_back(label_of_command(profile, run.piece, command));
      kernels += profile.report.is_kernel(work.parts.back()) ? 1 : 0;
    }
    work.piece_label = profile.report.label(
        formatted("piece, %s", how),
        formatted(R"("sent":"%s","kernels":%zu%s)", how, kernels, run.edges ? R"(,"branches":true)" : ""));
    profile.add(std::move(work));
  });
}

}  // namespace

void trace_frame_begin(CUstream stream, ContextId context) { show_begin({thread_number(), stream, context}); }
void trace_frame_end(CUstream stream, ContextId context) { show_end({thread_number(), stream, context}); }

void prepare_to_trace_automatic_frames() { (void)nvtx::has_tool(); }

void AutomaticFrameTrace::begin(CUstream stream, ContextId context) {
  has_begun_ = true;
  show_begin({0, stream, context});
}

void AutomaticFrameTrace::end(CUstream stream, ContextId context) {
  if (std::exchange(has_begun_, false)) show_end({0, stream, context});
}

FrameMark mark_here(const char* cause) {
  return {ActiveCall::name(), cause, thread_number(), std::chrono::steady_clock::now()};
}

void trace_mark(const char* name, const FrameMark& mark) {
  edit_profile([&](Profile& profile) {
    TimingReport& report = profile.report;
    const Nanoseconds time = profile.since_start(mark.time);
    // It may be left from an earlier profile.
    if (time < 0) return;
    report.add_mark(report.label(name, formatted(R"("call":"%s","cause":"%s")", mark.call, mark.cause)),
                    report.track(TrackKind::kThread, {mark.thread}, formatted("thread %" PRIu64, mark.thread).c_str()),
                    time);
  });
}

uint64_t next_piece_number() {
  static std::atomic<uint64_t> last{0};
  return ++last;
}

cudaError_t launch_traced(const PatchedGraph& graph, const Run& run, CUstream stream, uint64_t piece, const char* how) {
  Stopwatch stopwatch(stream);
  TRY(graph.launch(stream));
  stopwatch.lap();
  add_to_profile(stopwatch, run, piece, how);
  return cudaSuccess;
}

cudaError_t call_plainly_traced(const Run& run, size_t& next, size_t end, CUstream stream, uint64_t piece) {
  const size_t first = next;
  Stopwatch stopwatch(stream, end - first);
  cudaError_t error = cudaSuccess;
  for (; next < end && (error = call_plainly(run.piece, run.commands[next], stream)) == cudaSuccess; ++next)
    stopwatch.lap();
  add_to_profile(stopwatch, {run.piece, run.commands.subspan(first, next - first)}, piece, "plain");
  return error;
}

}  // namespace cudart_lite_impl
