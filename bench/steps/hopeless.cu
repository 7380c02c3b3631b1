// Steps that frames cannot shorten, and so can only make longer.
#include <array>

#include "bench/measure.h"
#include "bench/steps/gpu_clock.h"
#include "bench/steps/shapes.h"
#include "bench/steps/stream_simulation.h"
#include "cudart_lite/cudart_lite.h"

namespace {

constexpr int kStreams = 200;
constexpr int kRounds = 20;

__global__ void last_for(int microseconds, unsigned* word, unsigned argument, volatile unsigned* post) {
  const long long start = nanoseconds();
  *word = 3 * *word + argument;
  while (nanoseconds() - start < 1000LL * microseconds) {
  }
  if (post != nullptr) *post = argument;
}

template <int Number>
__global__ void nothing() {}

class Hopeless : public StreamSimulation {
 public:
  explicit Hopeless(const Recipe& recipe) : StreamSimulation(1, kStreams), recipe_(recipe) {
    while (recipe.shape == Shape::kManyStreams && streams_.size() < kStreams) streams_.push_back(make_stream());
  }

  cudaStream_t frame_stream() const override { return cudartLiteAllStreams; }
  void wait() override {
    if (recipe_.shape == Shape::kUnforeseenPolling) poll();
    require(cudaDeviceSynchronize());
  }

  void step(unsigned number) override {
    switch (recipe_.shape) {
      case Shape::kThinking:
        return launch_and_think();
      case Shape::kPolling:
        return launch_and_poll();
      case Shape::kUnforeseenPolling:
        launch_sequence(number);
        return launch(stream_, 0, posted_.get());
      case Shape::kUnrecorded:
        return launch_between_other_calls();
      case Shape::kManyStreams:
        return launch_on_each_stream();
      default:
        return launch(stream_);
    }
  }

 private:
  void launch(cudaStream_t stream, size_t word = 0, unsigned* post = nullptr) {
    last_for<<<1, 1, 0, stream>>>(recipe_.size, buffer(0) + word, ++launches_, post);
  }

  // Each digit of the number in base 3 chooses a kernel.
  void launch_sequence(unsigned number) {
    const std::array kernels = {nothing<0>, nothing<1>, nothing<2>};
    for (int digit = 0; digit < 6; ++digit, number /= 3) kernels[number % 3]<<<1, 1, 0, stream_>>>();
  }

  void launch_and_think() {
    launch(stream_);
    recipe_.flush();
    for (const Stopwatch watch; watch.microseconds() < recipe_.size;) {
    }
  }

  void launch_and_poll() {
    launch(stream_, 0, posted_.get());
    poll();
  }

  void poll() {
    recipe_.flush();
    for (const Stopwatch watch; __atomic_load_n(posted_.get(), __ATOMIC_RELAXED) != launches_;) {
      if (watch.microseconds() > 5e6) throw std::runtime_error("a kernel never ran");
    }
  }

  void launch_between_other_calls() {
    for (int round = 0; round < kRounds; ++round) {
      launch(stream_);
      require(cudaEventRecord(event_.get(), stream_));
      cudaStreamQuery(stream_);
    }
  }

  void launch_on_each_stream() {
    for (size_t i = 0; i < streams_.size(); ++i) launch(streams_[i].get(), i);
  }

  const Recipe recipe_;
  std::vector<Stream> streams_;
  Event event_ = make_event();
  PinnedWords posted_ = make_pinned(1);
  unsigned launches_ = 0;
};

}  // namespace

Simulation* make_hopeless(const Recipe& recipe) { return new Hopeless(recipe); }
