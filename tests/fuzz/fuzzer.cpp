// libFuzzer's entry point. fuzz.sh builds and runs it.
#include "tests/fuzz/read_image.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  read_image(std::as_bytes(std::span(data, size)));
  return 0;
}
