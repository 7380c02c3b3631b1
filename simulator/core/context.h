// Contexts, and each thread's stack of them.
#pragma once

#include <cuda.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "simulator/core/machine.h"
#include "simulator/core/object.h"

namespace cudart_lite_impl::sim {

struct Stream;

struct Context : Object {
  Context(Device& on, bool is_primary) : device(on), primary(is_primary) {}
  const char* kind() const override { return active ? "contexts" : nullptr; }

  Device& device;
  const bool primary;
  bool active = false;  // false once destroyed, and for a primary context that is reset or not retained
  uint64_t id = 0;      // new with each activation
  unsigned flags = 0;
  CUresult& fault = device.fault;
  std::array<size_t, CU_LIMIT_PERSISTING_L2_CACHE_SIZE + 1> limits{};
  uint64_t stack_changes = 0;  // each leaves the executable graphs behind
  size_t graph_bytes = 0;      // of device memory, in its executable graphs
  size_t graph_reserve = 0;    // the most that has been, which the driver keeps
  CUfunc_cache cache_config = CU_FUNC_CACHE_PREFER_NONE;
  std::shared_ptr<Stream> legacy_stream;
  std::vector<uint64_t> peers;  // ids of the contexts whose memory its kernels may use
  size_t heap_bytes = 0;        // taken by malloc in kernels
  bool heap_used = false;       // which fixes the heap's size
  bool printf_used = false;     // which fixes the buffer's size
};

Context& primary_context(Device& device);
// Fails if its device has had a fault.
void activate(Context& context);
// Waits for its work, then destroys all that it owns.
void deactivate(Context& context);

// Fails unless the context is active and has had no fault.
Context& usable(Context& context);
// The thread's current context, which must be usable.
Context& current_context();
// The same, in whatever state it is.
Context& top_context();
// The usable context with this handle. Null stands for the current one.
Context& get_context(CUcontext handle);

}  // namespace cudart_lite_impl::sim
