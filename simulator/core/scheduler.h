// Decides when stream work runs: as late as the rules allow, so that a missing synchronisation shows.
//
// Work runs when a call waits for it or for work that depends on it, when it has been polled a few times, when its
// stream's queue is full, or when it has been left for a second or two. Any function here but advance(), reached() and
// the queries may let go of the lock.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "simulator/core/stream.h"

namespace cudart_lite_impl::sim {

// On a GPU, an event on a blocking stream does not wait for the legacy stream.
enum class Queued : uint8_t { kWork, kEvent };

// See cudartLiteSimulatorRunAhead.
inline constinit bool runs_ahead = false;

// Adds work to the stream, ordered against the legacy stream as the rules say, and returns the point after it.
Point enqueue(Stream& stream, std::shared_ptr<Operation> operation, std::vector<Point> after = {},
              Queued what = Queued::kWork);

bool reached(const Point& point);
// Runs what the point needs, as far as that goes without waiting. True if it is reached.
bool advance(const Point& point);
// Whether the points are reached, for a query. `polls` counts the queries; the first few run nothing.
bool poll(const std::vector<Point>& points, unsigned& polls);
void finish(const std::vector<Point>& points);

// What a wait for the stream waits for. For the legacy stream that includes the blocking streams.
std::vector<Point> all_work_of(Stream& stream);
// The ends of all the context's streams, the most recently used first.
std::vector<Point> all_work_of(const Context& context);
bool has_work(const Context& context);
// In the stream with that id, or else in any.
bool has_unfinished_kernel(std::optional<uint64_t> stream_id);
void finish_work(const Context& context);
void finish_all_work();

size_t count_operations();

}  // namespace cudart_lite_impl::sim
