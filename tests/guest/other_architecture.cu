// Built as machine code for an architecture that the tests do not run on, with no PTX.
extern "C" __global__ void store(int* out) { *out = 1; }
