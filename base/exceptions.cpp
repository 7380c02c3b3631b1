#include "base/exceptions.h"

#include <cxxabi.h>

#include <algorithm>
#include <exception>
#include <new>

#include "base/os.h"

namespace cudart_lite_impl {
namespace {

// What __cxa_get_globals() points to, as the Itanium C++ ABI lays it out.
struct ExceptionCounts {
  void* caught;
  int uncaught;
};

ExceptionCounts& own_counts() { return *reinterpret_cast<ExceptionCounts*>(abi::__cxa_get_globals()); }

// The host's C++ runtime has counted its exception as thrown, and will not see it caught. Left so, the host's
// std::uncaught_exceptions() would never return to 0. A runtime that the host does not export is out of reach.
void count_as_caught_in_host() {
  const auto get_counts = reinterpret_cast<ExceptionCounts* (*)()>(os::find_in_host("__cxa_get_globals"));
  if (get_counts != nullptr && get_counts()->uncaught > 0) --get_counts()->uncaught;
}

using Describe = cudaError_t (*)(cudaError_t error, const char* cause, const char* text);

// Thread cancellation unwinds with an exception that no C++ runtime owns, and must not be stopped.
CATCHES_CANCELLATION cudaError_t examine_exception(Describe describe) {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return describe(cudaErrorMemoryAllocation, "the host is out of memory", "");
  } catch (const std::exception& exception) {
    return describe(cudaErrorUnknown, "an exception was thrown: ", exception.what());
#ifdef __GLIBCXX__
  } catch (const abi::__forced_unwind&) {
    throw;
  } catch (...) {
#else
  } catch (...) {
    // libc++abi does not tell cancellation from another runtime's exception.
    if (!std::current_exception()) throw;
#endif
    return describe(cudaErrorUnknown, "a callback threw an exception", "");
  }
}

cudaError_t stop_exception(Describe describe) {
  const int uncaught = own_counts().uncaught;
  const bool is_hosts = uncaught < 0 || !std::current_exception();
  const cudaError_t error = examine_exception(describe);
  own_counts().uncaught = std::max(uncaught, 0);
  if (is_hosts) count_as_caught_in_host();
  return error;
}

}  // namespace

void dismiss_exception() {
  stop_exception([](cudaError_t error, const char*, const char*) { return error; });
}

cudaError_t fail_from_exception() {
  return stop_exception(
      [](cudaError_t error, const char* cause, const char* text) { return fail(error, "%s%s", cause, text); });
}

}  // namespace cudart_lite_impl
