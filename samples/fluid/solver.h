// The fluid solver: plain CUDA, which links against any runtime and knows nothing of frames.
#pragma once

#include "../common/check.h"
#include "sorter.h"
#include "tank.h"

struct Tank;

// Particles that carry the water, and a grid that keeps it incompressible (FLIP). No sum depends on the order in which
// threads run, so the same steps always give the same bits.
class Fluid {
 public:
  Fluid();
  Fluid(const Fluid&) = delete;
  Fluid& operator=(const Fluid&) = delete;
  ~Fluid();

  cudaStream_t stream() const { return stream_; }
  // Returns how many sweeps the pressure took. Throws std::runtime_error if it does not converge.
  int step();
  // Waits for the stream.
  Particles particles() const;

 private:
  void sort_particles();
  int solve_pressure();
  float read_residual();

  cudaStream_t stream_;
  Sorter sorter_;
  Tank* tank_ = nullptr;  // on the device
};
