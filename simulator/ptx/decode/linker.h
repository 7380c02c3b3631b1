// Makes one program of an image's PTX objects.
#pragma once

#include "simulator/ptx/program.h"

namespace cudart_lite_impl::ptx {

// Parses the objects, resolves their symbols and decodes every function. Throws LoadError.
std::unique_ptr<const Program> link(const std::vector<std::string_view>& sources, const Target& target);

}  // namespace cudart_lite_impl::ptx
