#include "base/thread.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <thread>
#include <utility>

#include "base/compiler.h"

namespace cudart_lite_impl::os {
namespace {

constinit cpu_set_t cores_at_load{};

void note_cores() { sched_getaffinity(0, sizeof cores_at_load, &cores_at_load); }

// None on a machine with more than the set can name.
cpu_set_t cores_for_new_thread() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  CPU_OR(&cores, &cores, &cores_at_load);
  return cores;
}

}  // namespace

RUN_BEFORE_CONSTRUCTORS(note_cores)

// prctl() would cut the slack down to an int.
PunctualSleeps::PunctualSleeps() : slack_(syscall(SYS_prctl, PR_GET_TIMERSLACK, 0, 0, 0, 0)) {
  if (slack_ > 1) prctl(PR_SET_TIMERSLACK, 1UL);
}

PunctualSleeps::~PunctualSleeps() {
  if (slack_ > 1) prctl(PR_SET_TIMERSLACK, slack_);
}

bool would_starve_a_new_thread() {
  const int policy = sched_getscheduler(0) & ~SCHED_RESET_ON_FORK;
  const cpu_set_t cores = cores_for_new_thread();
  return (policy == SCHED_FIFO || policy == SCHED_RR) && CPU_COUNT(&cores) == 1;
}

Thread::Thread() { sem_init(&wakes_, 0, 0); }

bool Thread::start(const char* name, void (*run)()) {
  const auto enter = [](void* self) -> void* {
    const Thread& thread = *static_cast<Thread*>(self);
    prctl(PR_SET_NAME, thread.name_);
    const PunctualSleeps punctual;
    thread.run_();
    return nullptr;
  };
  name_ = name;
  run_ = run;
  sigset_t all;
  sigset_t own;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &own);
  is_started_ = pthread_create(&handle_, nullptr, enter, this) == 0;
  pthread_sigmask(SIG_SETMASK, &own, nullptr);
  const cpu_set_t cores = cores_for_new_thread();
  if (is_started_) pthread_setaffinity_np(handle_, sizeof cores, &cores);  // if that fails, it has ours
  return is_started_;
}

void Thread::join() {
  if (std::exchange(is_started_, false)) pthread_join(handle_, nullptr);
}

void Thread::sleep_until_woken() { sem_wait(&wakes_); }

void Thread::sleep_unless_woken(std::chrono::nanoseconds longest) {
  const auto end = std::chrono::system_clock::now().time_since_epoch() + longest;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(end);
  const timespec deadline{seconds.count(), std::chrono::nanoseconds(end - seconds).count()};
  sem_timedwait(&wakes_, &deadline);
}

void Thread::wake() { sem_post(&wakes_); }

void Thread::nap(std::chrono::nanoseconds time) { std::this_thread::sleep_for(time); }

}  // namespace cudart_lite_impl::os
