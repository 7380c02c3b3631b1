// Streams and events.
#pragma once

#include <cuda.h>

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "simulator/core/context.h"
#include "simulator/core/operation.h"

namespace cudart_lite_impl::sim {

inline constexpr int kLeastPriority = 0;
inline constexpr int kGreatestPriority = -5;

struct EventCapture;
struct StreamCapture;

// The place in a stream after its first `count` operations. With no stream it has always been reached.
struct Point {
  std::shared_ptr<Stream> stream;
  uint64_t count = 0;
};

struct Work {
  std::shared_ptr<Operation> operation;  // null if it only waits
  std::vector<Point> after;              // in other streams
};

struct Stream : Object {
  enum class Role : uint8_t { kCreated, kLegacy, kPerThread };

  explicit Stream(Role stream_role = Role::kCreated);
  const char* kind() const override { return role == Role::kCreated ? "streams" : nullptr; }
  void release() override;

  // Whether it and the legacy stream wait for each other.
  bool is_blocking() const { return (flags & CU_STREAM_NON_BLOCKING) == 0; }
  Point end() { return {share(*this), completed + queue.size()}; }

  const Role role;
  const uint64_t id;
  unsigned flags = 0;
  int priority = 0;
  std::map<CUstreamAttrID, CUstreamAttrValue> attributes;
  std::deque<Work> queue;
  uint64_t completed = 0;
  uint64_t last_submission = 0;  // orders streams by when they were last given work
  unsigned polls = 0;            // queries since it was last idle
  std::shared_ptr<StreamCapture> capture;
};

// One recording of an event.
struct Timestamp {
  Point point;
  std::chrono::steady_clock::time_point time;  // once the point is reached
  unsigned polls = 0;
};

struct Event : Object {
  const char* kind() const override { return "events"; }

  unsigned flags = 0;
  std::shared_ptr<Timestamp> recorded;  // the latest recording, if any
  std::shared_ptr<EventCapture> capture;
};

// The stream that a handle names, in a usable context. Null is the legacy stream, or in a per-thread call the thread's.
Stream& get_stream(CUstream handle);
// Fails unless the event's context is usable.
Event& get_event(CUevent handle);

// Queues the operation, or records it if the stream is being captured.
void submit(Stream& stream, std::shared_ptr<Operation> operation);
// Queues a recording of the event, outside any capture.
void record_event(Event& event, Stream& stream);

// Each waits, then fails with the sticky error if there is one.
void synchronize(Stream& stream);
void synchronize(Context& context);

}  // namespace cudart_lite_impl::sim
