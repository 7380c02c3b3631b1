#include "simulator/ptx/instructions/texture_operand.h"

namespace cudart_lite_impl::ptx {

TextureOperand::TextureOperand(Decoder& decoder, size_t index, Type coordinate_type) {
  const std::string_view geometry = decoder.take_one({"1d", "2d", "3d", "a1d", "a2d", "cube", "acube"});
  layered = geometry.starts_with('a');
  dimensions = geometry.ends_with("1d") ? 1 : geometry.ends_with("2d") ? 2 : 3;
  if (dimensions == 3) shape = geometry == "3d" ? TextureShape::kVolume : TextureShape::kCubes;

  const syntax::Operand& brackets = decoder.operand(index);
  if (brackets.kind != syntax::Operand::Kind::kAddress || brackets.elements.size() != 2) {
    Decoder::refuse("a separate sampler");
  }
  handle = decoder.source(brackets.elements[0], kU64);
  layer = leading_elements(decoder, brackets.elements[1], layered ? 1 : 0, kU32)[0];
  coordinates = leading_elements(decoder, brackets.elements[1], dimensions, coordinate_type, layered ? 1 : 0);
}

std::array<Slot, 3> leading_elements(Decoder& decoder, const syntax::Operand& vector, size_t count, Type type,
                                     size_t skipped) {
  const bool braced = vector.kind == syntax::Operand::Kind::kVector;
  const auto elements = braced ? std::span(vector.elements) : std::span(&vector, 1);
  if (elements.size() < skipped + count) Decoder::refuse("the length of a vector");
  std::array<Slot, 3> slots;
  slots.fill(decoder.builder().constant(0));
  for (size_t i = 0; i < count; ++i) slots[i] = decoder.source(elements[skipped + i], type);
  return slots;
}

size_t take_queried_axis(Decoder& decoder) {
  const std::string_view query = decoder.take_one({"width", "height", "depth"});
  Decoder::require(decoder.take_type().bits() == 32);
  return query == "width" ? 0 : query == "height" ? 1 : 2;
}

const Texture& texture_of(Warp& warp, unsigned lane, Slot handle) {
  const Texture* texture = warp.context().environment.find_texture(warp.read(handle)[lane]);
  if (texture != nullptr) return *texture;
  throw LaneFault{FaultKind::kIllegalAddress, lane,
                  "used a texture or surface that does not exist in this context, or whose array was freed"};
}

}  // namespace cudart_lite_impl::ptx
