// Times launches on the GPU, with a pair of events around each.
#pragma once

#include "launch/launch.h"

namespace cudart_lite_impl {

void start_profiler();
void stop_profiler();
// Starts it if CUDART_LITE_TRACE names a file, which is then written at exit.
void start_trace_from_environment();

cudaError_t submit_timed(const Launch& launch, const Target& target);

// Waits for the timed launches and reads their events. Call it before their context goes, or they are lost.
void collect_timings();
// `path` is null for standard output.
cudaError_t write_profile(cudartLiteProfileFormat format, const char* path);

}  // namespace cudart_lite_impl
