// The name and message of every error code.
// needs-toolkit: 12.9
#include "tests/conformance/show.h"

int main() {
  for (int code = -1; code <= 10001; ++code) {
    const auto error = static_cast<cudaError_t>(code);
    const char* name = cudaGetErrorName(error);
    if (name[0] == 'c' || code < 0) printf("%d %s: %s\n", code, name, cudaGetErrorString(error));
  }
}
