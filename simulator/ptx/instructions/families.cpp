#include "simulator/ptx/instructions/families.h"

#include "simulator/ptx/decode/decoder.h"

namespace cudart_lite_impl::ptx {

void decode_instruction(Decoder& decoder) {
  constexpr std::span<const Opcode> (*kFamilies[])() = {
      memory_opcodes, integer_opcodes, bit_opcodes,     compare_opcodes, control_opcodes,
      float_opcodes,  convert_opcodes, warp_opcodes,    barrier_opcodes, atomic_opcodes,
      video_opcodes,  system_opcodes,  texture_opcodes, surface_opcodes,
  };
  for (const auto family : kFamilies) {
    for (const Opcode& opcode : family()) {
      if (opcode.name != decoder.opcode()) continue;
      if (opcode.applies == Opcode::kAlways || (opcode.applies == Opcode::kToFloats) == decoder.has_float_type()) {
        return opcode.decode(decoder);
      }
    }
  }
  Decoder::refuse();
}

}  // namespace cudart_lite_impl::ptx
