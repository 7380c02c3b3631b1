#include "tests/ptx/inputs.h"

#include <bit>
#include <cmath>
#include <random>

namespace ptx_test {
namespace {

constexpr size_t kEdges = 32;
using Random = std::mt19937_64;  // The standard fixes its output, unlike that of the distributions.

uint64_t low_bits(int count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

uint64_t float_edge(const FloatLayout& layout, size_t index) {
  const uint64_t top = low_bits(layout.exponent_bits), bias = top / 2;
  const uint64_t full = low_bits(layout.fraction_bits), half = full / 2 + 1;
  const auto power = [&](uint64_t exponent) { return std::min(bias + exponent, top - 1); };
  const uint64_t edges[kEdges / 2][2] = {{0, 0},
                                         {0, 1},
                                         {0, full},
                                         {1, 0},  // zero, subnormals, least normal
                                         {bias - 1, 0},
                                         {bias - 1, full},
                                         {bias, 0},
                                         {bias, 1},  // 0.5, and around 1
                                         {bias, half},
                                         {bias + 1, half / 2},  // the ties 1.5 and 2.5
                                         {power(31), 0},
                                         {power(63), 0},
                                         {top - 1, full},  // integers' limits, and the greatest
                                         {top, 0},
                                         {top, half + 5},
                                         {top, half / 2 + 3}};  // infinity, quiet and signalling NaN
  const auto [exponent, fraction] = edges[index / 2];
  return (index % 2) << (layout.width() - 1) | exponent << layout.fraction_bits | fraction;
}

uint64_t random_float(const FloatLayout& layout, Random& random) {
  const uint64_t bias = low_bits(layout.exponent_bits - 1);
  const uint64_t sign = random() % 2;
  uint64_t fraction = random() & low_bits(layout.fraction_bits);
  // Short fractions make ties and exact results.
  if (random() % 3 == 0) fraction &= ~low_bits(static_cast<int>(random() % layout.fraction_bits));
  const uint64_t noise = random();
  const uint64_t exponents[] = {bias - 3 + noise % 8, bias - 3 + noise % 8, bias - 30 + noise % 100, noise % 4, noise};
  const uint64_t exponent = exponents[random() % std::size(exponents)] & low_bits(layout.exponent_bits);
  return sign << (layout.width() - 1) | exponent << layout.fraction_bits | fraction;
}

uint64_t integer_edge(int bits, size_t index) {
  const uint64_t greatest = low_bits(bits - 1);
  const uint64_t edges[kEdges / 2] = {
      0,      1,      2,        7,          127,        128,          255,          0x7FFF,
      0x8000, 0xFFFF, 0x800000, 0x01000001, 0xFFFFFFFF, greatest / 3, greatest - 1, greatest};
  return index % 2 == 0 ? edges[index / 2] : ~edges[index / 2];
}

uint64_t random_integer(int bits, Random& random) {
  const uint64_t value = random() & low_bits(bits);
  if (random() % 2 == 0) return value;
  const uint64_t small = value >> (random() % bits);
  return random() % 2 == 0 ? small : ~small;
}

uint64_t count_edge(size_t index) {
  const uint64_t edges[kEdges / 2] = {0, 1, 7, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 256, 0x80000001, 0xFFFFFFFF};
  return edges[index / 2];
}

uint64_t make_operand(const std::string& type, std::optional<size_t> edge, Random& random) {
  if (type == "pred") return random() % 2;
  if (type == "count") return edge ? count_edge(*edge) : random() % 70;
  if (type == "byte") return edge ? count_edge(*edge) % 256 : random() % 70;
  if (type == "angle") {
    const float angle = static_cast<float>(random() % (1 << 24)) / (1 << 20) - 8;
    const uint64_t special = edge ? float_edge({8, 23, 1}, *edge) : 0;
    const float magnitude = std::abs(std::bit_cast<float>(static_cast<uint32_t>(special)));
    return edge && !(magnitude > 8 && std::isfinite(magnitude)) ? special : std::bit_cast<uint32_t>(angle);
  }
  if (const std::optional<FloatLayout> layout = float_layout(type)) {
    const uint64_t low = edge ? float_edge(*layout, *edge) : random_float(*layout, random);
    return layout->count == 1 ? low : low | random_float(*layout, random) << layout->width();
  }
  const int bits = register_bits(type);
  return (edge ? integer_edge(bits, *edge) : random_integer(bits, random)) & low_bits(bits);
}

}  // namespace

int register_bits(const std::string& type) {
  if (type == "pred") return 1;
  if (type.ends_with("64")) return 64;
  return type.ends_with("16") || type.ends_with("8") ? 16 : 32;
}

std::optional<FloatLayout> float_layout(const std::string& type) {
  const int count = type.ends_with("x2") ? 2 : 1;
  if (type.starts_with("f16")) return FloatLayout{5, 10, count};
  if (type.starts_with("bf16")) return FloatLayout{8, 7, count};
  if (type == "f32") return FloatLayout{8, 23, 1};
  if (type == "f64") return FloatLayout{11, 52, 1};
  return std::nullopt;
}

std::vector<Operands> make_inputs(const std::vector<std::string>& types, size_t rows) {
  Random random(1);
  std::vector<Operands> inputs(rows);
  for (size_t row = 0; row < rows; ++row) {
    for (size_t i = 0; i < types.size(); ++i) {
      std::optional<size_t> edge;
      if (row < rows / 2)
        edge = (i == 0 ? row : i == 1 && rows >= 2 * kEdges * kEdges ? row / kEdges : random()) % kEdges;
      inputs[row][i] = make_operand(types[i], edge, random);
    }
  }
  return inputs;
}

}  // namespace ptx_test
