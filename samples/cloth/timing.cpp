// Times the solver's step, on whichever runtime this is built with.
#include "../common/step_timing.h"
#include "solver.h"
#include "terrain.h"

int main() try {
  set_weather({{0, -9.81f, 0}, {0, 0, 0}, 1.5f});
  std::printf("%d kernels a step\n", kKernelsPerStep);
  time_solver<Cloth>(make_terrain());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
