// The video instructions: arithmetic on the bytes and halves of 32-bit registers. Masks and merges are not simulated.
#include <algorithm>

#include "simulator/ptx/decode/decoder.h"
#include "simulator/ptx/instructions/comparison.h"
#include "simulator/ptx/instructions/families.h"

namespace cudart_lite_impl::ptx {
namespace {

using VideoOperation = std::function<int64_t(int64_t, int64_t)>;

VideoOperation find_video_operation(Decoder& decoder, std::string_view name) {
  if (name == "add") return std::plus<>();
  if (name == "sub") return std::minus<>();
  if (name == "absdiff") return [](int64_t a, int64_t b) { return a < b ? b - a : a - b; };
  if (name == "avrg") return [](int64_t a, int64_t b) { return (a + b + (a + b >= 0 ? 1 : 0)) >> 1; };
  if (name == "min") return [](int64_t a, int64_t b) { return std::min(a, b); };
  if (name == "max") return [](int64_t a, int64_t b) { return std::max(a, b); };
  if (name == "set") return Comparison(decoder);
  const bool clamps = decoder.take_one({"clamp", "wrap"}) == "clamp";
  return [clamps, left = name == "shl"](int64_t a, int64_t b) {
    const int64_t count = clamps ? std::clamp<int64_t>(b, 0, 32) : b & 31;
    return left ? a << count : a >> count;
  };
}

// A source with its selector: the whole register, .b0 to .b3, .h0 or .h1.
struct VideoSource {
  VideoSource(Decoder& decoder, size_t index, Type type) : extend(type) {
    syntax::Operand operand = decoder.operand(index);
    const std::string_view selector = std::exchange(operand.selector, {});
    slot = decoder.source(operand, type);
    if (selector.empty()) return;
    Decoder::require(selector.size() == 2 && (selector[0] == 'b' || selector[0] == 'h'));
    const unsigned bits = selector[0] == 'b' ? 8 : 16;
    shift = static_cast<unsigned>(selector[1] - '0') * bits;
    Decoder::require(shift < 32);
    extend = Extend(type.with_bits(bits));
  }
  int64_t of(const Warp& warp, unsigned lane) const {
    return static_cast<int64_t>(extend(warp.read(slot)[lane] >> shift));
  }

  Slot slot;
  unsigned shift = 0;
  Extend extend;
};

Type take_video_type(Decoder& decoder) {
  const Type type = decoder.take_type();
  Decoder::require(type == kS32 || type == kU32);
  return type;
}

void decode_scalar_video(Decoder& decoder) {
  const std::string_view name = decoder.opcode().substr(1);
  const VideoOperation operation = find_video_operation(decoder, name);
  const Type result = take_video_type(decoder);
  const VideoSource a(decoder, 1, take_video_type(decoder));
  const VideoSource b(decoder, 2, take_video_type(decoder));
  const bool saturates = decoder.take("sat");
  const std::string_view second = decoder.take_any({"add", "min", "max"});
  const Slot c = second.empty() ? decoder.builder().constant(0) : decoder.source(3, result);
  // As recorded, and unlike PTX's description, the intermediate result is taken as a 64-bit number of the result's
  // kind, and an unsigned one saturates only at zero.
  const Type wide = result.with_bits(64);
  decoder.emit([=, d = decoder.destination(0)](Warp& warp, LaneMask lanes) {
    for (const unsigned lane : EachLane{lanes}) {
      uint64_t value = operation(a.of(warp, lane), b.of(warp, lane));
      if (saturates) value = saturate_integer(result.is_signed() ? result : wide, integer_value(kS64, value));
      const Wide left = integer_value(wide, value);
      const Wide right = integer_value(result, warp.read(c)[lane]);
      warp.write(d)[lane] = static_cast<uint64_t>(second == "min"   ? std::min(left, right)
                                                  : second == "max" ? std::max(left, right)
                                                                    : left + right);
    }
  });
}

void decode_simd_video(Decoder& decoder) {
  const std::string_view name = decoder.opcode().substr(1, decoder.opcode().size() - 2);
  const unsigned bits = decoder.opcode().ends_with('4') ? 8 : 16;
  const VideoOperation operation = find_video_operation(decoder, name);
  const Type result = (name == "set" ? kU32 : take_video_type(decoder)).with_bits(bits);
  const Extend left(take_video_type(decoder).with_bits(bits));
  const Extend right(take_video_type(decoder).with_bits(bits));
  const bool saturates = decoder.take("sat");
  const bool accumulates = decoder.take("add");
  decoder.compute(
      [=](uint64_t a, uint64_t b, uint64_t c) {
        uint64_t total = accumulates ? c : 0;
        for (unsigned shift = 0; shift < 32; shift += bits) {
          const int64_t value =
              operation(static_cast<int64_t>(left(a >> shift)), static_cast<int64_t>(right(b >> shift)));
          const uint64_t limited = saturates ? saturate_integer(result, value) : value;
          total += accumulates ? limited : (limited & low_bits(bits)) << shift;
        }
        return total;
      },
      kU32, kU32, kU32, kU32);
}

constexpr Opcode kVideoOpcodes[] = {
    {"vadd", decode_scalar_video},    {"vsub", decode_scalar_video},    {"vabsdiff", decode_scalar_video},
    {"vmin", decode_scalar_video},    {"vmax", decode_scalar_video},    {"vshl", decode_scalar_video},
    {"vshr", decode_scalar_video},    {"vadd2", decode_simd_video},     {"vsub2", decode_simd_video},
    {"vabsdiff2", decode_simd_video}, {"vavrg2", decode_simd_video},    {"vmin2", decode_simd_video},
    {"vmax2", decode_simd_video},     {"vset2", decode_simd_video},     {"vadd4", decode_simd_video},
    {"vsub4", decode_simd_video},     {"vabsdiff4", decode_simd_video}, {"vavrg4", decode_simd_video},
    {"vmin4", decode_simd_video},     {"vmax4", decode_simd_video},     {"vset4", decode_simd_video},
};

}  // namespace

std::span<const Opcode> video_opcodes() { return kVideoOpcodes; }

}  // namespace cudart_lite_impl::ptx
