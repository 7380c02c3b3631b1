// Everything that reads an image's bytes, as one function for the fuzzer and for the seeded test.
#pragma once

#include "registry/image_names.h"
#include "simulator/ptx/module.h"

// Returns whether the simulator could load it. Anything but a LoadError escapes.
inline bool read_image(cudart_lite::ByteSpan image) {
  cudart_lite::is_truncated(image);
  cudart_lite::read_image_names(image);
  try {
    return cudart_lite::ptx::Module::load(image, {}) != nullptr;
  } catch (const cudart_lite::ptx::LoadError& error) {
    if (error.what()[0] == '\0') throw;
    return false;
  }
}
