// The shapes that real steps take, built from the mixing kernels.
#include <random>

#include "bench/steps/mixing.h"
#include "bench/steps/shapes.h"
#include "cudart_lite/cudart_lite.h"

namespace {

// Eight rounds. In each, three side streams run six kernels and the main one four, and one more takes in each side.
class Branches : public MixingSimulation {
 public:
  Branches() : MixingSimulation(8) {}

  cudaStream_t frame_stream() const override { return cudartLiteAllStreams; }

  void step(unsigned number) override {
    for (unsigned round = 0; round < 8; ++round) {
      fork();
      for (const Side& side : sides_) {
        for (int turn = 0; turn < 6; ++turn) mix_pair(turn, side.buffer, number + round, side.stream.get());
      }
      for (int turn = 0; turn < 4; ++turn) mix_pair(turn, 0, number, stream_);
      for (const Side& side : sides_) join(side, round);
    }
  }

 private:
  struct Side {
    int buffer;
    Stream stream = make_stream();
    Event finished = make_event();
  };

  void fork() {
    cudaEventRecord(forked_.get(), stream_);
    for (const Side& side : sides_) cudaStreamWaitEvent(side.stream.get(), forked_.get());
  }

  void join(const Side& side, unsigned round) {
    cudaEventRecord(side.finished.get(), side.stream.get());
    cudaStreamWaitEvent(stream_, side.finished.get());
    mix(2, 0, side.buffer, round);
  }

  Event forked_ = make_event();
  Side sides_[3] = {{2}, {4}, {6}};
};

// Fifty kernels, each after an upload from pageable memory and a memset, of 64 bytes each.
class Uploads : public MixingSimulation {
 public:
  Uploads() : MixingSimulation(2) {}

  void step(unsigned number) override {
    for (int round = 0; round < kRounds; ++round) {
      const unsigned values[16] = {number, static_cast<unsigned>(round)};
      cudaMemcpyAsync(buffer(1) + kShift, sources_.source(round, values), sizeof values, cudaMemcpyHostToDevice,
                      stream_);
      cudaMemsetAsync(buffer(1) + 1024, round, sizeof values, stream_);
      mix(0, 0, 1, round);
    }
  }

  void step_with_graphs(unsigned number) override {
    sources_.keep_for_graphs();
    MixingSimulation::step_with_graphs(number);
  }

 private:
  static constexpr int kRounds = 50;
  UploadSources<16> sources_{kRounds};
};

// A solver on the legacy stream: thirty rounds of six operations and a blocking read, which the next round depends on.
class ReadBacks : public MixingSimulation {
 public:
  ReadBacks() : MixingSimulation(3) { stream_ = nullptr; }

  void step(unsigned number) override {
    for (int round = 0; round < kRounds; ++round) {
      iterate(number, stream_);
      read_residual();
    }
  }

  // The legacy stream cannot be captured, but takes a graph.
  void step_with_graphs(unsigned number) override {
    for (int round = 0; round < kRounds; ++round) {
      require(
          cudaGraphLaunch(graphs_.capture(own_stream_.get(), [&] { iterate(number, own_stream_.get()); }), stream_));
      read_residual();
    }
  }

 private:
  static constexpr int kRounds = 30;

  void iterate(unsigned number, cudaStream_t stream) {
    for (int turn = 0; turn < 4; ++turn) mix_pair(turn, 0, turn < 2 ? read_back_ : number, stream);
    cudaMemsetAsync(buffer(2), 0, sizeof(unsigned), stream);
    mix(2, 2, 1, 0, stream);
  }

  void read_residual() {
    unsigned residual = 0;
    cudaMemcpy(&residual, buffer(2), sizeof residual, cudaMemcpyDeviceToHost);
    read_back_ += residual + 1;
  }
};

// Loops of two, one and three kernels, which run 10 to 29, 40 to 79 and 20 to 29 times.
class Loops : public MixingSimulation {
 public:
  Loops() : MixingSimulation(3) {}

  void step(unsigned number) override {
    for (unsigned left = 10 + random_() % 20; left-- > 0;) exchange(number);
    for (unsigned left = 40 + random_() % 40; left-- > 0;) mix(3, 2, 0, left);
    for (unsigned left = 20 + random_() % 10; left-- > 0;) {
      mix(4, 0, 2, number);
      exchange(left);
    }
  }

 private:
  void exchange(unsigned argument) {
    for (int turn = 0; turn < 2; ++turn) mix_pair(turn, 0, argument, stream_);
  }

  std::minstd_rand random_;
};

// 200 kernels, each drawn afresh from eight.
class RandomSequence : public MixingSimulation {
 public:
  RandomSequence() : MixingSimulation(2) {}

  void step(unsigned number) override {
    for (int i = 0; i < 200; ++i) mix(static_cast<int>(random_() % 8), i % 2, 1 - i % 2, number);
  }

 private:
  std::minstd_rand random_;
};

// One launch over and over, of a kernel that no other shape uses.
class EqualLaunches : public MixingSimulation {
 public:
  explicit EqualLaunches(int launches) : MixingSimulation(2), launches_(launches) {
    launch();  // loads the kernel, so that a first step can be timed
    require(cudaStreamSynchronize(stream_));
  }

  void step(unsigned) override {
    for (int i = 0; i < launches_; ++i) launch();
  }

 private:
  void launch() { mix(kKernels - 1, 0, 1, 1); }

  int launches_;
};

// Forty kernels, each of which fills the GPU many times over.
class Large : public MixingSimulation {
 public:
  explicit Large(int words) : MixingSimulation(2, words) {}

  void step(unsigned number) override {
    for (int turn = 0; turn < 40; ++turn) mix_pair(turn, 0, number, stream_);
  }
};

}  // namespace

Simulation* make_branches() { return new Branches; }
Simulation* make_uploads() { return new Uploads; }
Simulation* make_read_backs() { return new ReadBacks; }
Simulation* make_loops() { return new Loops; }
Simulation* make_random() { return new RandomSequence; }
Simulation* make_equal_launches(int launches) { return new EqualLaunches(launches); }
Simulation* make_large(int words) { return new Large(words); }
