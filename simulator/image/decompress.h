// Unpacks the payload of a fatbin's entry. Used by the simulator and the command-line tool, never by the archive.
#pragma once

#include <stdexcept>
#include <string>

#include "registry/fatbin.h"

namespace cudart_lite_impl {

// The most that one entry, or all the PTX of one image, may unpack to.
inline constexpr uint64_t kMaxDecompressedBytes = uint64_t{1} << 30;

struct CorruptImage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The entry's cubin, or its PTX without the padding. Throws CorruptImage.
std::string decompress(const FatbinEntry& entry);

}  // namespace cudart_lite_impl
