#include "simulator/core/entry.h"

#include <new>
#include <stdexcept>

#include "simulator/core/injection.h"
#include "simulator/core/machine.h"
#include "simulator/core/thread.h"

namespace cudart_lite_impl::sim {
namespace {

constinit Export* exports = nullptr;

void admit(Export& entry, ThreadState& thread) {
  ++entry.calls;
  fail_if_injected(entry);
  thread.per_thread_call = (entry.flags & kPerThread) != 0;
  if ((entry.flags & kBeforeInit) != 0) return;
  require(is_initialized(), CUDA_ERROR_NOT_INITIALIZED);
  require(!thread.in_host_function, CUDA_ERROR_NOT_PERMITTED);
}

}  // namespace

Export::Export(const char* function_name, int since, unsigned export_flags, void* entry_point)
    : name(function_name), version(since), flags(export_flags), address(entry_point), next(exports) {
  exports = this;
}

Export* first_export() { return exports; }

CUresult run_entry(Export& entry, void (*body)(void*), void* closure) noexcept {
  const Lock lock;
  try {
    ThreadState& thread = this_thread();
    const PinScope pins;
    admit(entry, thread);
    body(closure);
    return CUDA_SUCCESS;
  } catch (const Error& error) {
    return error.result;
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  } catch (const std::length_error&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  } catch (const std::exception&) {
    return CUDA_ERROR_UNKNOWN;
  }
}

}  // namespace cudart_lite_impl::sim
