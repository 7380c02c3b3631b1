#include "simulator/core/stream.h"

#include "simulator/core/capture.h"
#include "simulator/core/scheduler.h"

namespace cudart_lite_impl::sim {
namespace {

constinit uint64_t last_stream_id = 0;

// The thread owns its streams, and ends their handles when it exits.
std::shared_ptr<Stream> owned_by_thread(Stream& stream) {
  return {&stream, [kept = share(stream)](Stream* ending) { destroy(*ending); }};
}

Stream& per_thread_stream(Context& context) {
  auto& streams = this_thread().streams;
  std::erase_if(streams, [](const auto& stream) { return stream->destroyed; });
  for (const auto& stream : streams) {
    if (stream->context.get() == &context) return pin(stream);
  }
  return *streams.emplace_back(owned_by_thread(create<Stream>(&context, Stream::Role::kPerThread)));
}

}  // namespace

Stream::Stream(Role stream_role) : role(stream_role), id(++last_stream_id) {}

void Stream::release() { abandon_capture(*this); }

Stream& get_stream(CUstream handle) {
  if (handle == nullptr) handle = this_thread().per_thread_call ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  if (handle == CU_STREAM_LEGACY) return pin(current_context().legacy_stream);
  if (handle == CU_STREAM_PER_THREAD) return per_thread_stream(current_context());
  auto& stream = get<Stream>(handle);
  usable(*stream.context);
  return stream;
}

Event& get_event(CUevent handle) {
  auto& event = get<Event>(handle);
  usable(*event.context);
  return event;
}

void submit(Stream& stream, std::shared_ptr<Operation> operation) {
  if (is_capturing(stream)) {
    capture_operation(stream, operation);
  } else {
    enqueue(stream, std::move(operation));
  }
}

void record_event(Event& event, Stream& stream) {
  const auto stamp = std::make_shared<Timestamp>();
  // The stream's queue must not keep the stamp, which keeps the stream.
  const auto note_time = std::make_shared<Action>([weak = std::weak_ptr(stamp)] {
    if (const auto live = weak.lock()) live->time = std::chrono::steady_clock::now();
  });
  stamp->point = enqueue(stream, note_time, {}, Queued::kEvent);
  event.recorded = stamp;
}

void synchronize(Stream& stream) {
  finish(all_work_of(stream));
  usable(*stream.context);
}

void synchronize(Context& context) {
  finish_work(context);
  usable(context);
}

}  // namespace cudart_lite_impl::sim
