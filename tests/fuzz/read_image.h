// Everything that reads an image's bytes, as one function for the fuzzer and for the seeded test.
#pragma once

#include "registry/image_names.h"
#include "simulator/ptx/module.h"

// Returns whether the simulator could load it. Anything but a LoadError escapes.
inline bool read_image(cudart_lite_impl::ByteSpan image) {
  cudart_lite_impl::is_truncated(image);
  cudart_lite_impl::read_image_names(image);
  try {
    return cudart_lite_impl::ptx::Module::load(image, {}) != nullptr;
  } catch (const cudart_lite_impl::ptx::LoadError& error) {
    if (error.what()[0] == '\0') throw;
    return false;
  }
}
