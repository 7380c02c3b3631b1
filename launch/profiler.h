// Starts, stops and writes the profile, and times the launches that no frame records. frames/tracing.h does the rest.
#pragma once

#include "launch/watch.h"

namespace cudart_lite_impl {

inline bool is_profiling() { return (watchers.load(std::memory_order_relaxed) & kWatchProfiler) != 0; }

// Both submit what frames hold, so that the profile has just the work that was asked for in between.
void start_profiler();
void stop_profiler();
// Starts it if CUDART_LITE_TRACE names a file, which is then written at exit.
void start_trace_from_environment();

// Tells the profile which scene launches the kernel, since a frame may send it later and on any thread.
void note_scene_of_launch(const Launch& launch, const Target& target);
// Does what launch_untimed() does.
cudaError_t launch_timed(const Launch& launch, const Target& target);
// Of a CUfunction or CUkernel that the driver has launched. Unlike kernel_name(), it leaves frames alone.
std::string name_of_launched(const void* handle);

// Waits for the timed work of a context, or of all, and reads its events. Call it before the context goes, or they are
// lost.
void collect_timings(CUcontext context = nullptr);
// `path` is null for standard output.
cudaError_t write_profile(cudartLiteProfileFormat format, const char* path);

}  // namespace cudart_lite_impl
