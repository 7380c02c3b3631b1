#include "simulator/ptx/execution.h"

#include <cfenv>

#include "simulator/ptx/executor/grid.h"

namespace cudart_lite_impl::ptx {
namespace {

// The host program may flush subnormals, round its own way or trap. None of that may reach a kernel, or the reverse.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  ~DefaultFloatingPoint() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace

Execution::Execution(Launch launch, Environment& environment)
    : grid_(std::make_unique<Grid>(std::move(launch), environment)) {}

Execution::~Execution() = default;

Progress Execution::resume() {
  const DefaultFloatingPoint floating_point;
  return grid_->resume();
}

const Fault& Execution::fault() const { return grid_->fault(); }

}  // namespace cudart_lite_impl::ptx
