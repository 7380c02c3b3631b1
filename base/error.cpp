#include "base/error.h"

#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "base/error_names.h"
#include "base/log.h"

namespace cudart_lite_impl {
namespace {

constexpr size_t kSentenceSize = 1536;

struct ThreadErrors {
  cudaError_t last;
  cudaError_t noted;  // the error that `sentence` explains
  char sentence[kSentenceSize];
  char detail[kSentenceSize + 80];
};
constinit thread_local ThreadErrors errors{};

std::atomic<FaultExplainer> fault_explainer{nullptr};

}  // namespace

cudaError_t fail(cudaError_t error, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(errors.sentence, kSentenceSize, format, arguments);
  va_end(arguments);
  return errors.noted = error;
}

cudaError_t fail_while(cudaError_t error, const char* format, ...) {
  char cause[kSentenceSize];
  snprintf(cause, sizeof cause, "%s", sentence_for(error));
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(errors.sentence, kSentenceSize, format, arguments);
  va_end(arguments);
  extend_sentence(": %s", cause);
  return errors.noted = error;
}

void extend_sentence(const char* format, ...) {
  const size_t used = strlen(errors.sentence);
  va_list arguments;
  va_start(arguments, format);
  const size_t wanted = vsnprintf(errors.sentence + used, kSentenceSize - used, format, arguments);
  va_end(arguments);
  if (used + wanted >= kSentenceSize) memcpy(errors.sentence + kSentenceSize - sizeof "...", "...", sizeof "...");
}

const char* sentence_for(cudaError_t error) { return errors.noted == error ? errors.sentence : error_message(error); }

cudaError_t report(cudaError_t error, const char* function) {
  if (error == cudaErrorNotReady) return error;
  report_detail(error, function);
  return errors.last = error;
}

void report_detail(cudaError_t error, const char* function) {
  if (errors.noted != error) fail(error, "%s", error_message(error));
  const FaultExplainer explain = is_sticky(error) ? fault_explainer.load() : nullptr;
  const bool is_news = explain == nullptr || explain();
  snprintf(errors.detail, sizeof errors.detail, "%s: %s", function, errors.sentence);
  errors.noted = cudaSuccess;
  if (is_news && error != cudaErrorCudartUnloading) log(cudartLiteLogError, "%s", errors.detail);
}

cudaError_t peek_last_error() { return errors.last; }

cudaError_t take_last_error() {
  const cudaError_t error = errors.last;
  errors.last = cudaSuccess;
  return error;
}

const char* error_detail() { return errors.detail; }

bool is_sticky(cudaError_t error) {
  // Numbers, since older toolkits lack the names.
  constexpr int kContained = 226;
  constexpr int kTensorMemoryLeak = 721;
  constexpr int kMpsClientTerminated = 810;
  constexpr int kExternalDevice = 911;
  const int code = error;
  return error == cudaErrorIllegalAddress || error == cudaErrorLaunchTimeout || error == cudaErrorAssert ||
         error == cudaErrorECCUncorrectable || code == kContained || code == kTensorMemoryLeak ||
         code == kMpsClientTerminated || code == kExternalDevice ||
         (error >= cudaErrorHardwareStackError && error <= cudaErrorLaunchFailure);
}

bool is_beyond_cleanup(cudaError_t error) {
  return is_sticky(error) || error == cudaErrorContextIsDestroyed || error == cudaErrorDeviceUninitialized ||
         error == cudaErrorCudartUnloading || error == cudaErrorInitializationError;
}

void set_fault_explainer(FaultExplainer explain) { fault_explainer = explain; }

}  // namespace cudart_lite_impl
