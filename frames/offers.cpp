#include "frames/offers.h"

#include "base/unheard_errors.h"
#include "driver/captures.h"
#include "frames/foreign_calls.h"
#include "frames/naps.h"
#include "frames/paced_call.h"
#include "frames/precedence.h"
#include "frames/read_back.h"

namespace cudart_lite_impl {
namespace {

NEVER_INLINE cudaError_t launch_unrecorded(Cause cause, const Launch& launch, const Target& target,
                                           bool may_wait = false) {
  const CallOrder order{CallOrder::Reach::kStream, may_wait ? CallOrder::Waits::kMaybe : CallOrder::Waits::kNever,
                        launch.stream};
  note_passed_through(cause);
  return call_after_frames(Ordering::kQueued, order, [&] { return launch_in_driver(launch, target); });
}

Recorded pass_through(Cause cause) {
  note_passed_through(cause);
  return std::nullopt;
}

Cause why_there_is_no_lane() {
  return shared_frame_count != 0 && CallUnderWay::any_waits() ? Cause::kWaitingThread : Cause::kOtherStream;
}

template <class... Work>
bool record_in(Lane& lane, const Work&... work) {
  const bool recorded = lane.record(work...);
  // A wait may have begun just now. The work is safe either way, and the next call hears of a failure.
  if (recorded && lane.is_shared && CallUnderWay::any_waits()) (void)lane.submit(Cause::kWaitingThread);
  return recorded;
}

// A CUkernel runs in its stream's context, and then shows nothing about its function in the current one.
bool ran_here(const KernelRecord& kernel, const Launch& launch, const Target& target) {
  return target.function == kernel.function || other_context_of(launch.stream) == nullptr;
}

// A kernel's first launch may wait for the GPU, to load it or to make room for its stack.
NEVER_INLINE cudaError_t launch_known_kernel(Cause cause, KernelRecord& kernel, const Launch& launch,
                                             const Target& target) {
  TRY(launch_unrecorded(cause, launch, target, /*may_wait=*/!kernel.has_run));
  if (!kernel.has_run && !is_captured(launch.stream) && ran_here(kernel, launch, target)) kernel.has_run = true;
  return cudaSuccess;
}

NEVER_INLINE cudaError_t launch_unknown_kernel(const Launch& launch, const Target& target) {
  const bool has_run = target.instance != nullptr && target.instance->driver_handles.find(launch.kernel) != nullptr;
  TRY(launch_unrecorded(Cause::kUnknownKernel, launch, target, /*may_wait=*/!has_run));
  if (other_context_of(launch.stream) == nullptr) learn_host_kernel(launch.kernel, last_usable_context());
  return cudaSuccess;
}

NEVER_INLINE cudaError_t launch_and_prove(const LaunchCommand& command, KernelRecord& kernel, const Launch& launch,
                                          const Target& target) {
  const bool can_be_copied = cu::FuncGetParamInfo.available() && kernel.read_parameters() == cudaSuccess;
  TRY(launch_known_kernel(Cause::kFirstLaunch, kernel, launch, target));
  if (can_be_copied && kernel.has_run && ran_here(kernel, launch, target)) command.prove();
  return cudaSuccess;
}

bool may_use_references(const Resolved* own) {
  return driver_api_binds_references.load(std::memory_order_relaxed) ||
         (own != nullptr ? own->library->has_bindings() : runtime_binds_references.load());
}

cudaError_t take_launch(const Launch& launch, const Target& target) {
  Resolved* own = target.resolved;
  if (own == nullptr && target.instance != nullptr) own = target.instance->own_handles.find(launch.kernel);
  KernelRecord* const kernel = own != nullptr ? own : find_host_kernel(launch.kernel, last_usable_context());
  if (kernel == nullptr) return launch_unknown_kernel(launch, target);
  if (launch.immediate) return launch_known_kernel(Cause::kWatched, *kernel, launch, target);
  if (may_use_references(own)) return launch_known_kernel(Cause::kReferences, *kernel, launch, target);

  const LaunchCommand command(launch, *kernel);
  if (!command.has_recordable_attributes())
    return launch_known_kernel(Cause::kLaunchAttribute, *kernel, launch, target);
  if (!command.is_proven()) [[unlikely]]
    return launch_and_prove(command, *kernel, launch, target);
  PacedCall call;
  Lane* const lane = call.lane_for(launch.stream);
  if (lane == nullptr) return launch_unrecorded(why_there_is_no_lane(), launch, target);
  if (call.is_lone()) return launch_unrecorded(Cause::kLoneCall, launch, target);
  const auto identity = reinterpret_cast<uintptr_t>(kernel->function);
  if (call.is_new_opening(identity)) return launch_unrecorded(Cause::kNewOpening, launch, target);
  TRY(submit_lanes_ordered_with(*lane));
  if (!record_in(*lane, command)) return launch_unrecorded(Cause::kNotRecording, launch, target);
  if (lane->is_in_streak() && (own == nullptr || own->library->may_print())) [[unlikely]]
    lane->break_streak();
  call.note_recorded(identity);
  return cudaSuccess;
}

Recorded take_memory_work(const MemoryWork& work) {
  PacedCall call;
  Lane* const lane = call.lane_for(work.stream);
  if (lane == nullptr) return pass_through(why_there_is_no_lane());
  if (call.is_lone()) return pass_through(Cause::kLoneCall);
  const Routing routing = lane->find_route(work);
  const MemoryRoute* const route = std::get_if<MemoryRoute>(&routing);
  if (route != nullptr || *std::get_if<Cause>(&routing) == Cause::kNoBuiltInKernel) call.note_transfer();
  if (route == nullptr) return pass_through(*std::get_if<Cause>(&routing));
  TRY(submit_lanes_ordered_with(*lane));
  if (route->is_read_back) {
    if (a_wait_may_trim_a_pool()) return pass_through(Cause::kPoolTrims);
    const Recorded done = read_back(*lane, work, route->transfer);
    return done ? done : pass_through(Cause::kWait);
  }
  if (call.is_new_opening(identity_of(route->transfer))) return pass_through(Cause::kNewOpening);
  if (!record_in(*lane, route->transfer, work)) {
    // Its piece may have had no more room for uploads.
    if (!lane->has_work()) return pass_through(Cause::kNotRecording);
    TRY(lane->submit(Cause::kUploads));
    if (!record_in(*lane, route->transfer, work)) return pass_through(Cause::kNotRecording);
  }
  call.note_recorded(identity_of(route->transfer));
  return cudaSuccess;
}

Recorded take_free(void* pointer, CUstream stream) {
  PacedCall call;
  Lane* const lane = call.lane_for(stream);
  const bool may_record = lane != nullptr && lane->has_work();
  if (!may_record && a_wait_may_trim_a_pool()) return std::nullopt;  // the driver has nothing more to tell
  const std::optional<PoolAllocation> allocation = pool_allocation_at(pointer);
  if (!allocation) return std::nullopt;
  note_free_to(allocation->pool);
  if (!may_record) return std::nullopt;
  TRY(submit_lanes_ordered_with(*lane));
  if (!lane->record_free(to_device_pointer(pointer), allocation->bytes)) return std::nullopt;
  call.note_recorded(0);
  return cudaSuccess;
}

// What is on a default stream is ordered with other streams, or belongs to one thread.
Recorded take_event_work(const EventWork& work) {
  if (is_default_stream(work.stream)) return std::nullopt;
  PacedCall call;
  Lane* const lane = call.lane_for(work.stream);
  if (lane == nullptr || !lane->is_shared) return std::nullopt;
  TRY(submit_lanes_ordered_with(*lane));
  TRY(submit_other_rounds_naming(work.event, lane->context().id));
  const Recorded result = lane->record(work, lane->meets_legacy);
  if (result) call.note_recorded(static_cast<uint64_t>(work.kind));
  return result;
}

bool lets_allocation_ahead(CUstream stream) {
  SharedLane held;
  Lane* const lane = recording_lane(stream, held);
  return lane != nullptr && submit_idle_lanes_now_and_then() == cudaSuccess && lane->may_allocate_ahead();
}

void watch_lane(CUstream stream) {
  const bool sees_calls = start_seeing_foreign_calls();
  SharedLane held;
  if (Lane* lane = recording_lane(stream, held)) lane->watch_for_bypass(sees_calls);
}

}  // namespace

cudaError_t submit_before_unrecorded_call(const CallOrder& order) {
  PacedCall::note_unrecorded(order);
  const uint32_t sends = sends_of_thread;
  TRY(submit_lanes_before(order));
  if (order.waits_until_stream_is_idle && sends_of_thread != sends) nap_before_blocking_wait(order.stream);
  const bool may_tell = order.waits == CallOrder::Waits::kMaybe && !UnheardErrors::on_this_thread();
  return may_tell && shared_frame_count != 0 ? take_loss_of_closed_lanes(kNoContext) : cudaSuccess;
}

constinit const FrameHooks kFrameHooks{take_launch,           take_memory_work, take_free,    take_event_work,
                                       lets_allocation_ahead, watch_lane,       forget_lanes, submit_rounds_naming};

}  // namespace cudart_lite_impl
