// The launch configurations that a thread has pushed and not yet used. They nest when a launch's arguments launch too.
#pragma once

#include <cstddef>
#include <vector>

#include "driver/driver.h"

namespace cudart_lite_impl {

struct Configuration {
  dim3 grid;
  dim3 block;
  size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

// The innermost configuration, while no other is pushed and it has no packed arguments. That is nearly every launch.
struct LoneConfiguration {
  enum class State : unsigned { kEmpty, kHeld, kStacked };
  Configuration configuration;
  State state = State::kEmpty;
};
inline constinit thread_local LoneConfiguration lone_configuration;

inline bool has_configuration() { return lone_configuration.state != LoneConfiguration::State::kEmpty; }

// Where two libraries export one kernel, the second's <<<>>> pushes here and then calls the first's stub, which looks
// in its own copy of the runtime and launches nothing. If that explains this thread's configurations, drops them and
// fails with the kernels' names.
cudaError_t check_for_lost_launches();

// These serve any state. They allocate only for nested launches and for cudaSetupArgument.
void push_configuration(const Configuration& configuration);
cudaError_t pop_configuration(Configuration& configuration, std::vector<std::byte>& arguments);
// Copies an argument into the innermost configuration.
cudaError_t set_up_argument(const void* argument, size_t size, size_t offset);

}  // namespace cudart_lite_impl
