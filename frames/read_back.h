// A small copy to pageable memory. It goes with the work before it, so that both cost one launch, and then waits.
#pragma once

#include "frames/lane_table.h"

namespace cudart_lite_impl {

// The lanes that are ordered before this one have been submitted.
Recorded read_back(Lane& lane, const MemoryWork& work, Transfer transfer);

// A pool gives its free memory back at such a wait, but not in the driver's own copy. Mapping it again takes longer
// than a frame saves, so once the program has freed memory to such a pool, read-backs are left to the driver.
void note_free_to(CUmemoryPool pool);
bool a_wait_may_trim_a_pool();

}  // namespace cudart_lite_impl
