// The cloth solver: plain CUDA, which links against any runtime and knows nothing of scenes or frames.
#pragma once

#include "../common/check.h"
#include "physics.h"

// Sets the __constant__ variables that every cloth's kernels read.
void set_weather(const Weather& weather);

// A cloth and its terrain on the device.
class Cloth {
 public:
  explicit Cloth(const std::vector<float4>& terrain);
  Cloth(const Cloth&) = delete;
  Cloth& operator=(const Cloth&) = delete;
  ~Cloth();

  cudaStream_t stream() const { return stream_; }
  // Queues kKernelsPerStep kernels on the stream.
  void step();
  // Waits for the stream.
  Particles particles() const;

 private:
  cudaStream_t stream_ = nullptr;
  Particle* particles_ = nullptr;
  cudaArray_t heights_ = nullptr;
  cudaTextureObject_t terrain_ = 0;
};
