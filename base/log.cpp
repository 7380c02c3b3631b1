#include "base/log.h"

#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <mutex>

#include "base/error.h"
#include "base/exceptions.h"
#include "base/global.h"
#include "base/settings.h"

namespace cudart_lite_impl {
namespace {

constexpr const char* kLevelNames[] = {"off", "error", "warning", "info"};

struct LogSinks {
  const int printed_level = printed_log_level();
  std::recursive_mutex mutex;  // held while the callback runs
  std::atomic<cudartLiteLogCallback> callback{nullptr};
  void* user_data = nullptr;

  void release() { callback = nullptr; }
};

}  // namespace

bool log_enabled(cudartLiteLogLevel level) {
  const LogSinks& sinks = global<LogSinks>();
  return level <= sinks.printed_level || sinks.callback != nullptr;
}

void log(cudartLiteLogLevel level, const char* format, ...) {
  if (!log_enabled(level)) return;
  char message[2048];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);

  LogSinks& sinks = global<LogSinks>();
  if (level <= sinks.printed_level) fprintf(stderr, "cudart_lite %s: %s\n", kLevelNames[level], message);
  if (sinks.callback == nullptr) return;
  try {
    // Not held in the handler, which waits for the dynamic loader.
    const std::lock_guard lock(sinks.mutex);
    if (const cudartLiteLogCallback callback = sinks.callback) callback(level, message, sinks.user_data);
  } catch (...) {
    dismiss_exception();
  }
}

void log_if_failed(cudaError_t error, const char* step) {
  if (error != cudaSuccess && !is_beyond_cleanup(error)) {
    log(cudartLiteLogWarning, "%s failed: %s", step, sentence_for(error));
  }
}

void set_log_callback(cudartLiteLogCallback callback, void* user_data) {
  LogSinks& sinks = global<LogSinks>();
  const std::lock_guard lock(sinks.mutex);
  sinks.user_data = user_data;
  sinks.callback = callback;
}

}  // namespace cudart_lite_impl
