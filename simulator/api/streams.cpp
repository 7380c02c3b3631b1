// Streams, events, callbacks and host functions.
#include <algorithm>
#include <cstring>

#include "simulator/core/capture.h"
#include "simulator/core/entry.h"
#include "simulator/core/host_call.h"
#include "simulator/core/launch.h"
#include "simulator/core/pool.h"
#include "simulator/core/scheduler.h"

namespace cudart_lite_impl::sim {
namespace {

void stream_create_with_priority(CUstream* handle, unsigned flags, int priority) {
  Context& context = current_context();
  require(handle != nullptr && flags <= CU_STREAM_NON_BLOCKING);
  auto& stream = create<Stream>(&context);
  stream.flags = flags;
  stream.priority = std::clamp(priority, kGreatestPriority, kLeastPriority);
  *handle = stream.as<CUstream>();
}

void stream_create(CUstream* handle, unsigned flags) { stream_create_with_priority(handle, flags, kLeastPriority); }

void stream_destroy(CUstream handle) {
  auto& stream = get<Stream>(handle);
  usable(*stream.context);
  destroy(stream);
}

const Stream& stream_outside_capture(CUstream handle) {
  Stream& stream = get_stream(handle);
  forbid_capture(stream);
  return stream;
}

// It may be under capture itself, but not be the legacy stream while that would wait for one.
const Stream& stream_beside_capture(CUstream handle) {
  Stream& stream = get_stream(handle);
  if (stream.role == Stream::Role::kLegacy) forbid_capture(stream);
  return stream;
}

void stream_get_flags(CUstream handle, unsigned* flags) { required(flags) = stream_outside_capture(handle).flags; }
void stream_get_id(CUstream handle, unsigned long long* id) { required(id) = stream_outside_capture(handle).id; }

void stream_get_priority(CUstream handle, int* priority) {
  required(priority) = stream_beside_capture(handle).priority;
}

void stream_get_device(CUstream handle, CUdevice* device) {
  required(device) = stream_outside_capture(handle).context->device.ordinal;
}

void stream_get_ctx(CUstream handle, CUcontext* context) {
  required(context) = get_stream(handle).context->as<CUcontext>();
}

void stream_get_ctx_12050(CUstream handle, CUcontext* context, CUgreenCtx* green) {
  stream_get_ctx(handle, context);
  set_optional(green, nullptr);
}

void stream_get_attribute(CUstream handle, CUstreamAttrID id, CUstreamAttrValue* value) {
  const Stream& stream = stream_beside_capture(handle);
  require(value != nullptr);
  if (const auto set = stream.attributes.find(id); set != stream.attributes.end()) {
    *value = set->second;
    return;
  }
  switch (id) {
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
      value->accessPolicyWindow = {};
      break;
    case CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY:
      memset(&value->syncPolicy, 0xFF, sizeof value->syncPolicy);  // the driver's "not set", which has no name
      break;
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
      value->priority = stream.priority;
      break;
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
      value->memSyncDomainMap = {0, 1};
      break;
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
      value->memSyncDomain = CU_LAUNCH_MEM_SYNC_DOMAIN_DEFAULT;
      break;
    default:
      fail(CUDA_ERROR_INVALID_VALUE);
  }
}

void stream_set_attribute(CUstream handle, CUstreamAttrID id, const CUstreamAttrValue* value) {
  Stream& stream = get_stream(handle);
  require(value != nullptr);
  switch (id) {
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
      stream.priority = std::clamp(value->priority, kGreatestPriority, kLeastPriority);
      return;
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
    case CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
      check_launch_attribute(id, *value);
      stream.attributes[id] = *value;
      return;
    default:
      fail(CUDA_ERROR_INVALID_VALUE);
  }
}

void stream_copy_attributes(CUstream to_handle, CUstream from_handle) {
  Stream& to = get_stream(to_handle);
  const Stream& from = get_stream(from_handle);
  require(to.context == from.context);
  to.attributes = from.attributes;
  to.priority = from.priority;
}

void stream_query(CUstream handle) {
  Stream& stream = get_stream(handle);
  forbid_capture(stream);
  forbid_unsafe_call();
  const bool done = poll(all_work_of(stream), stream.polls);
  if (done) stream.polls = 0;
  usable(*stream.context);
  require(done, CUDA_ERROR_NOT_READY);
}

void stream_synchronize(CUstream handle) {
  Stream& stream = get_stream(handle);
  forbid_capture(stream);
  forbid_unsafe_call();
  synchronize(stream);
  trim_pools();
}

void stream_wait_event(CUstream stream_handle, CUevent event_handle, unsigned flags) {
  Stream& stream = get_stream(stream_handle);
  Event& event = get_event(event_handle);
  require(flags <= CU_EVENT_WAIT_EXTERNAL);
  if (capture_event_wait(stream, event, flags)) return;
  if (event.recorded && !reached(event.recorded->point))
    enqueue(stream, nullptr, {event.recorded->point}, Queued::kEvent);
}

void stream_add_callback(CUstream handle, CUstreamCallback callback, void* data, unsigned flags) {
  Stream& stream = get_stream(handle);
  require(callback != nullptr && flags == 0);
  forbid_capture(stream);
  submit(stream, std::make_shared<CallbackOperation>(callback, handle, data));
}

void launch_host_func(CUstream handle, CUhostFn function, void* data) {
  Stream& stream = get_stream(handle);
  require(function != nullptr);
  submit(stream, std::make_shared<HostOperation>(CUDA_HOST_NODE_PARAMS{function, data}));
}

void event_create(CUevent* handle, unsigned flags) {
  Context& context = current_context();
  require(handle != nullptr && flags <= (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS));
  require((flags & CU_EVENT_INTERPROCESS) == 0 || (flags & CU_EVENT_DISABLE_TIMING) != 0);
  auto& event = create<Event>(&context);
  event.flags = flags;
  *handle = event.as<CUevent>();
}

void event_destroy(CUevent handle) { destroy(get_event(handle)); }

void event_record_with_flags(CUevent event_handle, CUstream stream_handle, unsigned flags) {
  Event& event = get_event(event_handle);
  Stream& stream = get_stream(stream_handle);
  require(event.context == stream.context, CUDA_ERROR_INVALID_HANDLE);
  require(flags <= CU_EVENT_RECORD_EXTERNAL);
  if (!capture_event_record(event, stream, flags)) record_event(event, stream);
}

void event_record(CUevent event, CUstream stream) { event_record_with_flags(event, stream, CU_EVENT_RECORD_DEFAULT); }

// The event is recorded in a stream of its own, which waits for all the others and holds none of them up.
void ctx_record_event(CUcontext context_handle, CUevent event_handle) {
  Context& context = get_context(context_handle);
  Event& event = get_event(event_handle);
  require(event.context.get() == &context, CUDA_ERROR_INVALID_HANDLE);
  forbid_capture(context);
  std::vector<Point> work = all_work_of(context);
  const bool idle = work.empty();
  auto& stream = create<Stream>(&context);
  stream.flags = CU_STREAM_NON_BLOCKING;
  enqueue(stream, nullptr, std::move(work));
  event.capture = nullptr;
  record_event(event, stream);
  if (idle) advance(stream.end());
  destroy(stream);
}

// Whether the event has happened, which the caller may be polling for.
bool poll_event(Event& event) {
  forbid_capture(event);
  forbid_unsafe_call();
  if (!event.recorded) return true;
  Timestamp& stamp = pin(event.recorded);
  const bool done = poll({stamp.point}, stamp.polls);
  usable(*event.context);
  return done;
}

void event_query(CUevent handle) { require(poll_event(get_event(handle)), CUDA_ERROR_NOT_READY); }

void event_synchronize(CUevent handle) {
  Event& event = get_event(handle);
  forbid_capture(event);
  forbid_unsafe_call();
  if (event.recorded) finish({event.recorded->point});
  usable(*event.context);
  trim_pools();
}

void event_elapsed_time(float* milliseconds, CUevent start_handle, CUevent end_handle) {
  require(milliseconds != nullptr, CUDA_ERROR_INVALID_HANDLE);
  Event& start = get_event(start_handle);
  Event& end = get_event(end_handle);
  for (Event* event : {&start, &end}) {
    forbid_capture(*event);
    require(event->recorded && (event->flags & CU_EVENT_DISABLE_TIMING) == 0, CUDA_ERROR_INVALID_HANDLE);
  }
  require(start.context == end.context, CUDA_ERROR_INVALID_HANDLE);
  const Timestamp& first = pin(start.recorded);
  const Timestamp& last = pin(end.recorded);
  require(poll_event(end) && poll_event(start), CUDA_ERROR_NOT_READY);
  *milliseconds = std::chrono::duration<float, std::milli>(last.time - first.time).count();
}

}  // namespace

EXPORT(cuStreamCreate, 2000, "", stream_create);
EXPORT(cuStreamCreateWithPriority, 5050, "", stream_create_with_priority);
EXPORT(cuStreamDestroy, 4000, "_v2", stream_destroy);
EXPORT_PTSZ(cuStreamGetFlags, 5050, "", stream_get_flags);
EXPORT_PTSZ(cuStreamGetPriority, 5050, "", stream_get_priority);
EXPORT_PTSZ(cuStreamGetId, 12000, "", stream_get_id);
EXPORT_PTSZ(cuStreamGetDevice, 12080, "", stream_get_device);
EXPORT_PTSZ(cuStreamGetCtx, 9020, "", stream_get_ctx);
EXPORT_PTSZ(cuStreamGetCtx, 12050, "_v2", stream_get_ctx_12050);
EXPORT_PTSZ(cuStreamGetAttribute, 11000, "", stream_get_attribute);
EXPORT_PTSZ(cuStreamSetAttribute, 11000, "", stream_set_attribute);
EXPORT_PTSZ(cuStreamCopyAttributes, 11000, "", stream_copy_attributes);
EXPORT_PTSZ(cuStreamQuery, 2000, "", stream_query);
EXPORT_PTSZ(cuStreamSynchronize, 2000, "", stream_synchronize);
EXPORT_PTSZ(cuStreamWaitEvent, 3020, "", stream_wait_event);
EXPORT_PTSZ(cuStreamAddCallback, 5000, "", stream_add_callback);
EXPORT_PTSZ(cuLaunchHostFunc, 10000, "", launch_host_func);
EXPORT(cuEventCreate, 2000, "", event_create);
EXPORT(cuEventDestroy, 4000, "_v2", event_destroy);
EXPORT_PTSZ(cuEventRecord, 2000, "", event_record);
EXPORT_PTSZ(cuEventRecordWithFlags, 11010, "", event_record_with_flags);
EXPORT(cuCtxRecordEvent, 12050, "", ctx_record_event);
EXPORT(cuEventQuery, 2000, "", event_query);
EXPORT(cuEventSynchronize, 2000, "", event_synchronize);
EXPORT(cuEventElapsedTime, 2000, "", event_elapsed_time);
EXPORT(cuEventElapsedTime, 12080, "_v2", event_elapsed_time);

}  // namespace cudart_lite_impl::sim
