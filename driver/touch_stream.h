// Makes a blocking stream take up its wait for the legacy stream. The driver does that only for work: neither an event
// on the stream nor a wait for it does.
#pragma once

#include "driver/context.h"

namespace cudart_lite_impl {

// Fills a word that nothing reads, of which each context has one. The stream's context is current.
cudaError_t touch_stream(CUstream stream);
// Allocates that word now, so that a wait still works once memory is full.
cudaError_t prepare_touches(const ContextRef& context);

}  // namespace cudart_lite_impl
