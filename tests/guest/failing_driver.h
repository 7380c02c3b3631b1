// Fails one of the library's calls into the driver, a real one or the simulator, by wrapping what it looks up.
#pragma once

#include <cstddef>

// The nth call from now gives CUDA_ERROR_OUT_OF_MEMORY and does nothing; 1 is the next.
void fail_driver_call(size_t nth);
// Returns whether it had not happened yet.
bool cancel_driver_failure();
size_t calls_that_the_driver_refused();
