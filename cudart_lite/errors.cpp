// Errors, versions and the log.
#include "base/error_names.h"
#include "base/log.h"
#include "cudart_lite/entry.h"
#include "driver/loader.h"
#include "launch/configuration.h"

using namespace cudart_lite_impl;

namespace {

// Errors that no call has been there to return.
void note_standing_errors(const char* function = CALLER_NAME) {
  // As in libcudart, the lack of a usable driver cannot be cleared.
  if (peek_last_error() == cudaSuccess) (void)entry_without_driver(ensure_suitable_driver, function);
  if (has_configuration()) (void)entry_without_driver(check_for_lost_launches, "<<<>>>");
}

}  // namespace

extern "C" {

cudaError_t cudaGetLastError() {
  note_standing_errors();
  return take_last_error();
}

cudaError_t cudaPeekAtLastError() {
  note_standing_errors();
  return peek_last_error();
}

const char* cudaGetErrorName(cudaError_t error) { return error_name(error); }

const char* cudaGetErrorString(cudaError_t error) { return error_message(error); }

cudaError_t cudaDriverGetVersion(int* version) {
  return entry_without_driver([&] {
    TRY(require(version, "driverVersion"));
    (void)ensure_driver_library();
    *version = driver_version();
    return cudaSuccess;
  });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return entry_without_driver([&] {
    TRY(require(version, "runtimeVersion"));
    *version = CUDART_VERSION;
    return cudaSuccess;
  });
}

const char* cudartLiteGetErrorDetail() { return error_detail(); }

cudaError_t cudartLiteSetLogCallback(cudartLiteLogCallback callback, void* user_data) {
  return entry_without_driver([&] {
    set_log_callback(callback, user_data);
    return cudaSuccess;
  });
}

}  // extern "C"
