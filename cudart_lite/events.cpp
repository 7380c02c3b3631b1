// Events. An event knows its context, so only creating and recording one need a current context.
#include "cudart_lite/entry.h"
#include "cudart_lite/same_layout.h"
#include "driver/known_values.h"
#include "launch/frame_hooks.h"

using namespace cudart_lite_impl;

static_assert(same_value(cudaEventBlockingSync, CU_EVENT_BLOCKING_SYNC) &&
              same_value(cudaEventDisableTiming, CU_EVENT_DISABLE_TIMING) &&
              same_value(cudaEventInterprocess, CU_EVENT_INTERPROCESS) &&
              same_value(cudaEventRecordExternal, CU_EVENT_RECORD_EXTERNAL));

namespace {

cudaError_t record_event(cudaEvent_t event, cudaStream_t stream) {
  TRY(prepare_for_event(stream));
  if (const Recorded recorded = offer(EventWork{EventWork::Kind::kRecord, event, stream})) return *recorded;
  return cu::EventRecord(event, stream);
}

}  // namespace

extern "C" {

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return entry([&] { return cu::EventCreate(event, CU_EVENT_DEFAULT); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return entry([&] {
    TRY(check_flags(flags, cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess));
    return cu::EventCreate(event, flags);
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return entry_to_free([&] {
    TRY(forget_event(event));
    return cu::EventDestroy(event);
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return entry(stream, [&] { return record_event(event, stream); });
}
cudaError_t cudaEventRecord_ptsz(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecord(event, per_thread(stream));
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return entry(stream, [&] {
    TRY(check_flags(flags, cudaEventRecordExternal));
    return flags == 0 ? record_event(event, stream) : cu::EventRecordWithFlags(event, stream, flags);
  });
}
cudaError_t cudaEventRecordWithFlags_ptsz(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return cudaEventRecordWithFlags(event, per_thread(stream), flags);
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return entry_without_context([&] { return cu::EventQuery(event); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return entry_without_context([&] { return cu::EventSynchronize(event); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return entry_without_context([&] {
    TRY(require(milliseconds, "ms"));
    if (cu::EventElapsedTime_v2.available()) return cu::EventElapsedTime_v2(milliseconds, start, end);
    return cu::EventElapsedTime(milliseconds, start, end);
  });
}

#if CUDART_VERSION >= 12080 && CUDART_VERSION < 13000
cudaError_t cudaEventElapsedTime_v2(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return cudaEventElapsedTime(milliseconds, start, end);
}
#endif

}  // extern "C"
