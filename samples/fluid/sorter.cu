#include <thrust/mr/disjoint_pool.h>
#include <thrust/mr/new.h>
#include <thrust/sort.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system/cuda/memory_resource.h>

#include "sorter.h"

// By default Thrust allocates, waits and frees in every call, and each wait cuts the frame. The pool hands memory out
// again while the GPU may still be using it, so each stream needs its own.
struct Sorter::Temporaries {
  thrust::mr::disjoint_unsynchronized_pool_resource<thrust::cuda::memory_resource, thrust::mr::new_delete_resource>
      pool;
};

void Sorter::sort(unsigned* keys, int count) {
  thrust::sort(thrust::cuda::par_nosync(&temporaries_->pool).on(stream_), keys, keys + count);
}

Sorter::Sorter(cudaStream_t stream) : stream_(stream), temporaries_(std::make_unique<Temporaries>()) {}

Sorter::~Sorter() = default;
