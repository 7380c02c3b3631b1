#include "simulator/ptx/executor/context.h"

namespace cudart_lite_impl::ptx {

LaunchContext::LaunchContext(Launch description, Environment& front)
    : launch(std::move(description)),
      environment(front),
      program(launch.instance->module->program()),
      shared_layout(program.shared_layouts.at(launch.kernel->function)) {}

const MemoryRange* LaunchContext::look_up(uint64_t address) {
  const bool in_workspace = launch.cooperative && address - workspace_address() < sizeof workspace_;
  const std::optional<MemoryRange> range =
      in_workspace ? MemoryRange{workspace_address(), sizeof workspace_} : environment.find_memory(address);
  if (!range || address - range->begin >= range->size) return nullptr;
  return &(recent_[next_to_replace_++ % recent_.size()] = *range);
}

}  // namespace cudart_lite_impl::ptx
