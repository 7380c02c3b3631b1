// Streams, and host code that runs in their order.
#include <memory>
#include <utility>

#include "cudart_lite/attribute_checks.h"
#include "cudart_lite/object_entry.h"
#include "cudart_lite/same_layout.h"
#include "driver/captures.h"
#include "driver/known_values.h"
#include "launch/frame_hooks.h"

using namespace cudart_lite_impl;

static_assert(same_value(cudaStreamNonBlocking, CU_STREAM_NON_BLOCKING));
static_assert(same_value(cudaEventWaitExternal, CU_EVENT_WAIT_EXTERNAL));
static_assert(same_value(cudaStreamAttributeAccessPolicyWindow, CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW) &&
              same_value(cudaStreamAttributeSynchronizationPolicy, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY));

namespace {

// A callback is told its stream as the caller spelled it, which for stream 0 may not be the driver's.
struct StreamCallback {
  cudaStreamCallback_t function;
  cudaStream_t stream;
  void* user_data;
};

void run_stream_callback(CUstream, CUresult status, void* data) {
  const std::unique_ptr<StreamCallback> callback(static_cast<StreamCallback*>(data));
  callback->function(callback->stream, static_cast<cudaError_t>(status), callback->user_data);
}

cudaError_t add_stream_callback(CUstream stream, const StreamCallback& callback, unsigned flags) {
  TRY(require(callback.function, "callback"));
  TRY(check_flags(flags, 0));
  auto owned = std::make_unique<StreamCallback>(callback);
  TRY(cu::StreamAddCallback(stream, run_stream_callback, owned.get(), flags));
  [[maybe_unused]] const auto* deleted_after_running = owned.release();
  return cudaSuccess;
}

// One that is created inside a scene with its own stream is among those that the scene waits for.
template <class Create>
cudaError_t create_stream(cudaStream_t* stream, unsigned flags, Create create) {
  OwnStream* own = nullptr;
  TRY(check_flags(flags, cudaStreamNonBlocking));
  TRY(find_own_stream(own));
  TRY(create());
  const cudaError_t error = own != nullptr ? own->adopt(*stream, flags) : cudaSuccess;
  if (error != cudaSuccess) (void)cu::StreamDestroy.unordered(std::exchange(*stream, nullptr));
  return error;
}

}  // namespace

