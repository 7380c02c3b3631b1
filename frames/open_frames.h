// Beginning, flushing and ending frames.
#pragma once

#include "cudart_lite/cudart_lite.h"
#include "driver/driver.h"

namespace cudart_lite_impl {

// These need ensure_driver() first. `stream` may be cudartLiteAllStreams.
cudaError_t begin_frame(CUstream stream);
cudaError_t flush_frame(CUstream stream);
// The frame is closed even if submitting it fails.
cudaError_t end_frame(CUstream stream);

cudaError_t set_automatic_frames(bool on);
// Turns them on if CUDART_LITE_FRAMES asks for it, unless the program has chosen.
void apply_frames_setting();

}  // namespace cudart_lite_impl
