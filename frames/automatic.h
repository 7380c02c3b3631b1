// Automatic frames: each context has a frame over all streams that opens with its first work and belongs to no thread.
// Thread-safe.
#pragma once

#include "driver/context.h"

namespace cudart_lite_impl {

// Whether work may be recorded in them.
inline std::atomic<bool> automatic_frames_record{false};

// The frames' hooks must be installed. They stay off, with no error, if they could change a result.
cudaError_t turn_automatic_frames_on();
// If their work cannot be submitted, they keep it and record no more.
cudaError_t turn_automatic_frames_off();

// Stops their recording for good if the process has gained another library. Returns whether they still record.
bool check_automatic_frames();

// Does nothing if the context has a frame over all streams.
void open_automatic_frame(const ContextRef& context);
// Opens the calling thread's frame over all streams, which takes the automatic one's place until it ends.
cudaError_t open_explicit_frame(const ContextRef& context);

}  // namespace cudart_lite_impl
