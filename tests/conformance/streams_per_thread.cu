// The stream calls again, with stream 0 as the per-thread stream.
// build: per-thread
#include "tests/conformance/streams.cu"
