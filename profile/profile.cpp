#include "profile/profile.h"

#include <algorithm>

namespace cudart_lite_impl {
namespace {

cudaError_t time_between(CUevent first, CUevent second, Nanoseconds& time) {
  float milliseconds = 0;
  TRY(cu::EventElapsedTime.unordered(&milliseconds, first, second));
  time = static_cast<Nanoseconds>(1e6 * milliseconds);
  return cudaSuccess;
}

}  // namespace

void Profile::release() {
  report = {};
  timelines_.clear();
  scenes_.clear();
  kernels_.clear();
}

void Profile::restart() {
  release();
  started_ = std::chrono::steady_clock::now();
  stopped_.reset();
}

void Profile::stop() { stopped_ = end(); }

Nanoseconds Profile::since_start(std::chrono::steady_clock::time_point time) const {
  return std::chrono::nanoseconds(time - started_).count();
}

void Profile::note_scene(CUfunction function, cudartLiteScene_t scene, const std::string& name) {
  SceneName& known = scenes_[function];
  if (known.handle == scene) return;
  known.name = name;
  known.handle = scene;
}

void Profile::add(TimedWork work) {
  // Reading events in batches keeps the queries out of most launches.
  constexpr size_t kBatch = 64;
  Timeline& timeline = timelines_[work.laps->context.id];
  timeline.unread.push_back(std::move(work));
  if (timeline.unread.size() % kBatch == 0) collect();
}

std::vector<std::shared_ptr<Laps>> Profile::unread_laps(CUcontext context) const {
  std::vector<std::shared_ptr<Laps>> laps;
  for (const auto& [id, timeline] : timelines_) {
    for (const TimedWork& work : timeline.unread) {
      if (context == nullptr || work.laps->context.handle == context) laps.push_back(work.laps);
    }
  }
  return laps;
}

void Profile::collect() {
  for (auto& [id, timeline] : timelines_) {
    if (!timeline.unread.empty()) collect(timeline);
  }
}

void Profile::collect(Timeline& timeline) {
  if (!timeline.unread.front().laps->context.is_alive()) return timeline.unread.clear();
  const RelaxedCapture relaxed;
  while (!timeline.unread.empty()) {
    const cudaError_t error = cu::EventQuery.unordered(timeline.unread.front().laps->last());
    if (error == cudaErrorNotReady) return;
    // It goes first, so that running out of memory cannot have it counted twice.
    const TimedWork work = std::move(timeline.unread.front());
    timeline.unread.pop_front();
    log_if_failed(error == cudaSuccess ? read(timeline, work) : error, "timing GPU work");
  }
}

cudaError_t Profile::find_start(Timeline& timeline, const std::shared_ptr<Laps>& laps, Nanoseconds& start) const {
  // Elapsed times are floats, so the origin moves on before they lose precision.
  constexpr Nanoseconds kFarthest = 100'000'000;
  Nanoseconds offset = 0;
  if (timeline.origin) TRY(time_between(timeline.origin->events[0], laps->events[0], offset));
  // No event runs before it is recorded, which is all that ties the GPU's clock to the host's.
  start = std::max(timeline.origin_time + offset, since_start(laps->started));
  if (!timeline.origin || offset > kFarthest) {
    timeline.origin = laps;
    offset = 0;
  }
  timeline.origin_time = start - offset;
  return cudaSuccess;
}

cudaError_t Profile::read(Timeline& timeline, const TimedWork& work) {
  const std::vector<CUevent>& events = work.laps->events;
  std::vector<Nanoseconds> times(work.laps->count + 1);
  TRY(find_start(timeline, work.laps, times[0]));
  for (size_t i = 1; i < times.size(); ++i) {
    TRY(time_between(events[0], events[i], times[i]));
    times[i] += times[0];
  }
  draw(work, times);
  return cudaSuccess;
}

TimingReport::Track Profile::track_of(const Laps& laps, TimingReport::TrackKind kind) {
  char name[48];
  snprintf(name, sizeof name, "stream %#tx%s", reinterpret_cast<ptrdiff_t>(laps.stream),
           kind == TimingReport::TrackKind::kPieces ? ", pieces" : "");
  return report.track(kind, {laps.context.id, laps.stream_id}, name);
}

// `times` are those of the events.
void Profile::draw(const TimedWork& work, std::vector<Nanoseconds>& times) {
  const TimingReport::Track stream = track_of(*work.laps, TimingReport::TrackKind::kStream);
  // Rounding, or a stopwatch that did not get its turn, must not make spans cross.
  Nanoseconds end = report.end_of(stream);
  for (Nanoseconds& time : times) time = end = std::max(time, end);
  report.advance(stream, end);

  const size_t count = work.parts.size();
  const TimingReport::Origin origin{work.piece, times.size() != count + 1};
  const auto start_of = [&](size_t part) {
    return origin.is_share ? times[0] + static_cast<Nanoseconds>((end - times[0]) * part / count) : times[part];
  };
  const TimingReport::Track pieces = work.piece != 0 ? track_of(*work.laps, TimingReport::TrackKind::kPieces) : 0;
  const bool has_span = work.piece != 0 && report.begin_span(work.piece_label, pieces, times[0], {work.piece, false});
  for (size_t part = 0; part < count; ++part) {
    const TimingReport::Label label = work.parts[part];
    if (report.is_kernel(label)) {
      report.add_kernel(label, stream, start_of(part), start_of(part + 1), origin);
    } else if (report.begin_span(label, pieces, start_of(part), origin)) {
      report.end_span(pieces, start_of(part + 1));
    }
  }
  if (has_span) report.end_span(pieces, end);
}

}  // namespace cudart_lite_impl
