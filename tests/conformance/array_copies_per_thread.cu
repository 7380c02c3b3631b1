// The array and 3D copies again, through their per-thread twins.
// build: per-thread
#include "tests/conformance/array_copies.cu"
