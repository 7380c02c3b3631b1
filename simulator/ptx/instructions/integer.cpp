// Integer arithmetic, with carries and dot products.
#include <algorithm>

#include "simulator/ptx/decode/decoder.h"
#include "simulator/ptx/instructions/families.h"

namespace cudart_lite_impl::ptx {
namespace {

__extension__ using UnsignedWide = unsigned __int128;

// The upper half of a product of two extended values.
uint64_t high_product(Type type, uint64_t a, uint64_t b) {
  if (type.bits() < 64) return a * b >> type.bits();
  return static_cast<uint64_t>(
      static_cast<UnsignedWide>(integer_value(type, a)) * static_cast<UnsignedWide>(integer_value(type, b)) >> 64);
}

// Applies `function` to the numbers in each element of a type that may be packed.
template <typename Function>
void compute_elements(Decoder& decoder, Type type, Function function) {
  decoder.compute(
      [=](uint64_t a, uint64_t b) {
        const auto element = [&](unsigned shift) {
          const Wide result =
              function(integer_value(type.element(), a >> shift), integer_value(type.element(), b >> shift));
          return (static_cast<uint64_t>(result) & low_bits(type.element_bits)) << shift;
        };
        return type.count == 1 ? element(0) : element(0) | element(type.element_bits);
      },
      type, type, type);
}

// add, sub and mad with .cc, and addc, subc and madc. After a subtraction, the condition code is the borrow's inverse.
void decode_with_carry(Decoder& decoder, bool writes_carry) {
  const bool reads_carry = decoder.opcode().ends_with('c');
  const bool subtracts = decoder.opcode().starts_with("sub");
  const bool multiplies = decoder.opcode().starts_with("mad");
  const bool high = multiplies && decoder.take_one({"lo", "hi"}) == "hi";
  const Type type = decoder.take_integer_type();
  const Slot d = decoder.destination(0);
  const Slot a = decoder.source(1, type);
  const Slot factor = multiplies ? decoder.source(2, type) : decoder.builder().constant(1);
  const Slot b = decoder.source(multiplies ? 3 : 2, type);
  decoder.emit([=, extend = Extend(type), mask = low_bits(type.bits())](Warp& warp, LaneMask lanes) {
    for (const unsigned lane : EachLane{lanes}) {
      const uint64_t x = extend(warp.read(a)[lane]);
      const uint64_t y = extend(warp.read(factor)[lane]);
      const uint64_t left = high ? high_product(type, x, y) : x * y;
      const uint64_t right = subtracts ? ~warp.read(b)[lane] : warp.read(b)[lane];
      const Wide sum = Wide{left & mask} + (right & mask) + (reads_carry ? warp.read(kCarry)[lane] : subtracts);
      warp.write(d)[lane] = static_cast<uint64_t>(sum);
      if (writes_carry) warp.write(kCarry)[lane] = static_cast<uint64_t>(sum >> type.bits());
    }
  });
}

void decode_carry_in(Decoder& decoder) { decode_with_carry(decoder, decoder.take("cc")); }

void decode_add_sub(Decoder& decoder) {
  if (decoder.take("cc")) return decode_with_carry(decoder, true);
  const Type type = decoder.take_type();
  const int sign = decoder.opcode() == "add" ? 1 : -1;
  const bool saturates = decoder.take("sat");
  if (saturates || type.count != 1) {
    return compute_elements(decoder, type, [=](Wide a, Wide b) -> Wide {
      return saturates ? saturate_integer(type.element(), a + sign * b) : a + sign * b;
    });
  }
  // The bits above a sum's width mean nothing, so it needs no extension.
  decoder.compute([sign](uint64_t a, uint64_t b) { return a + sign * b; }, kU64, kU64, kU64);
}

// Emits a product, to which mad and mad24 add a third operand.
template <typename Product>
void compute_product(Decoder& decoder, Type result, Type factors, Product product) {
  if (decoder.opcode().starts_with("mul")) return decoder.compute(product, result, factors, factors);
  const bool saturates = decoder.take("sat");
  decoder.compute(
      [=](uint64_t a, uint64_t b, uint64_t c) {
        if (!saturates) return product(a, b) + c;
        return saturate_integer(result, integer_value(result, product(a, b)) + integer_value(result, c));
      },
      result, factors, factors, result);
}

void decode_multiply(Decoder& decoder) {
  if (decoder.opcode() == "mad" && decoder.take("cc")) return decode_with_carry(decoder, true);
  const std::string_view part = decoder.take_one({"lo", "hi", "wide"});
  const Type type = decoder.take_integer_type();
  if (part == "hi") {
    return compute_product(decoder, type, type, [type](uint64_t a, uint64_t b) { return high_product(type, a, b); });
  }
  Decoder::require(part == "lo" || type.bits() < 64);
  const Type result = part == "wide" ? type.with_bits(2 * type.bits()) : type;
  compute_product(decoder, result, type, [](uint64_t a, uint64_t b) { return a * b; });
}

void decode_multiply_24(Decoder& decoder) {
  const unsigned shift = decoder.take_one({"lo", "hi"}) == "hi" ? 16 : 0;
  const Type type = decoder.take_integer_type();
  compute_product(decoder, type, type.with_bits(24), [shift](uint64_t a, uint64_t b) { return a * b >> shift; });
}

// PTX leaves division by zero to the machine, which gives all ones.
void decode_divide(Decoder& decoder) {
  const Type type = decoder.take_integer_type();
  const bool remainder = decoder.opcode() == "rem";
  decoder.compute(
      [=](uint64_t a, uint64_t b) {
        if (b == 0) return ~uint64_t{0};
        if (!type.is_signed()) return remainder ? a % b : a / b;
        const auto x = static_cast<int64_t>(a);
        const auto y = static_cast<int64_t>(b);
        if (y == -1) return remainder ? 0 : -a;
        return static_cast<uint64_t>(remainder ? x % y : x / y);
      },
      type, type, type);
}

void decode_integer_min_max(Decoder& decoder) {
  const bool is_max = decoder.opcode() == "max";
  const bool rectifies = decoder.take("relu");
  compute_elements(decoder, decoder.take_type(), [=](Wide a, Wide b) {
    const Wide chosen = is_max ? std::max(a, b) : std::min(a, b);
    return rectifies && chosen < 0 ? 0 : chosen;
  });
}

void decode_integer_abs_neg(Decoder& decoder) {
  const Type type = decoder.take_integer_type();
  const bool always = decoder.opcode() == "neg";
  decoder.compute([always](uint64_t a) { return always || a >> 63 != 0 ? -a : a; }, type, type);
}

void decode_sad(Decoder& decoder) {
  const Type type = decoder.take_integer_type();
  decoder.compute([type](uint64_t a, uint64_t b,
                         uint64_t c) { return c + (integer_value(type, a) < integer_value(type, b) ? b - a : a - b); },
                  type, type, type, type);
}

void decode_dot_product(Decoder& decoder) {
  const unsigned count = decoder.opcode() == "dp4a" ? 4 : 2;
  const unsigned first_byte = count == 2 && decoder.take_one({"lo", "hi"}) == "hi" ? 2 : 0;
  const Extend left(decoder.take_integer_type().with_bits(32 / count));
  const Extend right(decoder.take_integer_type().with_bits(8));
  decoder.compute(
      [=](uint64_t a, uint64_t b, uint64_t sum) {
        for (unsigned i = 0; i < count; ++i) sum += left(a >> (32 / count * i)) * right(b >> 8 * (first_byte + i));
        return sum;
      },
      kU32, kU32, kU32, kU32);
}

constexpr Opcode kIntegerOpcodes[] = {
    {"add", decode_add_sub, Opcode::kToIntegers},
    {"sub", decode_add_sub, Opcode::kToIntegers},
    {"mul", decode_multiply, Opcode::kToIntegers},
    {"mad", decode_multiply, Opcode::kToIntegers},
    {"div", decode_divide, Opcode::kToIntegers},
    {"rem", decode_divide},
    {"min", decode_integer_min_max, Opcode::kToIntegers},
    {"max", decode_integer_min_max, Opcode::kToIntegers},
    {"abs", decode_integer_abs_neg, Opcode::kToIntegers},
    {"neg", decode_integer_abs_neg, Opcode::kToIntegers},
    {"addc", decode_carry_in},
    {"subc", decode_carry_in},
    {"madc", decode_carry_in},
    {"mul24", decode_multiply_24},
    {"mad24", decode_multiply_24},
    {"sad", decode_sad},
    {"dp4a", decode_dot_product},
    {"dp2a", decode_dot_product},
};

}  // namespace

std::span<const Opcode> integer_opcodes() { return kIntegerOpcodes; }

}  // namespace cudart_lite_impl::ptx
