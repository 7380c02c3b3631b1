#include "launch/configuration.h"

#include <cstring>
#include <utility>

namespace cudart_lite {
namespace {

constexpr size_t kInlineDepth = 4;
constexpr size_t kMaxArgumentBytes = 32764;

struct DeepConfiguration {
  Configuration configuration;
  DeepConfiguration* outer;
};

// No container, because a thread_local with a destructor keeps a plug-in from unloading.
struct ConfigurationStack {
  size_t depth = 0;
  Configuration shallow[kInlineDepth];
  DeepConfiguration* deep = nullptr;

  Configuration& top() { return depth <= kInlineDepth ? shallow[depth - 1] : deep->configuration; }
};
constinit thread_local ConfigurationStack configurations;

cudaError_t fail_unconfigured() {
  return fail(cudaErrorMissingConfiguration, "no <<<>>> or cudaConfigureCall came before it on this thread");
}

}  // namespace

void push_configuration(const Configuration& configuration) {
  ConfigurationStack& stack = configurations;
  if (stack.depth < kInlineDepth) [[likely]] {
    stack.shallow[stack.depth] = configuration;
  } else {
    stack.deep = new DeepConfiguration{configuration, stack.deep};
  }
  ++stack.depth;
}

cudaError_t pop_configuration(Configuration& configuration) {
  ConfigurationStack& stack = configurations;
  if (stack.depth == 0) return fail_unconfigured();
  configuration = stack.top();
  if (stack.depth-- > kInlineDepth) delete std::exchange(stack.deep, stack.deep->outer);
  return cudaSuccess;
}

cudaError_t set_up_argument(const void* argument, size_t size, size_t offset) {
  if (configurations.depth == 0) return fail_unconfigured();
  TRY(require(argument, "the argument"));
  if (size > kMaxArgumentBytes || offset > kMaxArgumentBytes - size) {
    return fail(cudaErrorInvalidValue, "a kernel's arguments may fill at most %zu bytes", kMaxArgumentBytes);
  }
  std::vector<std::byte>*& arguments = configurations.top().arguments;
  if (arguments == nullptr) arguments = new std::vector<std::byte>;
  if (arguments->size() < offset + size) arguments->resize(offset + size);
  if (size != 0) memcpy(arguments->data() + offset, argument, size);
  return cudaSuccess;
}

}  // namespace cudart_lite
