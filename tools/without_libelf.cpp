// Stands for the commands that read files, in a build that found no libelf.
#include <stdexcept>

#include "tools/commands.h"

namespace cudart_lite_impl::tool {

constexpr const char* kNeedsLibelf = "this command needs libelf: install it (apt: libelf-dev) and build the tool again";

int inspect(const std::vector<std::string>&, bool) { throw std::runtime_error(kNeedsLibelf); }

int check(const std::vector<std::string>&, const std::vector<std::string>&, bool) {
  throw std::runtime_error(kNeedsLibelf);
}

}  // namespace cudart_lite_impl::tool
