// The driver crashes if it shuts down at exit while another thread is inside it. So just before that, the exiting
// thread closes a gate on all others, and waits for the calls that they have under way.
#pragma once

#include <atomic>

#include "base/error.h"
#include "base/memory_order.h"
#include "base/os.h"

namespace cudart_lite_impl {

namespace gate_detail {

// One thread's. Only that thread writes it, so a call needs no locked instruction.
struct alignas(64) ThreadMark {
  std::atomic<unsigned> depth{0};
  std::atomic<bool> taken{true};
  ThreadMark* next = nullptr;
  const char* call = "";
};

inline constinit thread_local ThreadMark* own_mark = nullptr;
inline std::atomic<bool> closed{false};

ThreadMark& claim_mark();
cudaError_t pass_closed_gate();

}  // namespace gate_detail

// Marks this thread as inside the library while it lives. A thread's first one may throw std::bad_alloc.
class ActiveCall {
 public:
  ActiveCall()
      : mark_(gate_detail::own_mark != nullptr ? *gate_detail::own_mark : gate_detail::claim_mark()),
        outer_depth_(mark_.depth.load(std::memory_order_relaxed)) {
    store_before_loads(mark_.depth, outer_depth_ + 1);
  }
  ActiveCall(const ActiveCall&) = delete;
  ActiveCall& operator=(const ActiveCall&) = delete;
  ~ActiveCall() { mark_.depth.store(outer_depth_, std::memory_order_release); }

  // Fails with cudaErrorCudartUnloading if another thread is ending the process, or the system has killed the others.
  cudaError_t may_go_on() const { return may_be_shut_out() ? gate_detail::pass_closed_gate() : cudaSuccess; }
  // A call marks its thread and then reads the gate; the exit closes the gate and then reads the marks. The load is
  // seq_cst so that it passes neither the marking nor a new thread's claim of its mark.
  bool may_be_shut_out() const { return gate_detail::closed.load() || os::other_threads_are_killed(); }

  // `name` must be static. It stays the thread's until the next.
  void set_name(const char* name) const { mark_.call = name; }
  static const char* name() { return is_prepared() ? gate_detail::own_mark->call : ""; }

  // Whether this thread has had its first one.
  static bool is_prepared() { return gate_detail::own_mark != nullptr; }
  static bool any_on_this_thread() { return is_prepared() && gate_detail::own_mark->depth != 0; }
  // These two need one under way on this thread. No other live thread has its seat, but a later one may.
  static bool is_nested() { return gate_detail::own_mark->depth.load(std::memory_order_relaxed) > 1; }
  static const void* seat() { return gate_detail::own_mark; }
  // On x86 it may miss a call that has only just begun, while the mark is still in its processor's store buffer.
  static bool any_on_another_thread();

 private:
  gate_detail::ThreadMark& mark_;
  const unsigned outer_depth_;
};

// An exit handler. It must be registered after the driver's own, so that it runs before them.
void close_exit_gate();

}  // namespace cudart_lite_impl
