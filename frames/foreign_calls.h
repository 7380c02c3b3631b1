// Checked mode's look at the driver calls that do not go through us. It tells each lane that one of them overtakes.
#pragma once

namespace cudart_lite_impl {

// Returns whether such calls can be seen. Only the first call costs anything. No lock may be held.
bool start_seeing_foreign_calls();

}  // namespace cudart_lite_impl
