#include "simulator/core/context.h"

#include "simulator/core/memory.h"
#include "simulator/core/scheduler.h"
#include "simulator/core/stream.h"

namespace cudart_lite_impl::sim {
namespace {

constinit uint64_t last_context_id = 0;

// In the order of CUlimit.
constexpr decltype(Context::limits) kDefaultLimits = {1024, 8650752, 8388608, 2, 2048, 64, 11796480};

}  // namespace

Context& primary_context(Device& device) {
  if (!device.primary) device.primary = share(create<Context>(nullptr, device, true));
  return *device.primary;
}

void activate(Context& context) {
  if (context.active) return;
  require(context.fault == CUDA_SUCCESS, context.fault);
  context.legacy_stream = share(create<Stream>(&context, Stream::Role::kLegacy));
  context.id = ++last_context_id;
  context.limits = kDefaultLimits;
  context.cache_config = CU_FUNC_CACHE_PREFER_NONE;
  context.peers.clear();
  context.heap_bytes = 0;
  context.heap_used = context.printf_used = false;
  context.active = true;
}

void deactivate(Context& context) {
  // Other threads may submit more while this one waits.
  while (has_work(context)) finish_work(context);
  context.active = false;
  destroy_objects_of(context);
  free_memory_of(context);
  context.device.used_bytes -= std::exchange(context.graph_reserve, 0);
  context.legacy_stream = nullptr;
}

Context& usable(Context& context) {
  require(context.active, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  require(context.fault == CUDA_SUCCESS, context.fault);
  return context;
}

Context& current_context() { return usable(top_context()); }

Context& top_context() {
  const auto& stack = this_thread().contexts;
  require(!stack.empty(), CUDA_ERROR_INVALID_CONTEXT);
  return pin(stack.back());
}

Context& get_context(CUcontext handle) {
  return handle == nullptr ? current_context() : usable(get<Context>(handle, CUDA_ERROR_CONTEXT_IS_DESTROYED));
}

}  // namespace cudart_lite_impl::sim
