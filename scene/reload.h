// Hot reload. The new code is loaded, checked and given the old one's state beside it, and swapped in last.
#pragma once

#include "registry/fatbin.h"
#include "scene/scene.h"

namespace cudart_lite_impl {

// The thread must be inside the instance's scene. After an error the scene is as it was.
cudaError_t reload_image(Instance& instance, ImageId id, ByteSpan code);

}  // namespace cudart_lite_impl
