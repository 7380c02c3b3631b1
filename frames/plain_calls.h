// A recorded command as the driver call that it stands for.
#pragma once

#include "frames/piece.h"
#include "launch/frame_hooks.h"

namespace cudart_lite_impl {

cudaError_t call_plainly(const Piece& piece, const Command& command, CUstream stream);
cudaError_t call_plainly(const EventWork& work);

}  // namespace cudart_lite_impl
