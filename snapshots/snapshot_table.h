// The snapshots that exist. A handle is a serial number, as a scene's is. These need ensure_driver() first.
#pragma once

#include "cudart_lite/cudart_lite.h"
#include "driver/types.h"

namespace cudart_lite_impl {

// A null `snapshot` stays null after a failure.
cudaError_t save_scene(cudartLiteScene_t scene, cudartLiteSnapshot_t& snapshot, CUstream stream);
cudaError_t restore_scene(cudartLiteScene_t scene, cudartLiteSnapshot_t snapshot, CUstream stream);
cudaError_t size_of_snapshot(cudartLiteSnapshot_t snapshot, size_t& bytes);
// After an error it still exists, and may be destroyed again.
cudaError_t destroy_snapshot(cudartLiteSnapshot_t snapshot);

}  // namespace cudart_lite_impl
