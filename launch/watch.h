// Launch callbacks, checked mode and the profiler. Unused, together they cost a launch one branch.
#pragma once

#include "launch/launch.h"

namespace cudart_lite_impl {

enum Watcher : unsigned {
  kWatchCallbacks = 1,
  kWatchProfiler = 2,
  kWatchFirstLaunch = 4,  // sends the first launch this way, to read CUDART_LITE_TRACE
  kWatchStreams = 8,      // the program launches on other contexts' streams, so each launch asks whose its stream is
};
inline std::atomic<unsigned> watchers{kWatchFirstLaunch};

inline bool is_watched(const Instance& instance) {
  return ((watchers.load(std::memory_order_relaxed) & ~kWatchStreams) | static_cast<unsigned>(instance.checked)) != 0;
}

cudaError_t launch_watched(const Launch& launch, const Target& target);

void set_launch_callbacks(cudartLiteLaunchCallback before, cudartLiteLaunchCallback after, void* user_data);

}  // namespace cudart_lite_impl
