// What a running kernel sees of the driver. The executor calls it holding the simulator's lock.
#pragma once

#include "simulator/core/context.h"
#include "simulator/ptx/environment.h"

namespace cudart_lite::sim {

class KernelEnvironment : public ptx::Environment {
 public:
  explicit KernelEnvironment(Context& context) : context_(context) {}

  std::optional<ptx::MemoryRange> find_memory(uint64_t address) override;
  std::string describe_address(uint64_t address) override;
  uint64_t device_malloc(size_t size) override;
  bool device_free(uint64_t address) override;
  void print(std::string_view text) override;
  void print_assertion(std::string_view text) override;

 private:
  Context& context_;
};

}  // namespace cudart_lite::sim
