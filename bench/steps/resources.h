// Owners of memory, streams and events.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

inline void require(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorName(result));
}

template <auto Destroy>
struct Destroyer {
  template <class Handle>
  void operator()(Handle handle) const {
    Destroy(handle);
  }
};
using Stream = std::unique_ptr<CUstream_st, Destroyer<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Destroyer<cudaEventDestroy>>;
using PinnedWords = std::unique_ptr<unsigned[], Destroyer<cudaFreeHost>>;

inline Stream make_stream() {
  cudaStream_t stream = nullptr;
  require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return Stream(stream);
}

inline Event make_event() {
  cudaEvent_t event = nullptr;
  require(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return Event(event);
}

inline PinnedWords make_pinned(size_t count) {
  unsigned* words = nullptr;
  require(cudaHostAlloc(&words, count * sizeof *words, cudaHostAllocMapped));
  std::uninitialized_fill_n(words, count, 0);
  return PinnedWords(words);
}

inline uint64_t hash_words(uint64_t hash, const unsigned* words, size_t count) {
  for (size_t i = 0; i < count; ++i) hash = (hash ^ hash >> 32 ^ words[i]) * 0x9E3779B97F4A7C15;
  return hash;
}

// Device memory whose words all start different, so that a wrong address changes the result.
class DeviceWords {
 public:
  DeviceWords(size_t count, unsigned seed) : count_(count) {
    std::vector<unsigned> start(count);
    for (unsigned& word : start) word = seed = seed * 747796405 + 2891336453;
    unsigned* words = nullptr;
    require(cudaMalloc(&words, count * sizeof *words));
    words_.reset(words);
    require(cudaMemcpy(words, start.data(), count * sizeof *words, cudaMemcpyHostToDevice));
    require(cudaStreamSynchronize(cudaStreamLegacy));
  }

  unsigned* get() const { return words_.get(); }

  uint64_t hash(uint64_t so_far) const {
    std::vector<unsigned> copy(count_);
    require(cudaMemcpy(copy.data(), get(), count_ * sizeof(unsigned), cudaMemcpyDeviceToHost));
    return hash_words(so_far, copy.data(), count_);
  }

 private:
  size_t count_;
  std::unique_ptr<unsigned, Destroyer<cudaFree>> words_;
};
