// The driver's entry points again, with stream 0 as the per-thread stream.
// build: per-thread
// needs-toolkit: 13.0
#include "tests/conformance/driver_services.cu"
