// The simulator's one lock, and what it keeps for each thread.
//
// All state is guarded by that lock, which is let go only while a call waits for work. No state has a destructor that
// runs at exit (globals are written `T& name = *new T`), so static destructors may call the driver.
#pragma once

#include <chrono>
#include <memory>
#include <vector>

namespace cudart_lite_impl::sim {

struct Context;
struct Object;
struct Stream;

class Lock {
 public:
  Lock();
  ~Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
};

// Lets go of the lock until wake_waiters() is called or the time is up.
void wait_unlocked(std::chrono::microseconds time);
void wake_waiters();

struct ThreadState {
  std::vector<std::shared_ptr<Context>> contexts;  // the current one is last
  std::vector<std::shared_ptr<Stream>> streams;    // its per-thread stream in each context
  std::vector<std::shared_ptr<const void>> pins;
  bool per_thread_call = false;  // the call came through a _ptsz or _ptds name
  bool in_host_function = false;
};

ThreadState& this_thread();

// Keeps an object's memory until the current call returns, though another thread destroys it during a wait.
template <class T>
T& pin(const std::shared_ptr<T>& object) {
  this_thread().pins.push_back(object);
  return *object;
}

// Lets go of the thread's pins when it ends.
class PinScope {
 public:
  PinScope() = default;
  ~PinScope() { thread_.pins.clear(); }
  PinScope(const PinScope&) = delete;
  PinScope& operator=(const PinScope&) = delete;

 private:
  ThreadState& thread_ = this_thread();
};

}  // namespace cudart_lite_impl::sim
