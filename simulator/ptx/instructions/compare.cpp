// Comparisons and selections.
#include "simulator/ptx/decode/decoder.h"
#include "simulator/ptx/instructions/comparison.h"
#include "simulator/ptx/instructions/families.h"

namespace cudart_lite_impl::ptx {
namespace {

// Compares the lowest elements of two values of a type.
class TypedComparison {
 public:
  TypedComparison(Decoder& decoder, Type type)
      : holds_(decoder),
        is_float_(type.is_float()),
        flushes_(decoder.take("ftz")),
        format_(is_float_ ? type : kF32),
        extend_(type.element()),
        flip_(type.is_signed() ? uint64_t{1} << 63 : 0) {}

  bool operator()(uint64_t a, uint64_t b) const {
    if (is_float_) return holds_(real(extend_(a)), real(extend_(b)));
    return holds_(extend_(a) ^ flip_, extend_(b) ^ flip_);
  }

 private:
  double real(uint64_t bits) const { return format_.to_double(flushes_ ? format_.flush(bits) : bits); }

  Comparison holds_;
  bool is_float_;
  bool flushes_;
  FloatFormat format_;
  Extend extend_;
  uint64_t flip_;  // puts signed numbers in unsigned order
};

// The optional .and, .or or .xor with a fourth operand, as a truth table.
struct Combination {
  explicit Combination(Decoder& decoder) {
    const std::string_view name = decoder.take_any({"and", "or", "xor"});
    other = name.empty() ? decoder.builder().constant(1) : decoder.source(3, kPred);
    table = name == "or" ? 0b1110 : name == "xor" ? 0b0110 : 0b1000;
  }
  uint64_t operator()(bool result, uint64_t predicate) const { return table >> (2 * (predicate & 1) + result) & 1; }

  Slot other;
  unsigned table;
};

void decode_setp(Decoder& decoder) {
  const Type type = decoder.take_type();
  const TypedComparison comparison(decoder, type);
  const Combination combination(decoder);
  const std::pair<Slot, Slot> results = decoder.destination_pair(0);
  const Slot a = decoder.source(1, type);
  const Slot b = decoder.source(2, type);
  decoder.emit([=](Warp& warp, LaneMask lanes) {
    const TypedComparison compare = comparison;
    const Lanes& left = warp.read(a);
    const Lanes& right = warp.read(b);
    const Lanes& other = warp.read(combination.other);
    Lanes& p = warp.write(results.first);
    Lanes& q = warp.write(results.second);
    for (const unsigned lane : EachLane{lanes}) {
      const bool first = compare(left[lane], right[lane]);
      const bool second = type.count == 2 ? compare(left[lane] >> 16, right[lane] >> 16) : !first;
      const uint64_t predicate = other[lane];
      p[lane] = combination(first, predicate);
      q[lane] = combination(second, predicate);
    }
  });
}

void decode_set(Decoder& decoder) {
  const Type result = decoder.take_type();
  const Type type = decoder.take_type();
  const TypedComparison compare(decoder, type);
  const Combination combination(decoder);
  const uint64_t truth = result.is_float() ? FloatFormat(result).one() : low_bits(result.bits() / type.count);
  const Slot d = decoder.destination(0);
  const Slot a = decoder.source(1, type);
  const Slot b = decoder.source(2, type);
  decoder.emit([=](Warp& warp, LaneMask lanes) {
    for (const unsigned lane : EachLane{lanes}) {
      uint64_t value = 0;
      for (unsigned shift = 0; shift < 16U * type.count; shift += 16) {
        const bool holds = compare(warp.read(a)[lane] >> shift, warp.read(b)[lane] >> shift);
        value |= combination(holds, warp.read(combination.other)[lane]) * truth << shift;
      }
      warp.write(d)[lane] = value;
    }
  });
}

void decode_selp(Decoder& decoder) {
  const Type type = decoder.take_type();
  decoder.compute([](uint64_t a, uint64_t b, uint64_t c) { return b ^ ((a ^ b) & -c); }, type, type, type, kPred);
}

void decode_slct(Decoder& decoder) {
  const Type type = decoder.take_type();
  const Type selector = decoder.take_type();
  Decoder::require(selector == kS32 || selector == kF32);
  decoder.compute(
      [selector, flushes = decoder.take("ftz")](uint64_t a, uint64_t b, uint64_t c) {
        constexpr FloatFormat kFormat(kF32);
        return (selector == kF32 ? kFormat.to_double(flushes ? kFormat.flush(c) : c) >= 0 : c >> 63 == 0) ? a : b;
      },
      type, type, type, selector);
}

void decode_testp(Decoder& decoder) {
  // PTX counts zero as normal.
  constexpr unsigned kNormal = 1, kSubnormal = 2, kInfinite = 4, kNan = 8;
  constexpr std::pair<std::string_view, unsigned> kTests[] = {{"finite", kNormal | kSubnormal},
                                                              {"infinite", kInfinite},
                                                              {"number", kNormal | kSubnormal | kInfinite},
                                                              {"notanumber", kNan},
                                                              {"normal", kNormal},
                                                              {"subnormal", kSubnormal}};
  unsigned accepted = 0;
  for (const auto& [name, classes] : kTests) {
    if (accepted == 0 && decoder.take(name)) accepted = classes;
  }
  const Type type = decoder.take_type();
  Decoder::require(accepted != 0 && (type == kF32 || type == kF64));
  decoder.compute(
      [accepted, format = FloatFormat(type)](uint64_t a) -> uint64_t {
        const uint64_t size = format.magnitude(a);
        if (size >= format.infinity()) return (accepted & (format.is_nan(a) ? kNan : kInfinite)) != 0;
        return (accepted & (size != 0 && format.is_zero_or_subnormal(a) ? kSubnormal : kNormal)) != 0;
      },
      kPred, type);
}

constexpr Opcode kCompareOpcodes[] = {
    {"setp", decode_setp}, {"set", decode_set}, {"selp", decode_selp}, {"slct", decode_slct}, {"testp", decode_testp},
};

}  // namespace

std::span<const Opcode> compare_opcodes() { return kCompareOpcodes; }

}  // namespace cudart_lite_impl::ptx
