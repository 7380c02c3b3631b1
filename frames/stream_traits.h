// What a stream's kernels take from it when they are launched plainly, and a graph's nodes must be given.
#pragma once

#include <boost/container/static_vector.hpp>

#include "driver/driver.h"

namespace cudart_lite_impl {

struct StreamTraits {
  // Those of the access-policy window, the synchronisation domain and its map that are not the default.
  boost::container::static_vector<CUlaunchAttribute, 3> attributes;
  int priority = 0;
  uint64_t hash = 0;
};

cudaError_t read_traits(CUstream stream, StreamTraits& traits);

}  // namespace cudart_lite_impl
