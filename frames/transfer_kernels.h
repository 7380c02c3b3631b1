// Loads the built-in kernels that do small copies and fills. Frames work without them, more slowly.
#pragma once

#include <chrono>
#include <optional>

#include "driver/context.h"
#include "frames/transfer_batch.h"

namespace cudart_lite_impl {

// Nothing if they are not loaded in the context.
std::optional<TransferKernels> transfer_kernels_in(ContextId context);

// Both need the context to be current. Loading waits for every running kernel.
void load_transfer_kernels(const ContextRef& context);
// Does so only if the context's work ends within `patience`, since a kernel may be waiting for what is still to be
// launched. Of calls that fail to, it ignores more and more.
void load_transfer_kernels_if_idle(const ContextRef& context, std::chrono::microseconds patience);

}  // namespace cudart_lite_impl
