// The device code of the tests, which are compiled by the host compiler.
#pragma once

// Launches a kernel on the current device that adds one to `*value`.
void launch_increment(int* value);
// The same for a __device__ variable that starts at 7, and that variable as a symbol.
void launch_increment_variable();
const void* variable_symbol();
