// The "[handle, {coordinates}]" operand that texture and surface instructions share.
#pragma once

#include <array>

#include "simulator/ptx/decode/decoder.h"
#include "simulator/ptx/texture/texture.h"

namespace cudart_lite_impl::ptx {

struct TextureOperand {
  // Takes the geometry's modifier too. Coordinates and a layer that the geometry lacks are 0.
  TextureOperand(Decoder& decoder, size_t index, Type coordinate_type);

  TextureShape shape = TextureShape::kPlanes;
  size_t dimensions = 0;
  bool layered = false;
  Slot handle;
  Slot layer;
  std::array<Slot, 3> coordinates;
};

// The first `count` elements of a vector, which may be padded. The rest of the result is 0.
std::array<Slot, 3> leading_elements(Decoder& decoder, const syntax::Operand& vector, size_t count, Type type,
                                     size_t skipped = 0);

// Takes .width, .height or .depth, and the type. The driver loads no other query on an object.
size_t take_queried_axis(Decoder& decoder);

// Faults unless the handle is a live one.
const Texture& texture_of(Warp& warp, unsigned lane, Slot handle);

}  // namespace cudart_lite_impl::ptx
