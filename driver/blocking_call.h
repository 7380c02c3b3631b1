// The driver has blocking copies and fills only for its default streams. This makes one on any other, from the
// asynchronous form and at least the waits of "API synchronization behavior" in the runtime's manual.
#pragma once

#include "driver/driver.h"

namespace cudart_lite_impl {

// Makes the waits that come before the call, and says whether one comes after.
cudaError_t prepare_blocking_call(CUstream stream, const void* to, const void* from, bool& waits);

// `queue` adds the work to `stream`. `to` and `from` are null for an array, and for a fill's source.
template <class Queue>
cudaError_t run_blocking(CUstream stream, const void* to, const void* from, Queue queue) {
  bool waits = false;
  TRY(prepare_blocking_call(stream, to, from, waits));
  TRY(queue());
  return waits ? cu::StreamSynchronize(stream) : cudaSuccess;
}

}  // namespace cudart_lite_impl
