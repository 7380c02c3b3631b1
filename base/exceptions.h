// Stops exceptions at the library's edge: our own when memory runs out, and any that the host's callbacks throw.
// Call these inside a catch block. They let a cancelled thread go on unwinding.
#pragma once

#include "base/error.h"

namespace cudart_lite_impl {

void dismiss_exception();
// The same, and notes the exception as an error.
COLD cudaError_t fail_from_exception();

}  // namespace cudart_lite_impl
