#include "driver/exit_gate.h"

#include <chrono>
#include <thread>
#include <utility>

#include "driver/global.h"
#include "driver/loader.h"

namespace cudart_lite_impl {
namespace {

using gate_detail::Caller;

// Those of threads that have ended are used again.
struct Callers {
  std::atomic<Caller*> first{nullptr};

  void release() {
    gate_detail::own_caller = nullptr;
    for (Caller* caller = first.exchange(nullptr); caller != nullptr;) delete std::exchange(caller, caller->next);
  }
};

constinit thread_local bool closed_the_gate = false;

constinit thread_local os::ThreadExitHook give_back_caller{
    [] { std::exchange(gate_detail::own_caller, nullptr)->taken = false; }};

template <class Predicate>
Caller* find_caller(Predicate wanted) {
  Caller* caller = global<Callers>().first;
  while (caller != nullptr && !wanted(*caller)) caller = caller->next;
  return caller;
}

}  // namespace

Caller& gate_detail::claim_caller() {
  own_caller = find_caller([](Caller& caller) { return !caller.taken.exchange(true); });
  if (own_caller == nullptr) {
    std::atomic<Caller*>& first = global<Callers>().first;
    own_caller = new Caller;
    own_caller->next = first;
    while (!first.compare_exchange_weak(own_caller->next, own_caller)) {
    }
  }
  os::call_at_thread_exit(give_back_caller);
  return *own_caller;
}

cudaError_t gate_detail::pass_closed_gate() {
  return closed_the_gate ? cudaSuccess : fail(cudaErrorCudartUnloading, "another thread is ending the process");
}

void close_exit_gate() {
  // A thread may be waiting for a kernel that never ends, and that must not hang the exit.
  constexpr int kMostMilliseconds = 1000;
  if (!os::process_is_exiting() || is_forked_child()) return;
  closed_the_gate = true;
  gate_detail::closed = true;
  const auto is_another = [](const Caller& caller) { return &caller != gate_detail::own_caller && caller.taken; };
  const auto is_inside = [&](const Caller& caller) { return is_another(caller) && caller.depth != 0; };
  if (find_caller(is_another) == nullptr) return;
  // The first sleep stands in for the memory fence that calls leave out: by its end their stores can be seen.
  for (int waited = 0; waited == 0 || (waited < kMostMilliseconds && find_caller(is_inside) != nullptr); ++waited) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace cudart_lite_impl
