// Errors are cudaError_t values. The sentence that explains one travels beside it, in the thread.
// Nothing here allocates, so it all works when memory has run out.
#pragma once

#include <cuda_runtime_api.h>

#include "base/compiler.h"

// Returns from the calling function if the expression gives an error.
#define TRY(...)                                                                          \
  do {                                                                                    \
    if (const cudaError_t failure_ = (__VA_ARGS__); failure_ != cudaSuccess) [[unlikely]] \
      return failure_;                                                                    \
  } while (false)

namespace cudart_lite_impl {

// Notes why `error` is about to be returned, and returns it. A sentence starts in lower case and has no full stop.
COLD PRINTF_LIKE(2) cudaError_t fail(cudaError_t error, const char* format, ...);
// Puts "<text>: " before the sentence of an error from a lower layer, and returns the error.
COLD PRINTF_LIKE(2) cudaError_t fail_while(cudaError_t error, const char* format, ...);
// Adds to the end of the noted sentence.
COLD PRINTF_LIKE(1) void extend_sentence(const char* format, ...);
// The sentence noted for `error`, or else its generic message.
const char* sentence_for(cudaError_t error);

// Fails with cudaErrorInvalidValue and "<what> is null".
template <class Pointer>
cudaError_t require(Pointer pointer, const char* what) {
  return pointer != nullptr ? cudaSuccess : fail(cudaErrorInvalidValue, "%s is null", what);
}

// Makes `error` the thread's last error and its sentence the detail, as `function` returns it to the host.
COLD cudaError_t report(cudaError_t error, const char* function);

// The same without the last error, which a failure of the driver API must leave alone.
COLD void report_detail(cudaError_t error, const char* function);

cudaError_t peek_last_error();
cudaError_t take_last_error();
const char* error_detail();

// Whether a kernel's fault has made the context unusable.
bool is_sticky(cudaError_t error);
// Whether a clean-up that gave this error can never succeed, because the context or the driver is lost.
bool is_beyond_cleanup(cudaError_t error);

// Lets the layer that knows the launches extend the sentence of a sticky error. It returns whether the fault is new.
using FaultExplainer = bool (*)();
void set_fault_explainer(FaultExplainer explain);

}  // namespace cudart_lite_impl
