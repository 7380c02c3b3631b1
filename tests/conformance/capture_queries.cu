// Which questions about a stream break its capture.
// needs-toolkit: 13.0
#include "tests/conformance/cases.h"
#include "tests/conformance/graph_fixtures.h"

#define SHOW_CAPTURING(call)                                     \
  do {                                                           \
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal); \
    SHOW(call);                                                  \
    cudaGraph_t graph = nullptr;                                 \
    SHOW(cudaStreamEndCapture(stream, &graph));                  \
  } while (false)

CASE(queries) {
  const cudaStream_t stream = new_stream();
  unsigned flags = 0;
  int number = 0;
  unsigned long long id = 0;
  cudaStreamAttrValue value{};
  SHOW_CAPTURING(cudaStreamGetFlags(stream, &flags));
  SHOW_CAPTURING(cudaStreamGetPriority(stream, &number));
  SHOW_CAPTURING(cudaStreamGetId(stream, &id));
  SHOW_CAPTURING(cudaStreamGetDevice(stream, &number));
  SHOW_CAPTURING(cudaStreamGetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value));
  SHOW_CAPTURING(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value));
  SHOW_CAPTURING(cudaStreamGetFlags(cudaStreamLegacy, &flags));
  SHOW_CAPTURING(cudaStreamGetPriority(cudaStreamLegacy, &number));
  SHOW_CAPTURING(cudaStreamGetId(cudaStreamLegacy, &id));
  SHOW_CAPTURING(cudaStreamGetDevice(cudaStreamLegacy, &number));
  SHOW_CAPTURING(cudaStreamGetAttribute(cudaStreamLegacy, cudaStreamAttributeAccessPolicyWindow, &value));
}
