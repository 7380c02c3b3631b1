// Where the rest of the simulator meets stream capture.
#pragma once

#include <memory>

#include "simulator/core/stream.h"

namespace cudart_lite_impl::sim {

// Asked before work goes into a stream. It fails if the capture is invalid, or if this is the legacy stream and a
// blocking stream is being captured.
bool is_capturing(Stream& stream);
void capture_operation(Stream& stream, const std::shared_ptr<Operation>& operation);

// Stream-ordered allocation in a stream that is being captured.
CUdeviceptr capture_allocation(Stream& stream, size_t size, CUdevice device);
void capture_free(Stream& stream, CUdeviceptr address);

// Asked on every record and wait. True if the capture has dealt with it.
bool capture_event_record(Event& event, Stream& stream, unsigned flags);
bool capture_event_wait(Stream& stream, Event& event, unsigned flags);

// Each fails, and invalidates the capture, if waiting for or querying its argument would involve one.
void forbid_capture(Stream& stream);
void forbid_capture(Event& event);
void forbid_capture(Context& context);
// The same for a call that the thread's capture mode may rule out, such as cuMemAlloc.
void forbid_unsafe_call();

// The stream is being destroyed.
void abandon_capture(Stream& stream);

}  // namespace cudart_lite_impl::sim
