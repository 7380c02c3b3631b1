// Thrust as most programs call it: on the legacy stream, allocating its temporaries and waiting for each result.
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>

#include "bench/steps/mixing.h"
#include "bench/steps/shapes.h"

namespace {

// Two rounds of 24 kernels, a sort, 24 kernels and a sum.
class ThrustCalls : public MixingSimulation {
 public:
  ThrustCalls() : MixingSimulation(2) { stream_ = nullptr; }

  void step(unsigned number) override {
    for (int round = 0; round < 2; ++round) {
      run_kernels(read_back_);
      thrust::sort(thrust::device, buffer(0), buffer(0) + kWords);
      run_kernels(number);
      read_back_ += thrust::reduce(thrust::device, buffer(1), buffer(1) + kWords);
    }
  }

 private:
  void run_kernels(unsigned argument) {
    for (int turn = 0; turn < 24; ++turn) mix_pair(turn, 0, argument, stream_);
  }
};

}  // namespace

Simulation* make_thrust() { return new ThrustCalls; }
