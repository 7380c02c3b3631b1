// Without frames the GPU keeps up with a host that launches small work, and a wait finds it done. In a frame, the wait
// is what submits that work. A context that blocks then sleeps in the driver, and takes some 50 us to wake from that.
#pragma once

#include "driver/types.h"

namespace cudart_lite_impl {

// If the current context blocks in its waits, sleeps in short naps until the stream is idle or they have gone on for
// long enough. It never spins and tells of nothing, so the driver's wait must follow.
void nap_before_blocking_wait(CUstream stream);

}  // namespace cudart_lite_impl
