// What most shapes share: a stream that a step starts and ends on, and buffers of words.
#pragma once

#include "bench/steps/hand_graphs.h"
#include "bench/steps/simulation.h"

class StreamSimulation : public Simulation {
 public:
  cudaStream_t frame_stream() const override { return stream_; }

  void step_with_graphs(unsigned number) override {
    require(cudaGraphLaunch(graphs_.capture(stream_, [&] { step(number); }), stream_));
  }

  void replay_graph() override {
    if (replayed_ == nullptr) replayed_ = graphs_.capture(stream_, [&] { step(0); });
    require(cudaGraphLaunch(replayed_, stream_));
  }

  void wait() override {
    require(cudaStreamSynchronize(stream_));
    require(cudaGetLastError());
  }

  uint64_t checksum() override {
    uint64_t hash = read_back_;
    for (const DeviceWords& words : buffers_) hash = words.hash(hash);
    return hash;
  }

 protected:
  StreamSimulation(int buffers, size_t words) {
    for (int i = 0; i < buffers; ++i) buffers_.emplace_back(words, i);
  }

  unsigned* buffer(int index) const { return buffers_[index].get(); }

  const Stream own_stream_ = make_stream();
  cudaStream_t stream_ = own_stream_.get();
  HandGraphs graphs_;
  unsigned read_back_ = 0;  // a digest of what the host has read

 private:
  std::vector<DeviceWords> buffers_;
  cudaGraphExec_t replayed_ = nullptr;
};

// The source of a step's uploads of `kWords` each. Plain calls take it from the stack. A graph reads it only when it
// runs, so there each upload needs a pinned place of its own.
template <int kWords>
class UploadSources {
 public:
  explicit UploadSources(int uploads) : pinned_(make_pinned(uploads * kWords)) {}

  void keep_for_graphs() { kept_ = true; }

  const unsigned* source(int upload, const unsigned (&values)[kWords]) {
    if (!kept_) return values;
    unsigned* const place = &pinned_[upload * kWords];
    std::uninitialized_copy_n(values, kWords, place);
    return place;
  }

 private:
  PinnedWords pinned_;
  bool kept_ = false;
};
