#include "launch/configuration.h"

#include <cstring>
#include <memory>
#include <utility>

#include "base/fork.h"
#include "base/os.h"
#include "registry/registry.h"

namespace cudart_lite_impl {
namespace {

using State = LoneConfiguration::State;

constexpr size_t kMaxArgumentBytes = 32764;

struct StackedConfiguration {
  Configuration configuration;
  StackedConfiguration* outer;
  std::vector<std::byte> arguments;
};

// No container, because a thread_local with a destructor keeps a plug-in from unloading.
constinit thread_local StackedConfiguration* innermost_configuration = nullptr;

void stack_configuration(const Configuration& configuration) {
  innermost_configuration = new StackedConfiguration{configuration, innermost_configuration, {}};
  lone_configuration.state = State::kStacked;
}

void stack_lone_configuration() {
  if (lone_configuration.state == State::kHeld) stack_configuration(lone_configuration.configuration);
}

cudaError_t require_configuration() {
  if (has_configuration()) return cudaSuccess;
  return fail(cudaErrorMissingConfiguration, "no <<<>>> or cudaConfigureCall came before it on this thread");
}

}  // namespace

void push_configuration(const Configuration& configuration) {
  if (lone_configuration.state == State::kEmpty) {
    lone_configuration = {configuration, State::kHeld};
    return;
  }
  stack_lone_configuration();
  stack_configuration(configuration);
}

cudaError_t pop_configuration(Configuration& configuration, std::vector<std::byte>& arguments) {
  TRY(require_configuration());
  if (lone_configuration.state == State::kHeld) {
    configuration = lone_configuration.configuration;
  } else {
    const std::unique_ptr<StackedConfiguration> popped(innermost_configuration);
    innermost_configuration = popped->outer;
    configuration = popped->configuration;
    arguments = std::move(popped->arguments);
  }
  if (innermost_configuration == nullptr) lone_configuration.state = State::kEmpty;
  return cudaSuccess;
}

cudaError_t check_for_lost_launches() {
  const std::vector<std::string> kernels = is_forked_child() ? std::vector<std::string>() : interposed_kernels();
  if (kernels.empty()) return cudaSuccess;
  Configuration dropped;
  std::vector<std::byte> arguments;
  while (has_configuration()) TRY(pop_configuration(dropped, arguments));
  fail(cudaErrorMissingConfiguration,
       "a launch from %s went to another library with its own runtime, and did not run; link with "
       "-Bsymbolic-functions, or hide the kernels that both export",
       os::file_containing(reinterpret_cast<void*>(check_for_lost_launches)).c_str());
  for (const std::string& kernel : kernels)
    extend_sentence("%s %.200s", &kernel == kernels.data() ? ":" : ";", os::demangle(kernel).c_str());
  return cudaErrorMissingConfiguration;
}

cudaError_t set_up_argument(const void* argument, size_t size, size_t offset) {
  TRY(require_configuration());
  TRY(require(argument, "the argument"));
  if (size > kMaxArgumentBytes || offset > kMaxArgumentBytes - size) {
    return fail(cudaErrorInvalidValue, "a kernel's arguments may fill at most %zu bytes", kMaxArgumentBytes);
  }
  stack_lone_configuration();
  std::vector<std::byte>& arguments = innermost_configuration->arguments;
  if (arguments.size() < offset + size) arguments.resize(offset + size);
  if (size != 0) memcpy(arguments.data() + offset, argument, size);
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
