// A plug-in that holds the code under test, and room for an image of its own.
#include <cstring>

#include "registry/image_code.h"

namespace {

alignas(8) char own_image[size_t{1} << 20];

}  // namespace

// Whether the image may be read later: where it is, or else once it lies in this plug-in.
extern "C" __attribute__((visibility("default"))) bool may_be_read_later(const void* image, size_t size, bool as_own) {
  if (as_own && size <= sizeof own_image) image = memcpy(own_image, image, size);
  return cudart_lite_impl::ImageCode::secure(image).outlasts_us();
}
