// A simulation on one runtime, stepped in one way.
#pragma once

#include <memory>

#include "bench/steps/additions.h"
#include "bench/steps/simulation.h"

enum class Way {
  kFramed,     // cudart_lite, a frame a step
  kAutomatic,  // cudart_lite, with automatic frames on
  kUnframed,   // cudart_lite
  kPlain,      // libcudart
  kCaptured,   // libcudart, capturing each step and updating a graph
  kReplayed,   // libcudart, launching one graph as it is: the floor
};

// In microseconds from a step's first call.
struct StepTimes {
  double host;  // until the last call returns
  double done;  // until the GPU has finished
};

// Those of the cudart_lite that framed steps run on, which is not the one linked into this program.
const Additions& additions();
// Throws std::runtime_error, with that cudart_lite's explanation, unless `result` is cudaSuccess.
void require_lite(cudaError_t result);

class Contender {
 public:
  Contender(Way way, Recipe recipe);

  // Runs the next step, and waits for it.
  StepTimes step();
  // The two halves of that.
  void submit_next() { submit(steps_++); }
  void wait() { simulation_->wait(); }
  uint64_t checksum() { return simulation_->checksum(); }

 private:
  void submit(unsigned number);
  void submit_in_frame(unsigned number);

  Way way_;
  std::unique_ptr<Simulation> simulation_;
  unsigned steps_ = 0;
};
