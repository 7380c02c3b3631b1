// What the calls that take a batch have in common.
#pragma once

#include <cstddef>

#include "simulator/core/capture.h"

namespace cudart_lite_impl::sim {

// A batch goes neither into the legacy stream nor into a capture.
inline Stream& get_batch_stream(CUstream handle) {
  Stream& stream = get_stream(handle);
  require(stream.role != Stream::Role::kLegacy);
  forbid_capture(stream);
  return stream;
}

// Calls visit(item, setting) for each item, where setting k applies from item firsts[k] on.
template <class Setting, class Visit>
void for_each_in_batch(size_t count, const Setting* settings, const size_t* firsts, size_t setting_count, Visit visit) {
  require(settings != nullptr && firsts != nullptr && setting_count > 0 && setting_count <= count && firsts[0] == 0);
  for (size_t k = 0; k < setting_count; ++k) {
    const size_t end = k + 1 < setting_count ? firsts[k + 1] : count;
    require(firsts[k] < end && end <= count);
    for (size_t item = firsts[k]; item < end; ++item) visit(item, settings[k]);
  }
}

}  // namespace cudart_lite_impl::sim
