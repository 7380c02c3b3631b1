// What a kernel takes through a hot reload.
#pragma once

#include "scene/pristine.h"

namespace cudart_lite_impl {

// Checks that the parameters are the same, and gives `fresh` the settings that the program gave `old`.
cudaError_t carry_kernel(Resolved& old, Resolved& fresh, PristineCopy& pristine);

}  // namespace cudart_lite_impl
