// atom and red.
#include <cmath>

#include "simulator/ptx/decode/decoder.h"
#include "simulator/ptx/executor/memory.h"
#include "simulator/ptx/instructions/families.h"

namespace cudart_lite_impl::ptx {
namespace {

// Gives the new value from the old one and the operands, all extended by the instruction's type.
using Update = std::function<uint64_t(uint64_t old, uint64_t b, uint64_t c, bool in_shared)>;

// Global memory has an adder of its own, which passes a NaN on unchanged. Shared memory uses the ordinary one.
uint64_t add_doubles(uint64_t old, uint64_t b, uint64_t /*c*/, bool in_shared) {
  constexpr FloatFormat kFormat(kF64);
  if (in_shared && kFormat.is_nan(old)) return old | kFormat.quiet_bit();
  if (!in_shared && kFormat.is_nan(b)) return b;
  if (!in_shared && kFormat.is_nan(old)) return old;
  return std::bit_cast<uint64_t>(kFormat.to_double(old) + kFormat.to_double(b));
}

Update float_addition(Type type) {
  if (type == kF64) return add_doubles;
  return [type, format = FloatFormat(type)](uint64_t old, uint64_t b, uint64_t, bool in_shared) {
    // Only the adder in global memory flushes, and only floats.
    const auto flush = [&](uint64_t bits) { return type == kF32 && !in_shared ? format.flush(bits) : bits; };
    uint64_t result = 0;
    for (unsigned shift = 0; shift < type.bits(); shift += type.element_bits) {
      const uint64_t x = old >> shift & low_bits(type.element_bits);
      const uint64_t y = b >> shift & low_bits(type.element_bits);
      const double sum = format.to_double(flush(x)) + format.to_double(flush(y));
      result |= flush(format.from_double(sum)) << shift;
    }
    return result;
  };
}

Update find_update(std::string_view name, Type type) {
  if (type.is_float()) {
    Decoder::require(name == "add" && type.element_bits >= 16);
    return float_addition(type);
  }
  const auto binary = [](auto function) {
    return [function](uint64_t old, uint64_t b, uint64_t, bool) -> uint64_t { return function(old, b); };
  };
  if (name == "add") return binary(std::plus<>());
  if (name == "and") return binary(std::bit_and<>());
  if (name == "or") return binary(std::bit_or<>());
  if (name == "xor") return binary(std::bit_xor<>());
  if (name == "exch") return binary([](uint64_t, uint64_t b) { return b; });
  if (name == "inc") return binary([](uint64_t old, uint64_t b) { return old >= b ? 0 : old + 1; });
  if (name == "dec") return binary([](uint64_t old, uint64_t b) { return old == 0 || old > b ? b : old - 1; });
  if (name == "cas") return [](uint64_t old, uint64_t b, uint64_t c, bool) { return old == b ? c : old; };
  return binary([type, is_max = name == "max"](uint64_t old, uint64_t b) {
    return (integer_value(type, old) > integer_value(type, b)) == is_max ? old : b;
  });
}

void decode_atomic(Decoder& decoder) {
  decoder.take_memory_order();
  decoder.take("noftz");
  const Space space = decoder.take_space();
  const std::string_view name =
      decoder.take_one({"add", "and", "or", "xor", "exch", "inc", "dec", "cas", "min", "max"});
  const Type type = decoder.take_type();
  const Update update = find_update(name, type);
  const bool returns = decoder.opcode() == "atom";
  const size_t first = returns ? 1 : 0;
  const Slot d = returns ? decoder.destination(0) : kSink;
  const Address address = decoder.address(first, space);
  const Slot b = decoder.source(first + 1, type);
  const Slot c = name == "cas" ? decoder.source(first + 2, type) : b;
  decoder.emit([=, extend = Extend(type)](Warp& warp, LaneMask lanes) {
    for (const unsigned lane : EachLane{lanes}) {
      const uint64_t where = address.of(warp, lane);
      const bool in_shared = space == Space::kShared || in_window(kSharedWindow, where);
      std::byte* place = locate(warp, lane, space, where, type.bytes(), Access::kAtomic);
      uint64_t old = load_bytes(place, type.bytes());
      uint64_t updated = 0;
      do {
        updated = update(extend(old), extend(warp.read(b)[lane]), extend(warp.read(c)[lane]), in_shared);
      } while (!compare_exchange_bytes(place, type.bytes(), old, updated));
      warp.write(d)[lane] = old;
      if (returns && extend(updated) == extend(old)) warp.spin_detector().observe(place, old);
    }
    warp.give_way_if_spinning();
  });
}

constexpr Opcode kAtomicOpcodes[] = {{"atom", decode_atomic}, {"red", decode_atomic}};

}  // namespace

std::span<const Opcode> atomic_opcodes() { return kAtomicOpcodes; }

}  // namespace cudart_lite_impl::ptx
