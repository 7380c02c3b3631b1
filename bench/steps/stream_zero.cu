// A simulator as most are written: its settings in constant memory, small kernels on stream 0, and a wait for the
// device.
#include "bench/steps/resources.h"
#include "bench/steps/shapes.h"

namespace {

constexpr int kThreads = 256;
constexpr int kBlocks = 4;
constexpr int kWords = kThreads * kBlocks;

__constant__ unsigned wind;

__global__ void push(const unsigned* positions, unsigned* forces, unsigned substep) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  forces[i] += positions[(i + 1) % kWords] * 3 + wind + substep;
}

__global__ void advance(unsigned* positions, const unsigned* forces) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  positions[i] = positions[i] * 5 + forces[i];
}

class StreamZero : public Simulation {
 public:
  explicit StreamZero(int kernels) : substeps_(kernels / 2) {}

  cudaStream_t frame_stream() const override { return nullptr; }

  void step(unsigned number) override {
    cudaMemcpyToSymbolAsync(wind, &number, sizeof number);
    cudaMemset(forces_.get(), 0, kWords * sizeof(unsigned));
    for (int i = 0; i < substeps_; ++i) {
      push<<<kBlocks, kThreads>>>(positions_.get(), forces_.get(), number + i);
      advance<<<kBlocks, kThreads>>>(positions_.get(), forces_.get());
    }
  }

  void step_with_graphs(unsigned) override { throw std::runtime_error("the legacy stream cannot be captured"); }
  void replay_graph() override { step_with_graphs(0); }

  void wait() override {
    require(cudaDeviceSynchronize());
    require(cudaGetLastError());
  }

  uint64_t checksum() override { return positions_.hash(0); }

 private:
  int substeps_;
  DeviceWords positions_{kWords, 1};
  DeviceWords forces_{kWords, 2};
};

}  // namespace

Simulation* make_stream_zero(int kernels) { return new StreamZero(kernels); }
