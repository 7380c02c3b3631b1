// The same, through the per-thread twins.
// build: per-thread
// needs-toolkit: 13.0
#include "tests/conformance/round_trips.cu"
