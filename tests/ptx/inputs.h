// Seeded operands for the instruction forms: edge values first, then random ones.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ptx_test {

struct FloatLayout {
  int exponent_bits;
  int fraction_bits;
  int count;  // values packed in one register

  int width() const { return 1 + exponent_bits + fraction_bits; }
};

// A type is one of PTX's, or a 32-bit one with a narrower range: "count" (around the sizes of registers),
// "byte" (a count below 256) or "angle" (an f32 between -8 and 8).
int register_bits(const std::string& type);
std::optional<FloatLayout> float_layout(const std::string& type);

using Operands = std::array<uint64_t, 4>;

// Half of the rows are edge values, which with 2,048 rows is every pair of them for the first two operands.
std::vector<Operands> make_inputs(const std::vector<std::string>& types, size_t rows);

}  // namespace ptx_test
