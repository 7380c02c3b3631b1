// Times the solver's step. It is built twice: against libcudart, and with WITH_FRAMES against cudart_lite.
#include <chrono>
#include <cstdio>
#include <exception>

#include "solver.h"
#include "terrain.h"

#ifdef WITH_FRAMES
#include <cudart_lite/cudart_lite.hpp>
#endif

namespace {

using Clock = std::chrono::steady_clock;

double median_microseconds(std::vector<Clock::duration>& times) {
  std::sort(times.begin(), times.end());
  return std::chrono::duration<double, std::micro>(times[times.size() / 2]).count();
}

template <class Step>
void measure(const char* name, Step step) {
  constexpr int kSteps = 501;
  Cloth cloth(make_terrain());
  std::vector<Clock::duration> submitted, finished;
  for (int i = 0; i < kSteps; ++i) {
    const Clock::time_point start = Clock::now();
    step(cloth);
    submitted.push_back(Clock::now() - start);
    check(cudaStreamSynchronize(cloth.stream()));
    finished.push_back(Clock::now() - start);
  }
  std::printf("%-24s %6.0f us on the host, %6.0f us until done (median of %d steps of %d kernels)\n", name,
              median_microseconds(submitted), median_microseconds(finished), kSteps, kKernelsPerStep);
}

}  // namespace

int main() try {
  set_weather({{0, -9.81f, 0}, {0, 0, 0}, 1.5f});
#ifdef WITH_FRAMES
  measure("cudart_lite", [](Cloth& cloth) { cloth.step(); });
  measure("cudart_lite, in a frame", [](Cloth& cloth) {
    cudart_lite::Frame frame(cloth.stream());
    cloth.step();
    check(frame.end());
  });
#else
  measure("libcudart", [](Cloth& cloth) { cloth.step(); });
#endif
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
