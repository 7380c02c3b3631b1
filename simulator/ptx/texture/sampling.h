// Which texels a texture instruction reads, and with which weights. These follow results recorded on a Hopper GPU.
// All throw TextureFault. As on the GPU, a texture that is unbound or has another shape reads as zeros.
#pragma once

#include <array>
#include <cstdint>

#include "simulator/ptx/environment.h"
#include "simulator/ptx/texture/filter.h"

namespace cudart_lite_impl::ptx {

enum class LevelChoice : uint8_t { kBase, kGiven, kFromGradients };

struct Lookup {
  TextureShape shape = TextureShape::kPlanes;
  std::array<float, 3> at = {};
  uint32_t layer = 0;
  LevelChoice choice = LevelChoice::kBase;
  float level = 0;
  std::array<std::array<float, 3>, 2> gradients = {};
};

Sample sample_texture(const Texture& texture, const Lookup& lookup, Environment& environment);
// One channel of each of the four texels that filtering would blend.
Sample gather_texture(const Texture& texture, const Lookup& lookup, int channel, Environment& environment);
// The texel at whole coordinates of the first level; zeros outside it.
Sample fetch_texel(const Texture& texture, TextureShape shape, const std::array<int32_t, 3>& at,
                   Environment& environment);

}  // namespace cudart_lite_impl::ptx
