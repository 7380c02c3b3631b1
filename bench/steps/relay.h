// Threads that run jobs one after another, each job on the next thread, as a job system runs a chain of tasks.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <thread>
#include <utility>
#include <vector>

class Relay {
 public:
  // The thread that calls run() is one of the `threads`. The others spin between their jobs.
  Relay(int threads, int jobs, std::function<void(int)> job) : threads_(threads), jobs_(jobs), job_(std::move(job)) {
    for (int thread = 1; thread < threads; ++thread) {
      workers_.emplace_back([this, thread] {
        while (!stopping_) take_turn(thread);
      });
    }
  }

  ~Relay() {
    stopping_ = true;
    for (std::thread& worker : workers_) worker.join();
  }

  // Throws what a job threw.
  void run() {
    next_ = 0;
    while (next_ < jobs_) take_turn(0);
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void take_turn(int thread) {
    const int job = next_;
    if (job == jobs_ || job % threads_ != thread) return __builtin_ia32_pause();
    try {
      if (!failure_) job_(job);
    } catch (...) {
      failure_ = std::current_exception();
    }
    next_ = job + 1;
  }

  const int threads_, jobs_;
  const std::function<void(int)> job_;
  std::atomic<int> next_{jobs_};
  std::atomic<bool> stopping_{false};
  std::exception_ptr failure_;
  std::vector<std::thread> workers_;
};
