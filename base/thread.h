// A thread of the library's own, and how threads are scheduled.
#pragma once

#ifndef _WIN32
#include <pthread.h>
#include <semaphore.h>
#endif

#include <chrono>
#include <memory>

namespace cudart_lite_impl::os {

#ifdef _WIN32
inline constexpr bool kHasShortSleeps = false;
struct PunctualSleeps {};
#else
inline constexpr bool kHasShortSleeps = true;

// While it lives, this thread's sleeps end on time. Linux otherwise adds 50 us to each.
class PunctualSleeps {
 public:
  PunctualSleeps();
  PunctualSleeps(const PunctualSleeps&) = delete;
  PunctualSleeps& operator=(const PunctualSleeps&) = delete;
  ~PunctualSleeps();

 private:
  const long slack_;  // the thread's own, in nanoseconds, or negative if that is not known
};
#endif

// Whether one that this thread started could not run beside it: it is a real-time thread, and there is only its core.
bool would_starve_a_new_thread();

// It takes none of the host's signals, and its short sleeps end on time. It may use the cores that the library was
// loaded with, since its starter may have been bound to one. One thread at a time starts and joins it.
class Thread {
 public:
  Thread();
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;

  // Returns false if the system refuses. `name` must be static, with at most 15 characters.
  bool start(const char* name, void (*run)());
  // Does nothing if it has not been started since the last join. On Windows, a thread that has yet to run never does.
  void join();

  // For the thread itself. They return at once after a wake() that no sleep has used.
  void sleep_until_woken();
  void sleep_unless_woken(std::chrono::nanoseconds longest);
  void wake();
  // For the thread itself. Windows sleeps for half a millisecond at least, and a wake() may end that.
  void nap(std::chrono::nanoseconds time);

 private:
#ifdef _WIN32
  struct CloseHandle {
    void operator()(void* handle) const;
  };
  std::unique_ptr<void, CloseHandle> wakes_;
  std::unique_ptr<void, CloseHandle> timer_;
  void* pool_ = nullptr;
  void* work_ = nullptr;
#else
  pthread_t handle_{};
  sem_t wakes_{};
  bool is_started_ = false;
#endif
  const char* name_ = "";
  void (*run_)() = nullptr;
};

}  // namespace cudart_lite_impl::os
