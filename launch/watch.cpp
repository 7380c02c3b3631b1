#include "launch/watch.h"

#include <utility>

#include "base/global.h"
#include "driver/captures.h"
#include "launch/frame_hooks.h"
#include "launch/launch_errors.h"
#include "launch/profiler.h"

namespace cudart_lite_impl {
namespace {

struct Callbacks {
  cudartLiteLaunchCallback before = nullptr;
  cudartLiteLaunchCallback after = nullptr;
  void* user_data = nullptr;
};

struct CallbackSlot {
  std::mutex mutex;
  Callbacks callbacks;

  void release() { callbacks = {}; }
};

constinit thread_local bool inside_callback = false;

Callbacks callbacks_for_this_launch() {
  if ((watchers & kWatchCallbacks) == 0 || inside_callback) return {};
  CallbackSlot& slot = global<CallbackSlot>();
  const std::lock_guard lock(slot.mutex);
  return slot.callbacks;
}

void call_back(cudartLiteLaunchCallback callback, const cudartLiteLaunchInfo& info, void* user_data) {
  struct Restore {
    bool before = std::exchange(inside_callback, true);
    const char* call = ActiveCall::name();
    ~Restore() {
      inside_callback = before;
      ActiveCall().set_name(call);
    }
  } restore;
  if (callback != nullptr) callback(&info, user_data);
}

cudaError_t wait_for(const Launch& launch, const Target& target) {
  struct OnlyToCheck {
    const bool before = std::exchange(waits_only_to_check, true);
    ~OnlyToCheck() { waits_only_to_check = before; }
  } only_to_check;
  const RelaxedCapture relaxed;
  const cudaError_t error = cu::StreamSynchronize(launch.stream);
  if (error == cudaSuccess) return error;
  return fail_while(error, "%.400s failed in scene \"%s\"", kernel_name(target).c_str(),
                    target.instance->scene->name());
}

cudaError_t submit_checked(Launch launch, const Target& target) {
  if (!target.instance->checked || is_captured(launch.stream)) return submit_launch(launch, target);
  launch.immediate = true;
  TRY(submit_launch(launch, target));
  TRY(wait_for(launch, target));
  if (any_frame_is_open()) frame_hooks.load()->watch_for_bypass(launch.stream);
  return cudaSuccess;
}

}  // namespace

cudaError_t launch_watched(const Launch& launch, const Target& target) {
  if ((watchers & kWatchFirstLaunch) != 0) {
    start_trace_from_environment();
    watchers &= ~kWatchFirstLaunch;
  }
  // Nobody is told of a launch of something that is no kernel. Asking may submit frames, so the profiler does not.
  const bool is_told = (watchers & kWatchCallbacks) != 0 || target.instance->checked;
  if (CUfunction unused = nullptr; target.resolved == nullptr && is_told)
    TRY(find_foreign_function(launch.kernel, unused));
  const Callbacks callbacks = callbacks_for_this_launch();
  if (callbacks.before == nullptr && callbacks.after == nullptr) return submit_checked(launch, target);

  const std::string name = kernel_name(target);
  const Scene& scene = *target.instance->scene;
  const dim3& grid = launch.grid;
  const dim3& block = launch.block;
  cudartLiteLaunchInfo info{launch.kernel,
                            name.c_str(),
                            scene.settings().handle,
                            scene.name(),
                            {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, launch.shared_bytes},
                            launch.stream,
                            cudaSuccess};
  call_back(callbacks.before, info, callbacks.user_data);
  // The callback may have reloaded or reset the scene.
  Target fresh;
  info.result = find_target(launch.kernel, fresh);
  if (info.result == cudaSuccess) info.result = submit_checked(launch, fresh);
  const std::string sentence = info.result != cudaSuccess ? sentence_for(info.result) : "";
  call_back(callbacks.after, info, callbacks.user_data);
  return info.result != cudaSuccess ? fail(info.result, "%s", sentence.c_str()) : cudaSuccess;
}

void set_launch_callbacks(cudartLiteLaunchCallback before, cudartLiteLaunchCallback after, void* user_data) {
  CallbackSlot& slot = global<CallbackSlot>();
  const std::lock_guard lock(slot.mutex);
  slot.callbacks = {before, after, user_data};
  if (before != nullptr || after != nullptr) {
    watchers |= kWatchCallbacks;
  } else {
    watchers &= ~kWatchCallbacks;
  }
}

}  // namespace cudart_lite_impl
