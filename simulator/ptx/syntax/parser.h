// Parses one PTX object. It checks the grammar; what the instructions mean is the decoder's business.
#pragma once

#include "simulator/ptx/syntax/syntax.h"

namespace cudart_lite_impl::ptx::syntax {

// The result points into `source`. Throws LoadError, also if the PTX is too new for the target.
Object parse(std::string_view source, const Target& target);

}  // namespace cudart_lite_impl::ptx::syntax
