// Reads the names in compressed code, with the system's libzstd or liblz4, which are loaded at the first need.
#pragma once

#include "registry/image_names.h"

namespace cudart_lite_impl {

// What read_image_names() gives, or else all that can be unpacked. It may take the dynamic loader's lock.
ImageNames unpack_image_names(ByteSpan image);
// Whether it is or holds an unlinked cubin, as far as it can be unpacked.
bool needs_device_link(ByteSpan image);

}  // namespace cudart_lite_impl
