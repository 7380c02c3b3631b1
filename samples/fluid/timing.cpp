// Times the solver's step, on whichever runtime this is built with.
#include "../common/step_timing.h"
#include "solver.h"

int main() try { time_solver<Fluid>(); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
