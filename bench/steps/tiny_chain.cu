// A chain of one-block kernels, where the launch is all of the cost.
#include "bench/steps/shapes.h"
#include "bench/steps/stream_simulation.h"

namespace {

constexpr int kThreads = 64;
constexpr int kWords = 1024;
constexpr int kUploads = 10;

__constant__ unsigned gravity[4];

template <int Stage>
__global__ void stage(unsigned* data, unsigned argument, int count) {
  if (threadIdx.x < count) data[threadIdx.x] = data[threadIdx.x] * 3 + argument * (Stage + 1) + gravity[Stage];
}

void (*const kStages[])(unsigned*, unsigned, int) = {stage<0>, stage<1>, stage<2>, stage<3>};

class TinyChain : public StreamSimulation {
 public:
  TinyChain(Shape shape, int kernels) : StreamSimulation(1, kWords), shape_(shape), kernels_(kernels) {
    const unsigned start[4] = {};
    require(cudaMemcpyToSymbol(gravity, start, sizeof start));
    require(cudaStreamSynchronize(cudaStreamLegacy));
  }

  void step(unsigned number) override {
    const unsigned argument = shape_ == Shape::kChanged || shape_ == Shape::kWithConstants ? number : 1;
    const int period = shape_ == Shape::kWithConstants ? kernels_ / kUploads : 0;
    uint64_t random = shape_ == Shape::kNeverRepeating ? number : 0;
    for (int i = 0; i < kernels_; ++i) {
      if (period != 0 && i % period == 0) upload_and_clear(i / period, argument);
      random = random * 6364136223846793005U + 1442695040888963407U;
      kStages[random >> 62]<<<1, kThreads, 0, stream_>>>(buffer(0), argument, kThreads);
    }
  }

  void step_with_graphs(unsigned number) override {
    sources_.keep_for_graphs();
    StreamSimulation::step_with_graphs(number);
  }

 private:
  void upload_and_clear(unsigned upload, unsigned argument) {
    const unsigned values[4] = {argument, 1, 2, upload};
    cudaMemcpyToSymbolAsync(gravity, sources_.source(upload, values), sizeof values, 0, cudaMemcpyHostToDevice,
                            stream_);
    cudaMemsetAsync(buffer(0) + kWords / 2, 0, sizeof(unsigned) * kWords / 2, stream_);
  }

  Shape shape_;
  int kernels_;
  UploadSources<4> sources_{kUploads};
};

}  // namespace

Simulation* make_tiny_chain(Shape shape, int kernels) { return new TinyChain(shape, kernels); }
