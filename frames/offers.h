// Takes the work that entry points offer, and records it where a frame can.
#pragma once

#include "launch/frame_hooks.h"

namespace cudart_lite_impl {

extern const FrameHooks kFrameHooks;
cudaError_t submit_before_unrecorded_call(const CallOrder& order);

}  // namespace cudart_lite_impl
