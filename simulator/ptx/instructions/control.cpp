// Branches, calls and the ends of threads.
#include "simulator/ptx/decode/decoder.h"
#include "simulator/ptx/instructions/families.h"

namespace cudart_lite_impl::ptx {
namespace {

// Calls `visit(value, lanes)` for each different value that the lanes have in a register.
template <typename Visit>
void for_each_value(const Lanes& values, uint64_t mask, LaneMask lanes, Visit visit) {
  while (lanes != 0) {
    const uint64_t value = values[first_lane(lanes)] & mask;
    LaneMask alike = 0;
    for (const unsigned lane : EachLane{lanes}) alike |= (values[lane] & mask) == value ? lane_bit(lane) : 0;
    visit(value, alike);
    lanes &= ~alike;
  }
}

void decode_bra(Decoder& decoder) {
  decoder.take("uni");
  const uint32_t target = decoder.builder().branch_to(Decoder::plain_name(decoder.operand(0)));
  decoder.builder().end_flow();
  decoder.emit([target](Warp& warp, LaneMask lanes) { warp.jump(lanes, target); });
}

void decode_brx(Decoder& decoder) {
  Decoder::require(decoder.take("idx"));
  decoder.take("uni");
  const Slot index = decoder.source(0, kU32);
  decoder.builder().end_flow();
  decoder.emit([index, targets = decoder.builder().branch_to_table(Decoder::plain_name(decoder.operand(1)))](
                   Warp& warp, LaneMask lanes) {
    for_each_value(warp.read(index), UINT32_MAX, lanes, [&](uint64_t value, LaneMask alike) {
      if (value >= targets.size())
        throw LaneFault{FaultKind::kInvalidPc, first_lane(alike), "it branched past the end of a table"};
      warp.jump(alike, targets[value]);
    });
  });
}

// Takes the operand at `index` if it is a list in parentheses.
std::vector<Place> take_places(Decoder& decoder, size_t& index, bool are_results) {
  std::vector<Place> places;
  if (index == decoder.operand_count() || decoder.operand(index).kind != syntax::Operand::Kind::kList) return places;
  for (const syntax::Operand& element : decoder.operand(index++).elements) {
    const std::optional<Binding> found = decoder.builder().find(element.name);
    if (found && found->kind == Binding::Kind::kFrame) {
      places.push_back(decoder.binding(Decoder::plain_name(element)).place);
    } else {
      places.push_back(
          {false, are_results ? decoder.destination(element) : decoder.source(element, kU64), 0, sizeof(uint64_t)});
    }
  }
  return places;
}

void decode_call(Decoder& decoder) {
  decoder.take("uni");
  size_t next = 0;
  Signature site;
  site.results = take_places(decoder, next, true);
  const Binding callee = decoder.binding(Decoder::plain_name(decoder.operand(next++)));
  site.parameters = take_places(decoder, next, false);
  if (callee.kind == Binding::Kind::kSymbol && callee.symbol.kind == Symbol::Kind::kFunction) {
    decoder.builder().uses().callees.insert(callee.symbol.index);
    return decoder.emit([site, index = callee.symbol.index](Warp& warp, LaneMask lanes) {
      warp.call(lanes, warp.context().program.functions[index], site);
    });
  }
  Decoder::require(callee.kind == Binding::Kind::kRegister);
  decoder.operand(next);  // the prototype
  decoder.builder().uses().indirect_calls = true;
  decoder.emit([site, pointer = callee.place.slot](Warp& warp, LaneMask lanes) {
    for_each_value(warp.read(pointer), UINT64_MAX, lanes, [&](uint64_t address, LaneMask alike) {
      const Function* function = warp.context().program.function_at(address);
      if (function == nullptr) {
        throw LaneFault{FaultKind::kInvalidPc, first_lane(alike),
                        "it called a pointer that is not to a function of its module"};
      }
      warp.call(alike, *function, site);
    });
  });
}

void decode_ret(Decoder& decoder) {
  decoder.take("uni");
  decoder.builder().end_flow();
  decoder.emit([](Warp& warp, LaneMask lanes) { warp.return_from_call(lanes); });
}

void decode_exit(Decoder& decoder) {
  decoder.builder().end_flow();
  decoder.emit([](Warp& warp, LaneMask lanes) { warp.exit(lanes); });
}

void decode_trap(Decoder& decoder) {
  decoder.builder().end_flow();
  decoder.emit([what = "it executed " + decoder.name()](Warp&, LaneMask lanes) {
    throw LaneFault{FaultKind::kTrap, first_lane(lanes), what};
  });
}

// PTX lets a sleep be as short as zero.
void decode_nanosleep(Decoder& decoder) {
  decoder.source(0, decoder.take_integer_type());
  decoder.emit([](Warp& warp, LaneMask) { warp.spin_detector().suspect(); });
}

// A kernel starts only when those before it have finished, so there is nothing to wait for or to release.
void decode_griddepcontrol(Decoder& decoder) {
  decoder.take_one({"launch_dependents", "wait"});
  decoder.emit([](Warp&, LaneMask) {});
}

constexpr Opcode kControlOpcodes[] = {
    {"bra", decode_bra},
    {"brx", decode_brx},
    {"call", decode_call},
    {"ret", decode_ret},
    {"exit", decode_exit},
    {"trap", decode_trap},
    {"brkpt", decode_trap},
    {"nanosleep", decode_nanosleep},
    {"griddepcontrol", decode_griddepcontrol},
};

}  // namespace

std::span<const Opcode> control_opcodes() { return kControlOpcodes; }

}  // namespace cudart_lite_impl::ptx
