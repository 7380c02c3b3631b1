// A recorded command as the driver call that it stands for.
#pragma once

#include "driver/driver.h"
#include "frames/piece.h"

namespace cudart_lite_impl {

cudaError_t call_plainly(const Piece& piece, const Command& command, CUstream stream);

}  // namespace cudart_lite_impl
