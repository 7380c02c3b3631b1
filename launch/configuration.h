// The launch configurations that a thread has pushed and not yet used. They nest when one launch's arguments launch
// too.
#pragma once

#include <cstddef>
#include <vector>

#include "driver/driver.h"

namespace cudart_lite {

struct Configuration {
  dim3 grid;
  dim3 block;
  size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
  std::vector<std::byte>* arguments = nullptr;  // from cudaSetupArgument; whoever pops it owns them
};

// Allocates only when launches nest more than a few deep.
void push_configuration(const Configuration& configuration);
cudaError_t pop_configuration(Configuration& configuration);
// Copies an argument into the innermost configuration.
cudaError_t set_up_argument(const void* argument, size_t size, size_t offset);

}  // namespace cudart_lite
