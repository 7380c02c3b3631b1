// NVTX ranges in the domain "cudart_lite", for tools such as Nsight Systems. Thread-safe.
#pragma once

#include <atomic>
#include <cstdint>

namespace cudart_lite_impl::nvtx {

namespace detail {
inline std::atomic<bool> may_have_tool{true};
bool find_tool();
}  // namespace detail

// The first call loads the tool, so hold no lock. Other threads get false meanwhile, as all do if the toolkit lacks
// NVTX.
inline bool has_tool() { return detail::may_have_tool.load(std::memory_order_relaxed) && detail::find_tool(); }

// The rest needs has_tool(). These two nest on their thread.
void push_range(const char* name);
void pop_range();
// These need not, and any thread may end one.
uint64_t start_range(const char* name);
void end_range(uint64_t range);

}  // namespace cudart_lite_impl::nvtx
