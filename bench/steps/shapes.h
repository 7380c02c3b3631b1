// Each file of shapes makes its own.
#pragma once

#include "bench/steps/simulation.h"

Simulation* make_tiny_chain(Shape shape, int kernels);
Simulation* make_branches();
Simulation* make_uploads();
Simulation* make_read_backs();
Simulation* make_loops();
Simulation* make_random();
Simulation* make_equal_launches(int launches);
Simulation* make_large(int words);
Simulation* make_hopeless(const Recipe& recipe);
Simulation* make_stream_zero(int kernels);
Simulation* make_thrust();
Simulation* make_engine(int threads, void (*flush)());
