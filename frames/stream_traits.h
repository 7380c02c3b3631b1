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

// Those of the stream that was last asked about. Asking the driver takes a lock that other threads' launches hold.
class KnownTraits {
 public:
  // Null if the driver does not say.
  const StreamTraits* of(CUstream stream);
  // Call it whenever the stream may go, or be changed by a call that we cannot see.
  void forget() { changes_.reset(); }

 private:
  CUstream stream_ = nullptr;
  std::optional<uint32_t> changes_;
  StreamTraits traits_;
};

}  // namespace cudart_lite_impl
