// From stored texels to what a kernel receives. The arithmetic follows results recorded on a Hopper GPU.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "simulator/ptx/texture/texture.h"

namespace cudart_lite_impl::ptx {

// The stored channels, exactly: integers as they are, and floats as their bits. Missing channels are 0.
using Texel = std::array<int64_t, 4>;
// The contents of a texture instruction's four destination registers.
using Sample = std::array<uint32_t, 4>;

// Weights are fixed-point numbers with 8 fractional bits.
inline constexpr int kWholeWeight = 256;

struct Tap {
  Texel texel = {};
  int weight = 0;
};
// The four texels around a point in one slice of one level.
using Quad = std::array<Tap, 4>;

Texel load_texel(const void* stored, TexelFormat format);
// The border colour, stored in the texture's format.
Texel border_texel(const Texture& texture);

bool is_read_as_integer(const Texture& texture);
Sample convert_texel(const Texel& texel, const Texture& texture);
// The quads' weights add up to kWholeWeight.
Sample filter_texels(std::span<const Quad> quads, const Texture& texture);

}  // namespace cudart_lite_impl::ptx
