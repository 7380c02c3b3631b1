// The calls of cuda_egl_interop.h. That header needs EGL's, so EGL's handles are void* here.
#include "cudart_lite/egl_frames.h"
#include "cudart_lite/graphics.h"
#include "cudart_lite/object_entry.h"

using namespace cudart_lite_impl;

namespace {

// These calls take their stream by an address, which may be null. `body` takes the one to pass on.
template <class Body>
cudaError_t using_stream_at(cudaStream_t* address, Body&& body) {
  if (!is_in_own_stream_scene()) return body(address);
  cudaStream_t stream = address != nullptr ? *address : nullptr;
  return using_stream(stream, [&] { return body(&stream); });
}

}  // namespace

extern "C" {

cudaError_t cudaGraphicsEGLRegisterImage(cudaGraphicsResource_t* resource, void* image, unsigned flags) {
  return entry([&] {
    TRY(check_register_flags(flags));
    return cu::GraphicsEGLRegisterImage(to_driver_resources(resource), image, flags);
  });
}

cudaError_t cudaGraphicsResourceGetMappedEglFrame(EglFrame* frame, cudaGraphicsResource_t resource, unsigned index,
                                                  unsigned level) {
  return entry_borrowing([&] {
    DriverEglFrame found{};
    TRY(require(frame, "the address for the frame"));
    TRY(cu::GraphicsResourceGetMappedEglFrame(&found, to_driver_resource(resource), index, level));
    return to_runtime_frame(found, *frame);
  });
}

cudaError_t cudaEventCreateFromEGLSync(cudaEvent_t* event, void* sync, unsigned flags) {
  return entry([&] {
    if (!cu::EventCreateFromEGLSync.available())
      return fail(cudaErrorNotSupported, "this platform's driver makes no events from EGL syncs");
    TRY(check_flags(flags, cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess));
    return cu::EventCreateFromEGLSync(event, sync, flags);
  });
}

cudaError_t cudaEGLStreamConsumerConnect(EglConnection* connection, void* egl_stream) {
  return entry([&] { return cu::EGLStreamConsumerConnect(connection, egl_stream); });
}

cudaError_t cudaEGLStreamConsumerConnectWithFlags(EglConnection* connection, void* egl_stream, unsigned flags) {
  return entry([&] {
    TRY(check_enum(flags, 1, "flags"));
    return cu::EGLStreamConsumerConnectWithFlags(connection, egl_stream, flags);
  });
}

cudaError_t cudaEGLStreamConsumerDisconnect(EglConnection* connection) {
  return entry_borrowing([&] { return cu::EGLStreamConsumerDisconnect(connection); });
}

cudaError_t cudaEGLStreamConsumerAcquireFrame(EglConnection* connection, cudaGraphicsResource_t* resource,
                                              cudaStream_t* stream, unsigned timeout) {
  return entry([&] {
    return using_stream_at(stream, [&](CUstream* used) {
      return cu::EGLStreamConsumerAcquireFrame(connection, to_driver_resources(resource), used, timeout);
    });
  });
}

cudaError_t cudaEGLStreamConsumerReleaseFrame(EglConnection* connection, cudaGraphicsResource_t resource,
                                              cudaStream_t* stream) {
  return entry_borrowing([&] {
    return using_stream_at(stream, [&](CUstream* used) {
      return cu::EGLStreamConsumerReleaseFrame(connection, to_driver_resource(resource), used);
    });
  });
}

cudaError_t cudaEGLStreamProducerConnect(EglConnection* connection, void* egl_stream, int width, int height) {
  return entry([&] { return cu::EGLStreamProducerConnect(connection, egl_stream, width, height); });
}

cudaError_t cudaEGLStreamProducerDisconnect(EglConnection* connection) {
  return entry_borrowing([&] { return cu::EGLStreamProducerDisconnect(connection); });
}

cudaError_t cudaEGLStreamProducerPresentFrame(EglConnection* connection, EglFrame frame, cudaStream_t* stream) {
  return entry([&] {
    DriverEglFrame converted{};
    TRY(to_driver_frame(frame, converted));
    return using_stream_at(
        stream, [&](CUstream* used) { return cu::EGLStreamProducerPresentFrame(connection, converted, used); });
  });
}

cudaError_t cudaEGLStreamProducerReturnFrame(EglConnection* connection, EglFrame* frame, cudaStream_t* stream) {
  return entry([&] {
    DriverEglFrame returned{};
    TRY(require(frame, "the address for the frame"));
    TRY(using_stream_at(stream,
                        [&](CUstream* used) { return cu::EGLStreamProducerReturnFrame(connection, &returned, used); }));
    return to_runtime_frame(returned, *frame);
  });
}

}  // extern "C"
