#include "launch/launch.h"

#include "launch/frame_hooks.h"
#include "launch/launch_errors.h"
#include "launch/proven.h"
#include "launch/watch.h"
#include "scene/faults.h"

namespace cudart_lite_impl {
namespace {

bool is_plain(const Launch& launch) { return !launch.cooperative && launch.attributes.empty(); }

cudaError_t call_driver_with_attributes(const Launch& launch, CUfunction function) {
  const dim3& grid = launch.grid;
  const dim3& block = launch.block;
  if (launch.cooperative) {
    return cu::LaunchCooperativeKernel.unordered(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                                 launch.shared_bytes, launch.stream, launch.arguments);
  }
  const CUlaunchConfig config = driver_config(launch);
  return cu::LaunchKernelEx.unordered(&config, function, launch.arguments, nullptr);
}

// The frames that it is ordered with have been submitted.
ALWAYS_INLINE cudaError_t call_driver(const Launch& launch, const Target& target) {
  const dim3& grid = launch.grid;
  const dim3& block = launch.block;
  const cudaError_t error =
      is_plain(launch) ? cu::LaunchKernel.unordered(target.function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                                    launch.shared_bytes, launch.stream, launch.arguments, launch.extra)
                       : call_driver_with_attributes(launch, target.function);
  return error == cudaSuccess ? error : explain_launch_error(error, launch, target);
}

bool is_recordable(const Launch& launch, const Resolved* kernel) {
  return kernel != nullptr && !launch.immediate && is_plain(launch) && launch.extra == nullptr &&
         !kernel->library->has_bindings();
}

NEVER_INLINE cudaError_t submit_beside_frames(const Launch& launch, const Target& target) {
  const bool recordable = is_recordable(launch, target.resolved);
  const bool proven = recordable && is_proven(launch, *target.resolved);
  if (proven) {
    if (const Recorded recorded = frame_hooks.load()->launch(launch, target)) return *recorded;
  }
  const bool teaches_frames = recordable && !proven && cu::FuncGetParamInfo.available() &&
                              target.resolved->library->read_parameters(*target.resolved) == cudaSuccess;
  TRY(submit_frames_before({CallOrder::Reach::kStream, launch.stream}));
  TRY(call_driver(launch, target));
  if (teaches_frames) prove(launch, *target.resolved);
  return cudaSuccess;
}

ALWAYS_INLINE cudaError_t submit(const Launch& launch, const Target& target) {
  if (const Resolved* kernel = target.resolved) [[likely]] {
    note_launch(target.instance->history, launch.kernel);
    if (kernel->library->has_bindings() && target.instance->scene->is_default()) [[unlikely]] {
      TRY(kernel->library->refresh_bindings(target.instance->context.id));
    }
  }
  return any_frame_is_open() ? submit_beside_frames(launch, target) : call_driver(launch, target);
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

cudaError_t submit_launch(const Launch& launch, const Target& target) { return submit(launch, target); }

cudaError_t launch_kernel(const Launch& launch) {
  Target target;
  TRY(find_target(launch.kernel, target));
  return is_watched(*target.instance) ? launch_watched(launch, target) : submit(launch, target);
}

}  // namespace cudart_lite_impl
