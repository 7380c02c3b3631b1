#include "simulator/core/scheduler.h"

#include <algorithm>
#include <chrono>
#include <new>
#include <thread>

#include "simulator/core/host.h"

namespace cudart_lite_impl::sim {
namespace {

using std::chrono::steady_clock;

constexpr size_t kQueueCapacity = 1024;
constexpr unsigned kIdlePolls = 3;
constexpr auto kRetryTime = std::chrono::microseconds(500);
// A wait that lasts this long may be for another stream's kernel or host function, so those then run too.
constexpr auto kStallTime = std::chrono::milliseconds(100);
constexpr auto kNeglectTime = std::chrono::seconds(1);

// The streams whose queues are not empty. This keeps a destroyed stream until its work is done.
auto& busy_streams = *new std::vector<std::shared_ptr<Stream>>;
constinit uint64_t submissions = 0;
constinit bool watchdog_running = false;

template <class Predicate>
std::vector<Point> ends_of_busy_streams(Predicate wanted) {
  std::vector<Point> ends;
  for (const auto& stream : busy_streams) {
    if (wanted(*stream)) ends.push_back(stream->end());
  }
  // Running the newest work first is the order most likely to upset a missing dependency.
  std::ranges::sort(ends, std::greater(), [](const Point& end) { return end.stream->last_submission; });
  return ends;
}

std::vector<Point> all_work() {
  return ends_of_busy_streams([](const Stream&) { return true; });
}

bool advance_all(const std::vector<Point>& points) {
  bool done = true;
  for (const Point& point : points) done = advance(point) && done;
  return done;
}

void set_fault(Context& context, CUresult result, const std::string& sentence) {
  if (context.fault != CUDA_SUCCESS) return;
  context.fault = result;
  if (!sentence.empty()) report(sentence);
}

bool run_operation(Operation& operation, Context& context) {
  if (context.fault != CUDA_SUCCESS && !operation.runs_after_fault()) return true;
  try {
    return operation.run(context);
  } catch (const Fault& fault) {
    set_fault(context, fault.result, fault.sentence);
  } catch (const Error& error) {
    set_fault(context, error.result, "");
  } catch (const std::exception&) {
    set_fault(context, CUDA_ERROR_OUT_OF_MEMORY, "");
  }
  return true;
}

// A program may wait for a host function, or watch pinned memory, without calling the driver again.
[[noreturn]] void run_neglected_work() {
  block_signals();
  std::vector<Point> seen;
  while (true) {
    std::this_thread::sleep_for(kNeglectTime);
    const Lock lock;
    try {
      const PinScope pins;
      while (!advance_all(seen)) {
        advance_all(all_work());
        wait_unlocked(kRetryTime);
      }
      seen = all_work();
    } catch (const std::bad_alloc&) {
      seen.clear();
    }
  }
}

void start_watchdog() {
  if (watchdog_running) return;
  std::thread(run_neglected_work).detach();
  watchdog_running = true;
}

std::vector<Point> implicit_dependencies(Stream& stream) {
  const auto& legacy = stream.context->legacy_stream;
  if (stream.role == Stream::Role::kLegacy) {
    return ends_of_busy_streams([&](const Stream& other) {
      return other.context == stream.context && &other != &stream && other.is_blocking();
    });
  }
  if (stream.is_blocking() && legacy && !legacy->queue.empty()) return {legacy->end()};
  return {};
}

}  // namespace

Point enqueue(Stream& stream, std::shared_ptr<Operation> operation, std::vector<Point> after, Queued what) {
  start_watchdog();
  if (stream.queue.size() >= kQueueCapacity) finish({{share(stream), stream.completed + 1}});
  if (what == Queued::kWork || stream.role == Stream::Role::kLegacy) {
    for (Point& point : implicit_dependencies(stream)) after.push_back(std::move(point));
  }
  busy_streams.reserve(busy_streams.size() + 1);
  stream.queue.push_back({std::move(operation), std::move(after)});
  if (stream.queue.size() == 1) busy_streams.push_back(share(stream));
  stream.last_submission = ++submissions;
  if (runs_ahead && what == Queued::kWork) {
    const Point submitted = stream.end();
    stream.queue.emplace_back();
    advance(submitted);
  }
  return stream.end();
}

bool reached(const Point& point) { return !point.stream || point.stream->completed >= point.count; }

bool advance(const Point& point) {
  while (!reached(point)) {
    Stream& stream = *point.stream;
    const Work& work = stream.queue.front();
    if (!advance_all(work.after)) return false;
    if (work.operation && !run_operation(*work.operation, *stream.context)) return false;
    stream.queue.pop_front();
    ++stream.completed;
    if (stream.queue.empty()) {
      stream.polls = 0;
      std::erase(busy_streams, point.stream);
    }
  }
  return true;
}

bool poll(const std::vector<Point>& points, unsigned& polls) {
  if (std::ranges::all_of(points, reached)) return true;
  if (++polls <= kIdlePolls) return false;
  if (advance_all(points)) return true;
  // A caller that polls in a tight loop would otherwise keep the lock from the host function that it waits for.
  wait_unlocked(kRetryTime);
  return false;
}

void finish(const std::vector<Point>& points) {
  const auto start = steady_clock::now();
  while (!advance_all(points)) {
    if (steady_clock::now() - start > kStallTime) advance_all(all_work());
    wait_unlocked(kRetryTime);
  }
}

std::vector<Point> all_work_of(Stream& stream) {
  std::vector<Point> points = {stream.end()};
  if (stream.role == Stream::Role::kLegacy) {
    for (Point& point : implicit_dependencies(stream)) points.push_back(std::move(point));
  }
  return points;
}

std::vector<Point> all_work_of(const Context& context) {
  return ends_of_busy_streams([&](const Stream& stream) { return stream.context.get() == &context; });
}

bool has_work(const Context& context) { return !all_work_of(context).empty(); }
void finish_work(const Context& context) { finish(all_work_of(context)); }
void finish_all_work() { finish(all_work()); }

bool has_unfinished_kernel(std::optional<uint64_t> stream_id) {
  const auto is_kernel = [](const Work& work) { return work.operation && work.operation->has_kernel_to_run(); };
  return std::ranges::any_of(busy_streams, [&](const auto& stream) {
    return stream_id.value_or(stream->id) == stream->id && std::ranges::any_of(stream->queue, is_kernel);
  });
}

size_t count_operations() {
  size_t count = 0;
  for (const auto& stream : busy_streams) count += stream->queue.size();
  return count;
}

}  // namespace cudart_lite_impl::sim