extern "C" {

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return entry([&] { return create_stream(stream, 0, [&] { return cu::StreamCreate(stream, CU_STREAM_DEFAULT); }); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return entry([&] { return create_stream(stream, flags, [&] { return cu::StreamCreate(stream, flags); }); });
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return entry([&] {
    return create_stream(stream, flags, [&] { return cu::StreamCreateWithPriority(stream, flags, priority); });
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return entry_to_free([&] {
    if (is_default_stream(stream)) return fail(cudaErrorInvalidResourceHandle, "a default stream cannot be destroyed");
    TRY(forget_stream(stream));
    forget_capture_of(stream);
    return cu::StreamDestroy(stream);
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return entry_on_stream(stream, [&] {
    OwnStream* own = nullptr;
    TRY(find_own_stream(own));
    return own != nullptr ? own->wait_for(stream) : cu::StreamSynchronize(stream);
  });
}
cudaError_t cudaStreamSynchronize_ptsz(cudaStream_t stream) { return cudaStreamSynchronize(per_thread(stream)); }

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return entry_on_stream(stream, [&] {
    OwnStream* own = nullptr;
    TRY(find_own_stream(own));
    return own != nullptr ? own->query(stream) : cu::StreamQuery(stream);
  });
}
cudaError_t cudaStreamQuery_ptsz(cudaStream_t stream) { return cudaStreamQuery(per_thread(stream)); }

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return entry_on_stream(stream, [&] {
    TRY(check_flags(flags, cudaEventWaitExternal));
    StreamUse use;
    TRY(use.begin(stream));
    if (any_capture_is_open()) TRY(mark_work_before_capture(stream));
    const Recorded recorded = flags == 0 ? offer(EventWork{EventWork::Kind::kWait, event, stream}) : std::nullopt;
    return recorded ? *recorded : cu::StreamWaitEvent(stream, event, flags);
  });
}
cudaError_t cudaStreamWaitEvent_ptsz(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return cudaStreamWaitEvent(per_thread(stream), event, flags);
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return entry_on_stream(stream, [&] { return cu::StreamGetFlags(stream, flags); });
}
cudaError_t cudaStreamGetFlags_ptsz(cudaStream_t stream, unsigned* flags) {
  return cudaStreamGetFlags(per_thread(stream), flags);
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return entry_on_stream(stream, [&] { return cu::StreamGetPriority(stream, priority); });
}
cudaError_t cudaStreamGetPriority_ptsz(cudaStream_t stream, int* priority) {
  return cudaStreamGetPriority(per_thread(stream), priority);
}

#if CUDART_VERSION >= 12000
cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return entry_on_stream(stream, [&] { return cu::StreamGetId(stream, id); });
}
cudaError_t cudaStreamGetId_ptsz(cudaStream_t stream, unsigned long long* id) {
  return cudaStreamGetId(per_thread(stream), id);
}
#endif

#if CUDART_VERSION >= 12080
cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return entry_without_context([&] {
    CUdevice found = 0;
    TRY(require(device, "device"));
    if (is_default_stream(stream)) TRY(ensure_context());
    TRY(map_stream(stream));
    TRY(cu::StreamGetDevice(stream, &found));
    if (to_ordinal(found) < 0) return fail(cudaErrorInvalidDevice, "the device list hides this stream's device");
    *device = to_ordinal(found);
    return cudaSuccess;
  });
}
cudaError_t cudaStreamGetDevice_ptsz(cudaStream_t stream, int* device) {
  return cudaStreamGetDevice(per_thread(stream), device);
}
#endif

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID id, cudaStreamAttrValue* value) {
  return entry_on_stream(stream, [&] {
    TRY(require(value, "value"));
    TRY(check_attribute_id(id));
    return cu::StreamGetAttribute(stream, static_cast<CUstreamAttrID>(id), as_driver<CUstreamAttrValue>(value));
  });
}
cudaError_t cudaStreamGetAttribute_ptsz(cudaStream_t stream, cudaStreamAttrID id, cudaStreamAttrValue* value) {
  return cudaStreamGetAttribute(per_thread(stream), id, value);
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID id, const cudaStreamAttrValue* value) {
  return entry(stream, [&] {
    TRY(require(value, "value"));
    TRY(check_attribute(id, *value));
    return cu::StreamSetAttribute(stream, static_cast<CUstreamAttrID>(id), as_driver<CUstreamAttrValue>(value));
  });
}
cudaError_t cudaStreamSetAttribute_ptsz(cudaStream_t stream, cudaStreamAttrID id, const cudaStreamAttrValue* value) {
  return cudaStreamSetAttribute(per_thread(stream), id, value);
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t destination, cudaStream_t source) {
  return entry([&] {
    TRY(map_stream(destination));
    TRY(map_stream(source));
    return cu::StreamCopyAttributes(destination, source);
  });
}
cudaError_t cudaStreamCopyAttributes_ptsz(cudaStream_t destination, cudaStream_t source) {
  return cudaStreamCopyAttributes(per_thread(destination), per_thread(source));
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* user_data) {
  return entry(stream, [&] { return cu::LaunchHostFunc(stream, function, user_data); });
}
cudaError_t cudaLaunchHostFunc_ptsz(cudaStream_t stream, cudaHostFn_t function, void* user_data) {
  return cudaLaunchHostFunc(per_thread(stream), function, user_data);
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned flags) {
  const StreamCallback spelled{callback, stream, data};
  return entry(stream, [&] { return add_stream_callback(stream, spelled, flags); });
}
cudaError_t cudaStreamAddCallback_ptsz(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned flags) {
  const StreamCallback spelled{callback, stream, data};
  stream = per_thread(stream);
  return entry(stream, [&] { return add_stream_callback(stream, spelled, flags); });
}

}  // extern "C"
