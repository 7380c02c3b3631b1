#include "launch/profiler.h"

#include <chrono>
#include <list>

#include "base/exceptions.h"
#include "base/fork.h"
#include "base/global.h"
#include "base/log.h"
#include "base/output.h"
#include "base/settings.h"
#include "launch/launch_errors.h"
#include "launch/timing_report.h"
#include "launch/watch.h"

namespace cudart_lite_impl {
namespace {

// An event that outlives its context safely.
class TimingEvent {
 public:
  TimingEvent() = default;
  TimingEvent(const TimingEvent&) = delete;
  TimingEvent& operator=(const TimingEvent&) = delete;
  ~TimingEvent() {
    if (handle_ != nullptr && context_.is_alive())
      clean_up("destroying an event", [&] { return cu::EventDestroy(handle_); });
  }

  cudaError_t create(const ContextRef& context) {
    context_ = context;
    return cu::EventCreate(&handle_, CU_EVENT_DEFAULT);
  }
  CUevent handle() const { return handle_; }
  const ContextRef& context() const { return context_; }

 private:
  ContextRef context_;
  CUevent handle_ = nullptr;
};

struct Timing {
  std::shared_ptr<TimingEvent> start = std::make_shared<TimingEvent>();
  TimingEvent end;
  std::chrono::steady_clock::time_point submitted = std::chrono::steady_clock::now();
  TimingReport::Span span{};
};

// Elapsed times are floats, so a context's clock moves to a later event before they lose precision.
struct ContextClock {
  std::shared_ptr<TimingEvent> origin;
  double origin_us = 0;
};

struct Profiler {
  std::mutex mutex;
  std::chrono::steady_clock::time_point started;
  TimingReport report;
  std::list<Timing> pending;
  std::map<ContextId, ContextClock> clocks;

  void release() {
    report = {};
    pending.clear();
    clocks.clear();
  }

  cudaError_t read(Timing& timing);
  void collect(bool wait);
};

cudaError_t Profiler::read(Timing& timing) {
  float duration_ms = 0;
  float offset_ms = 0;
  TRY(cu::EventElapsedTime(&duration_ms, timing.start->handle(), timing.end.handle()));
  ContextClock& clock = clocks[timing.end.context().id];
  if (!clock.origin)
    clock = {timing.start, std::chrono::duration<double, std::micro>(timing.submitted - started).count()};
  TRY(cu::EventElapsedTime(&offset_ms, clock.origin->handle(), timing.start->handle()));
  timing.span.start_us = clock.origin_us + 1000.0 * offset_ms;
  timing.span.duration_us = 1000.0 * duration_ms;
  if (offset_ms > 100) clock = {timing.start, timing.span.start_us};
  report.add(timing.span);
  return cudaSuccess;
}

void Profiler::collect(bool wait) {
  const RelaxedCapture relaxed;
  for (; !pending.empty(); pending.pop_front()) {
    Timing& timing = pending.front();
    if (!timing.end.context().is_alive()) continue;
    cudaError_t error = wait ? cu::EventSynchronize(timing.end.handle()) : cu::EventQuery(timing.end.handle());
    if (error == cudaErrorNotReady) return;
    if (error == cudaSuccess) error = read(timing);
    log_if_failed(error, "timing a launch");
  }
}

std::atomic<bool> profiler_used{false};

// What CUDART_LITE_TRACE asks for.
struct ExitTrace {
  ExitTrace();
  void release() { std::string().swap(path); }

  std::string path = trace_path();
};

cudaError_t write_exit_trace() {
  try {
    return write_profile(cudartLiteProfileTrace, global<ExitTrace>().path.c_str());
  } catch (...) {
    return fail_from_exception();
  }
}

ExitTrace::ExitTrace() {
  if (path.empty()) return;
  if ((watchers & kWatchProfiler) == 0) start_profiler();
  os::call_at_exit([] {
    const cudaError_t error = is_forked_child() ? cudaSuccess : write_exit_trace();
    // Whoever set the variable has asked to hear of it.
    if (error != cudaSuccess) fprintf(stderr, "cudart_lite: CUDART_LITE_TRACE: %s\n", sentence_for(error));
  });
}

}  // namespace

void start_profiler() {
  Profiler& profiler = global<Profiler>();
  const std::lock_guard lock(profiler.mutex);
  profiler.release();
  profiler.started = std::chrono::steady_clock::now();
  profiler_used = true;
  watchers |= kWatchProfiler;
}

void stop_profiler() { watchers &= ~kWatchProfiler; }

void start_trace_from_environment() { global<ExitTrace>(); }

cudaError_t submit_timed(const Launch& launch, const Target& target) {
  // Reading events in batches keeps the queries out of most launches.
  constexpr size_t kBatch = 256;
  const std::string name = kernel_name(target);
  const Instance& instance = *target.instance;
  std::list<Timing> one(1);
  Timing& timing = one.front();
  TRY(timing.start->create(instance.context));
  TRY(timing.end.create(instance.context));
  TRY(cu::EventRecord(timing.start->handle(), launch.stream));
  TRY(submit_launch(launch, target));
  TRY(cu::EventRecord(timing.end.handle(), launch.stream));

  Profiler& profiler = global<Profiler>();
  const std::lock_guard lock(profiler.mutex);
  const SceneSettings& scene = instance.scene->settings();
  timing.span.row = profiler.report.row_of(scene.handle, scene.name, name);
  // Each thread's own stream has the same handle.
  const void* stream = launch.stream == CU_STREAM_PER_THREAD ? static_cast<const void*>(&thread_scene) : launch.stream;
  timing.span.track = profiler.report.track_of(instance.context.id, stream);
  profiler.pending.splice(profiler.pending.end(), one);
  if (profiler.pending.size() % kBatch == 0) profiler.collect(false);
  return cudaSuccess;
}

void collect_timings() {
  if (!profiler_used) return;
  Profiler& profiler = global<Profiler>();
  const std::lock_guard lock(profiler.mutex);
  profiler.collect(true);
}

cudaError_t write_profile(cudartLiteProfileFormat format, const char* path) {
  if (format != cudartLiteProfileTable && format != cudartLiteProfileTrace) {
    return fail(cudaErrorInvalidValue, "%d is not a profile format", format);
  }
  collect_timings();
  return write_output(path, stdout, [&](FILE* file) {
    Profiler& profiler = global<Profiler>();
    const std::lock_guard lock(profiler.mutex);
    format == cudartLiteProfileTable ? profiler.report.write_table(file) : profiler.report.write_trace(file);
  });
}

}  // namespace cudart_lite_impl
