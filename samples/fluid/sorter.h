// Thrust, called so that a frame can record it.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>

// Sorts on one stream, without waiting for it. Only the first sort of a size allocates.
class Sorter {
 public:
  explicit Sorter(cudaStream_t stream);
  ~Sorter();

  void sort(unsigned* keys, int count);

 private:
  struct Temporaries;

  cudaStream_t stream_;
  std::unique_ptr<Temporaries> temporaries_;
};
