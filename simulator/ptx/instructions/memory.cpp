// Moves, loads, stores, address spaces, fences and the stack.
#include <algorithm>
#include <atomic>
#include <cstring>

#include "simulator/ptx/decode/decoder.h"
#include "simulator/ptx/executor/memory.h"
#include "simulator/ptx/instructions/families.h"
#include "simulator/ptx/limits.h"

namespace cudart_lite_impl::ptx {
namespace {

void decode_mov(Decoder& decoder) {
  const Type type = decoder.take_type();
  const syntax::Operand& to = decoder.operand(0);
  const syntax::Operand& from = decoder.operand(1);
  const bool unpacks = to.kind == syntax::Operand::Kind::kVector;
  if (!unpacks && from.kind != syntax::Operand::Kind::kVector)
    return decoder.compute([](uint64_t a) { return a; }, type, type);

  const size_t count = (unpacks ? to : from).elements.size();
  Decoder::require((count == 1 || count == 2 || count == 4) && type.bits() / count >= 8);
  const unsigned bits = type.bits() / count;
  const std::vector<Slot> parts = unpacks ? decoder.destinations(to, count) : decoder.sources(from, count, kU64);
  const Slot whole = unpacks ? decoder.source(from, type) : decoder.destination(to);
  decoder.emit([=](Warp& warp, LaneMask lanes) {
    for (const unsigned lane : EachLane{lanes}) {
      uint64_t value = unpacks ? warp.read(whole)[lane] : 0;
      for (size_t i = 0; i < count; ++i) {
        if (unpacks) {
          warp.write(parts[i])[lane] = value >> i * bits;
        } else {
          value |= (warp.read(parts[i])[lane] & low_bits(bits)) << i * bits;
        }
      }
      if (!unpacks) warp.write(whole)[lane] = value;
    }
  });
}

// There are no caches, so hints about them change nothing. Returns whether the load avoids the nearest one.
bool take_cache_hints(Decoder& decoder) {
  if (decoder.take("L2::cache_hint")) decoder.operand(decoder.operand_count() - 1);
  decoder.take_all_starting("L1::");
  decoder.take_all_starting("L2::");
  decoder.take("nc");
  const std::string_view policy = decoder.take_any({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  return policy == "cg" || policy == "cv";
}

void decode_load(Decoder& decoder) {
  const bool is_ordered = decoder.take_memory_order();
  const bool polls = take_cache_hints(decoder) || is_ordered;
  const Space space = decoder.take_space();
  const unsigned count = decoder.take_vector_size();
  const Type type = decoder.take_type();
  const std::vector<Slot> slots = decoder.destinations(decoder.operand(0), count);
  decoder.emit(
      [=, address = decoder.address(1, space), size = type.bytes(), extend = Extend(type)](Warp& warp, LaneMask lanes) {
        const Places places =
            locate_all(warp, lanes, space, warp.read(address.base), address.offset, size * count, Access::kRead);
        for (unsigned i = 0; i < count; ++i) {
          Lanes& results = warp.write(slots[i]);
          for (const unsigned lane : EachLane{lanes})
            results[lane] = extend(load_bytes(places[lane] + size_t{i} * size, size));
          if (!polls) continue;
          for (const unsigned lane : EachLane{lanes}) warp.spin_detector().observe(places[lane], results[lane]);
        }
        if (polls) warp.give_way_if_spinning();
      });
}

void decode_store(Decoder& decoder) {
  decoder.take_memory_order();
  take_cache_hints(decoder);
  const Space space = decoder.take_space();
  Decoder::require(space != Space::kConst);
  const unsigned count = decoder.take_vector_size();
  const Type type = decoder.take_type();
  const std::vector<Slot> slots = decoder.sources(decoder.operand(1), count, type);
  decoder.emit([=, address = decoder.address(0, space), size = type.bytes()](Warp& warp, LaneMask lanes) {
    const Places places =
        locate_all(warp, lanes, space, warp.read(address.base), address.offset, size * count, Access::kWrite);
    for (unsigned i = 0; i < count; ++i) {
      const Lanes& values = warp.read(slots[i]);
      for (const unsigned lane : EachLane{lanes}) store_bytes(places[lane] + size_t{i} * size, size, values[lane]);
    }
  });
}

// Addresses of global and constant memory, and of a kernel's parameters, are already generic.
uint64_t window_of(Space space) {
  return space == Space::kShared ? kSharedWindow : space == Space::kLocal ? kLocalWindow : 0;
}

void decode_cvta(Decoder& decoder) {
  const uint64_t window = window_of(decoder.take_space());
  Decoder::require(decoder.take("u64"));
  decoder.compute([change = decoder.take("to") ? -window : window](uint64_t a) { return a + change; }, kU64, kU64);
}

Space generic_space(const LaunchContext& context, uint64_t address) {
  if (in_window(kSharedWindow, address)) return Space::kShared;
  if (in_window(kLocalWindow, address)) return Space::kLocal;
  if (in_window(kParameterWindow, address)) return Space::kParam;
  for (size_t i = 0; i < context.program.variables.size(); ++i) {
    const Variable& variable = context.program.variables[i];
    const bool inside = address - context.launch.instance->variable_addresses[i] < variable.size;
    if (inside && variable.space == VariableSpace::kConstant) return Space::kConst;
  }
  return Space::kGlobal;
}

void decode_isspacep(Decoder& decoder) {
  const Space space = decoder.take_space();
  const Slot d = decoder.destination(0);
  decoder.emit([space, d, a = decoder.source(1, kU64)](Warp& warp, LaneMask lanes) {
    for (const unsigned lane : EachLane{lanes}) {
      // On a GPU, the windows of constants and parameters lie within the global one.
      const Space found = generic_space(warp.context(), warp.read(a)[lane]);
      warp.write(d)[lane] = found == space || (space == Space::kGlobal && window_of(found) == 0);
    }
  });
}

// cp.async copies at once, so its groups have nothing to wait for.
void decode_async_copy(Decoder& decoder) {
  Decoder::require(decoder.take("async") && !decoder.has("bulk"));
  if (decoder.take("mbarrier")) return decode_async_copy_arrival(decoder);
  if (const std::string_view wait = decoder.take_any({"commit_group", "wait_group", "wait_all"}); !wait.empty()) {
    if (wait == "wait_group") decoder.literal(0);
    return decoder.emit([](Warp&, LaneMask) {});
  }
  const bool has_size = decoder.operand_count() == (decoder.has("L2::cache_hint") ? 5 : 4);
  take_cache_hints(decoder);
  Decoder::require(decoder.take_space() == Space::kShared && decoder.take_space() == Space::kGlobal);
  const Address to = decoder.address(0, Space::kShared);
  const Address from = decoder.address(1, Space::kGlobal);
  const uint64_t size = decoder.literal(2);
  Decoder::require(size == 4 || size == 8 || size == 16);
  if (has_size && decoder.is_predicate(decoder.operand(3)))
    Decoder::refuse("a predicate in place of the source's size");
  decoder.emit([=, source_size = decoder.source(has_size ? 3 : 2, kU32)](Warp& warp, LaneMask lanes) {
    for (const unsigned lane : EachLane{lanes}) {
      std::byte* target = locate(warp, lane, Space::kShared, to.of(warp, lane), size, Access::kWrite);
      const uint64_t copied = std::min(warp.read(source_size)[lane] & UINT32_MAX, size);
      const unsigned step = copied == size ? size : 1;
      std::memset(target, 0, size);
      for (uint64_t i = 0; i < copied; i += step) {
        std::memcpy(target + i, locate(warp, lane, Space::kGlobal, from.of(warp, lane) + i, step, Access::kRead), step);
      }
    }
  });
}

void decode_prefetch(Decoder& decoder) {
  take_cache_hints(decoder);
  decoder.take_any({"L1", "L2"});
  decoder.address(0, decoder.take_space());
  decoder.emit([](Warp&, LaneMask) {});
}

void decode_fence(Decoder& decoder) {
  decoder.take_memory_order();
  decoder.take("gl");
  decoder.emit([](Warp& warp, LaneMask) {
    // For the host's threads. ThreadSanitizer understands this, but not atomic_thread_fence.
    static constinit std::atomic<unsigned> fences = 0;
    ++fences;
    warp.spin_detector().suspect();
  });
}

void decode_alloca(Decoder& decoder) {
  const Type type = decoder.take_integer_type();
  const uint64_t alignment = decoder.operand_count() == 3 ? decoder.literal(2) : 8;
  Decoder::require(std::has_single_bit(alignment) && alignment <= kMaxAlignment);
  const Slot d = decoder.destination(0);
  decoder.emit([=, size = decoder.source(1, type)](Warp& warp, LaneMask lanes) {
    for (const unsigned lane : EachLane{lanes})
      warp.write(d)[lane] = warp.grow_stack(lane, Extend(type)(warp.read(size)[lane]), alignment);
  });
}

void decode_stacksave(Decoder& decoder) {
  decoder.take_integer_type();
  decoder.emit([d = decoder.destination(0)](Warp& warp, LaneMask lanes) {
    for (const unsigned lane : EachLane{lanes}) warp.write(d)[lane] = warp.stack(lane).size();
  });
}

void decode_stackrestore(Decoder& decoder) {
  decoder.emit([a = decoder.source(0, decoder.take_integer_type())](Warp& warp, LaneMask lanes) {
    for (const unsigned lane : EachLane{lanes}) warp.shrink_stack(lane, warp.read(a)[lane] & UINT32_MAX);
  });
}

constexpr Opcode kMemoryOpcodes[] = {
    {"mov", decode_mov},
    {"ld", decode_load},
    {"ldu", decode_load},
    {"st", decode_store},
    {"cvta", decode_cvta},
    {"isspacep", decode_isspacep},
    {"cp", decode_async_copy},
    {"prefetch", decode_prefetch},
    {"prefetchu", decode_prefetch},
    {"membar", decode_fence},
    {"fence", decode_fence},
    {"alloca", decode_alloca},
    {"stacksave", decode_stacksave},
    {"stackrestore", decode_stackrestore},
};

}  // namespace

std::span<const Opcode> memory_opcodes() { return kMemoryOpcodes; }

}  // namespace cudart_lite_impl::ptx
