// Times a solver's steps. A program that includes it is built twice: against libcudart, and with WITH_FRAMES against
// cudart_lite.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

#include "check.h"

#ifdef WITH_FRAMES
#include <cudart_lite/cudart_lite.hpp>
#endif

inline double median_microseconds(std::vector<std::chrono::steady_clock::duration>& times) {
  std::sort(times.begin(), times.end());
  return std::chrono::duration<double, std::micro>(times[times.size() / 2]).count();
}

template <class Solver, class Step>
void time_steps(const char* name, Solver solver, Step step) {
  using Clock = std::chrono::steady_clock;
  constexpr int kSteps = 501;
  std::vector<Clock::duration> submitted, finished;
  for (int i = 0; i < kSteps; ++i) {
    const Clock::time_point start = Clock::now();
    step(solver);
    submitted.push_back(Clock::now() - start);
    check(cudaStreamSynchronize(solver.stream()));
    finished.push_back(Clock::now() - start);
  }
  std::printf("%-24s %6.0f us on the host, %6.0f us until done (median of %d steps)\n", name,
              median_microseconds(submitted), median_microseconds(finished), kSteps);
}

// Times a new Solver(arguments...) in each way that this runtime offers.
template <class Solver, class... Arguments>
void time_solver(const Arguments&... arguments) {
#ifdef WITH_FRAMES
  time_steps("cudart_lite", Solver(arguments...), [](Solver& solver) { solver.step(); });
  time_steps("cudart_lite, in a frame", Solver(arguments...), [](Solver& solver) {
    cudart_lite::Frame frame(solver.stream());
    solver.step();
    check(frame.end());
  });
#else
  time_steps("libcudart", Solver(arguments...), [](Solver& solver) { solver.step(); });
#endif
}
