// The one way into and out of an entry point. Each form runs `body`, turns an exception into an error, and makes a
// failure the thread's last error, under the entry point's name. A helper that wraps one should pass that name on.
#pragma once

#include "base/error.h"
#include "base/exceptions.h"
#include "base/exit_gate.h"
#include "base/unheard_errors.h"
#include "driver/context.h"
#include "driver/devices.h"
#include "driver/driver.h"
#include "scene/arrivals.h"
#include "scene/stream_use.h"

namespace cudart_lite_impl {

// What all forms share. It leaves the reporting to them.
template <class Body>
cudaError_t run_guarded(Body&& body, const char* function) {
  try {
    const ActiveCall call;
    call.set_name(function);
    TRY(call.may_go_on());
    return body();
  } catch (...) {
    return fail_from_exception();
  }
}

// For calls that work on a machine with no driver.
template <class Body>
cudaError_t entry_without_driver(Body&& body, const char* function = CALLER_NAME) {
  const cudaError_t error = run_guarded(body, function);
  return error == cudaSuccess ? error : report(error, function);
}

// For calls that must not create a context.
template <class Body>
cudaError_t entry_without_context(Body&& body, const char* function = CALLER_NAME) {
  return entry_without_driver(
      [&] {
        TRY(ensure_started());
        return body();
      },
      function);
}

// For calls that free something. A driver that has shut down at exit has freed everything, so that is no failure: some
// static destructors would throw on one. Nor do they fail for work that an automatic frame has lost: nobody would try
// again, and few would hear of the loss.
template <class Body>
cudaError_t entry_to_free(Body&& body, const char* function = CALLER_NAME) {
  const UnheardErrors unheard;
  const cudaError_t error = run_guarded(
      [&] {
        TRY(ensure_started());
        return body();
      },
      function);
  return error == cudaSuccess || error == cudaErrorCudartUnloading ? cudaSuccess : report(error, function);
}

// For calls that name a device and need no context on it. `body` takes the driver's device.
template <class Body>
cudaError_t entry_on_device(int ordinal, Body&& body, const char* function = CALLER_NAME) {
  return entry_without_context(
      [&] {
        CUdevice device = 0;
        TRY(to_driver_device(ordinal, device));
        return body(device);
      },
      function);
}

// The usual form: `body` runs with a current context.
template <class Body>
cudaError_t entry(Body&& body, const char* function = CALLER_NAME) {
  return entry_without_driver(
      [&] {
        TRY(ensure_started_in_context());
        return body();
      },
      function);
}

// Runs `body`, which adds work to `stream`. In a scene with its own, that first takes the place of stream 0, so `body`
// must capture `stream` by reference.
template <class Body>
cudaError_t using_stream(cudaStream_t& stream, Body&& body) {
  StreamUse use;
  TRY(use.begin(stream));
  return body();
}

// The usual form, for such work.
template <class Body>
cudaError_t entry(cudaStream_t& stream, Body&& body, const char* function = CALLER_NAME) {
  return entry([&] { return using_stream(stream, body); }, function);
}

// For work on stream 0 by a call that takes no stream. `body` takes the scene's own stream, or null.
template <class Body>
cudaError_t entry_blocking(Body&& body, const char* function = CALLER_NAME) {
  cudaStream_t own = nullptr;
  return entry(
      own, [&] { return body(own); }, function);
}

// The same for a copy that the driver may put on the legacy stream, since it has no form that takes another.
template <class Body>
cudaError_t entry_on_legacy_stream(Body&& body, const char* function = CALLER_NAME) {
  cudaStream_t legacy = cudaStreamLegacy;
  return entry_blocking([&](CUstream own) { return using_stream(legacy, [&] { return body(own); }); }, function);
}

}  // namespace cudart_lite_impl
