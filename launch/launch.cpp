#include "launch/launch.h"

#include "launch/launch_errors.h"
#include "launch/proven.h"
#include "launch/recording.h"
#include "launch/watch.h"
#include "scene/faults.h"

namespace cudart_lite {
namespace {

cudaError_t call_driver(const Launch& launch, CUfunction function) {
  const dim3& grid = launch.grid;
  const dim3& block = launch.block;
  if (launch.cooperative) {
    return cu::LaunchCooperativeKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, launch.shared_bytes,
                                       launch.stream, launch.arguments);
  }
  if (launch.attributes.empty()) {
    return cu::LaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, launch.shared_bytes,
                            launch.stream, launch.arguments, launch.extra);
  }
  // The stream is inside the struct, where the default ordering cannot see it.
  if (any_frame_is_open()) TRY(submit_frames_before({CallOrder::Reach::kStream, launch.stream}));
  const CUlaunchConfig config = driver_config(launch);
  return cu::LaunchKernelEx.unordered(&config, function, launch.arguments, nullptr);
}

bool is_recordable(const Launch& launch, const Resolved& kernel) {
  return !launch.immediate && !launch.cooperative && launch.attributes.empty() && launch.extra == nullptr &&
         kernel.parameters && !kernel.library->has_bindings();
}

}  // namespace

CUlaunchConfig driver_config(const Launch& launch) {
  return {launch.grid.x,
          launch.grid.y,
          launch.grid.z,
          launch.block.x,
          launch.block.y,
          launch.block.z,
          launch.shared_bytes,
          launch.stream,
          launch.attributes.data(),
          static_cast<unsigned>(launch.attributes.size())};
}

cudaError_t submit_launch(const Launch& launch, const Target& target) {
  Resolved* const kernel = target.resolved;
  bool teaches_frames = false;
  if (kernel != nullptr) {
    note_launch(target.instance->history, launch.kernel);
    if (any_frame_is_open() && is_recordable(launch, *kernel)) {
      teaches_frames = !is_proven(launch, *kernel);
      if (!teaches_frames) {
        if (const Recorded recorded = frame_hooks.load()->launch(launch, target)) return *recorded;
      }
    }
    if (kernel->library->has_bindings() && target.instance->scene->is_default()) [[unlikely]] {
      TRY(kernel->library->refresh_bindings(target.instance->context.id));
    }
  }
  const cudaError_t error = call_driver(launch, target.function);
  if (error != cudaSuccess) return explain_launch_error(error, launch, target);
  if (teaches_frames) prove(launch, *kernel);
  return cudaSuccess;
}

cudaError_t launch_kernel(const Launch& launch) {
  Target target;
  TRY(find_target(launch.kernel, target));
  return is_watched(*target.instance) ? launch_watched(launch, target) : submit_launch(launch, target);
}

}  // namespace cudart_lite
