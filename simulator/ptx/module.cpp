#include "simulator/ptx/execution.h"

namespace cudart_lite::ptx {

struct Program {};
class Grid {
 public:
  Fault fault{FaultKind::kUnsupported, "this simulator does not execute kernels"};
};

std::shared_ptr<const Module> Module::load(const void*, const Target&) {
  throw LoadError(LoadFailure::kInvalidPtx, "this simulator does not read PTX");
}
std::shared_ptr<const Module> Module::load(std::span<const std::byte> image, const Target& target) {
  return load(image.data(), target);
}
Module::Module(std::unique_ptr<const Program> program) : program_(std::move(program)) {}
Module::~Module() = default;
std::span<const Kernel> Module::kernels() const { return {}; }
std::span<const Variable> Module::variables() const { return {}; }
std::span<const Reference> Module::references() const { return {}; }
void Instance::initialize_variable(size_t) const {}
Execution::Execution(Launch, Environment&) : grid_(std::make_unique<Grid>()) {}
Execution::~Execution() = default;
Progress Execution::resume() { return Progress::kFaulted; }
const Fault& Execution::fault() const { return grid_->fault; }

}  // namespace cudart_lite::ptx
