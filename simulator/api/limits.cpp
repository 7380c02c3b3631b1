// A context's limits, which are rounded and bounded as on an H200.
#include <algorithm>

#include "simulator/core/entry.h"
#include "simulator/core/stream.h"

namespace cudart_lite_impl::sim {
namespace {

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = 1024 * kKiB;

size_t& limit_of(Context& context, CUlimit limit) {
  require(limit >= 0 && limit < CU_LIMIT_MAX);
  require(limit < context.limits.size() && limit != CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH, CUDA_ERROR_UNSUPPORTED_LIMIT);
  return context.limits[limit];
}

// The value that a limit takes when it is set to `wanted`.
size_t granted_limit(const Context& context, CUlimit limit, size_t wanted) {
  switch (limit) {
    case CU_LIMIT_STACK_SIZE:
      require(wanted <= 511 * kKiB);
      return round_up(wanted, 16);
    case CU_LIMIT_PRINTF_FIFO_SIZE:
      require(!context.printf_used);
      return round_up(std::clamp(wanted, 512 * kKiB, 2048 * kMiB), 256);
    case CU_LIMIT_MALLOC_HEAP_SIZE:
      require(!context.heap_used);
      return round_up(std::clamp(wanted, 4 * kMiB, kDeviceMemoryBytes), 64 * kKiB);
    case CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT:
      return std::clamp<size_t>(wanted, 32, 599186);
    case CU_LIMIT_MAX_L2_FETCH_GRANULARITY:
      require(wanted <= 128);
      return wanted;
    default: {
      const auto most = static_cast<size_t>(device_attribute(CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE));
      require(wanted <= most);
      return round_up(wanted, most / 10);
    }
  }
}

void ctx_get_limit(size_t* value, CUlimit limit) { required(value) = limit_of(current_context(), limit); }

void ctx_set_limit(CUlimit limit, size_t value) {
  Context& context = current_context();
  size_t& setting = limit_of(context, limit);
  synchronize(context);
  const size_t granted = granted_limit(context, limit, value);
  if (limit == CU_LIMIT_STACK_SIZE && granted != setting) ++context.stack_changes;
  setting = granted;
}

}  // namespace

EXPORT(cuCtxGetLimit, 3010, "", ctx_get_limit);
EXPORT(cuCtxSetLimit, 3010, "", ctx_set_limit);

}  // namespace cudart_lite_impl::sim
