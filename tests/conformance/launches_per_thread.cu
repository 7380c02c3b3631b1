// The launch calls' per-thread twins.
// build: per-thread
#include <cuda.h>

#include "tests/conformance/launch_cases.h"

// Only the per-thread stream can be captured, so the nodes show where stream 0 led.
CASE(stream_zero_is_per_thread) {
  int amount = 1;
  void* arguments[] = {&amount};
  const cudaLaunchConfig_t config{dim3(1), dim3(1), 0, nullptr, nullptr, 0};
  before_bypass();
  cuStreamBeginCapture(CU_STREAM_PER_THREAD, CU_STREAM_CAPTURE_MODE_GLOBAL);
  SHOW_LAUNCH(add<<<1, 1>>>(1));
  SHOW(cudaLaunchKernel(address_of(add), 1, 1, arguments, 0, nullptr));
  SHOW(cudaLaunchKernelExC(&config, address_of(add), arguments));
  SHOW(cudaLaunchCooperativeKernel(address_of(add), 1, 1, arguments, 0, nullptr));
  CUgraph graph = nullptr;
  size_t nodes = 0;
  cuStreamEndCapture(CU_STREAM_PER_THREAD, &graph);
  cuGraphGetNodes(graph, nullptr, &nodes);
  VALUE(nodes);
  VALUE(take_total());
}
