// Device printf.
#pragma once

#include "simulator/ptx/executor/warp.h"

namespace cudart_lite_impl::ptx {

// The null-terminated string at a generic address. Throws LaneFault.
std::string read_string(Warp& warp, unsigned lane, uint64_t address);

// Prints for one lane, and returns what device printf does: the number of arguments, or -1 for a null format.
int device_printf(Warp& warp, unsigned lane, uint64_t format_address, uint64_t arguments_address);

}  // namespace cudart_lite_impl::ptx
