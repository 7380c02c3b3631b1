// %tid, %clock and the rest.
#pragma once

#include "simulator/ptx/decode/decoder.h"

namespace cudart_lite_impl::ptx {

// A slot with the register's value, or nothing if PTX has no such register. Refuses one that is not simulated.
std::optional<Slot> read_special_register(Decoder& decoder, std::string_view name, std::string_view selector);

}  // namespace cudart_lite_impl::ptx
