// A short sleep, for a thread that polls.
#pragma once

#ifndef _WIN32
#include <pthread.h>
#endif

#include <chrono>
#include <thread>

namespace cudart_lite_impl::os {

inline constexpr std::chrono::microseconds kUsualPause{50};

#ifdef _WIN32
// Half a millisecond at least. The standard library's would last until the system's next tick, up to 15.6 ms.
void pause_briefly(std::chrono::microseconds time = kUsualPause);
#else
// Like the wait for a mutex, it is no cancellation point: a destructor may be waiting, and could not unwind.
inline void pause_briefly(std::chrono::microseconds time = kUsualPause) {
  int state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
  std::this_thread::sleep_for(time);
  pthread_setcancelstate(state, &state);
}
#endif

}  // namespace cudart_lite_impl::os
