// Finds code in the process whose CUDA work does not pass through this copy of cudart_lite.
#pragma once

namespace cudart_lite_impl {

// What else in the process can submit CUDA work, as a phrase that names it ("libcublas.so.13 (cuBLAS)"), or null.
// The text is never freed or changed, and once there is an answer it stays. Thread-safe, never throws; when nothing
// has been loaded since the last call it takes well under 100 ns and no allocation. Any of our locks may be held.
const char* other_library_with_gpu_work();

// For a frame that the host begins. It logs once in the process, and looks only if the warning would go anywhere.
void warn_of_other_libraries();

}  // namespace cudart_lite_impl
