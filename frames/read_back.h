// A small copy to pageable memory. It goes with the work before it, so that both cost one launch, and then waits.
#pragma once

#include "frames/lane_table.h"

namespace cudart_lite_impl {

// The lanes that are ordered before this one have been submitted.
Recorded read_back(Lane& lane, const MemoryWork& work, Transfer transfer);

}  // namespace cudart_lite_impl
