// suld.b, sust.b and suq.
#include <algorithm>
#include <cstring>

#include "simulator/ptx/instructions/families.h"
#include "simulator/ptx/instructions/texture_operand.h"

namespace cudart_lite_impl::ptx {
namespace {

enum class Boundary : uint8_t { kTrap, kClamp, kZero };

struct SurfaceAccess {
  TextureOperand operand;
  Boundary boundary;
  Type element;
  size_t count;

  // Null if the access is to be dropped.
  std::byte* locate(Warp& warp, unsigned lane) const;
};

SurfaceAccess take_surface_access(Decoder& decoder, size_t operand) {
  Decoder::require(decoder.take("b"));
  decoder.take_any({"ca", "cg", "cs", "cv", "wb", "wt"});
  const std::string_view mode = decoder.take_one({"trap", "clamp", "zero"});
  const Boundary boundary = mode == "trap" ? Boundary::kTrap : mode == "clamp" ? Boundary::kClamp : Boundary::kZero;
  return {TextureOperand(decoder, operand, kU32), boundary, decoder.take_type(), decoder.take_vector_size()};
}

// The first coordinate counts bytes. A layer is unsigned, so clamping takes a negative one to the last.
std::byte* SurfaceAccess::locate(Warp& warp, unsigned lane) const {
  const Texture& surface = texture_of(warp, lane, operand.handle);
  if (surface.levels.empty() || surface.in_linear_memory || !surface.refusal.empty()) {
    throw LaneFault{FaultKind::kIllegalAddress, lane, "used a surface that is not bound to an array of plain texels"};
  }
  const TextureLevel& level = surface.levels[0];
  const auto bytes = static_cast<int64_t>(element.bytes() * count);
  const auto coordinate = [&](int axis) { return static_cast<int32_t>(warp.read(operand.coordinates[axis])[lane]); };
  if (coordinate(0) % bytes != 0) {
    throw LaneFault{FaultKind::kMisalignedAddress, lane,
                    "accessed " + std::to_string(bytes) + " bytes at byte " + std::to_string(coordinate(0)) +
                        " of a surface's row, which is misaligned"};
  }
  const int64_t slice =
      operand.layered ? int64_t{static_cast<uint32_t>(warp.read(operand.layer)[lane])} : coordinate(2);
  const std::array<int64_t, 3> size = {static_cast<int64_t>(level.pitch) / bytes, level.size[1], level.size[2]};
  std::array<int64_t, 3> at = {coordinate(0) / bytes, coordinate(1), slice};
  for (size_t axis = 0; axis < at.size(); ++axis) {
    if (at[axis] >= 0 && at[axis] < size[axis]) continue;
    if (boundary == Boundary::kTrap) {
      throw LaneFault{FaultKind::kIllegalAddress, lane,
                      "accessed byte " + std::to_string(coordinate(0)) + " of row " + std::to_string(coordinate(1)) +
                          " of slice " + std::to_string(slice) + ", outside its surface"};
    }
    if (boundary == Boundary::kZero || size[axis] == 0) return nullptr;
    at[axis] = std::clamp<int64_t>(at[axis], 0, size[axis] - 1);
  }
  const uint64_t address = level.address + (at[2] * size[1] + at[1]) * level.pitch + at[0] * bytes;
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void decode_suld(Decoder& decoder) {
  const SurfaceAccess access = take_surface_access(decoder, 1);
  const std::vector<Slot> results = decoder.destinations(decoder.operand(0), access.count);
  decoder.emit([=, bytes = access.element.bytes()](Warp& warp, LaneMask lanes) {
    for (const unsigned lane : EachLane{lanes}) {
      const std::byte* place = access.locate(warp, lane);
      for (size_t i = 0; i < results.size(); ++i) {
        uint64_t value = 0;
        if (place != nullptr) std::memcpy(&value, place + i * bytes, bytes);
        warp.write(results[i])[lane] = value;
      }
    }
  });
}

void decode_sust(Decoder& decoder) {
  const SurfaceAccess access = take_surface_access(decoder, 0);
  const std::vector<Slot> values = decoder.sources(decoder.operand(1), access.count, access.element);
  decoder.emit([=, bytes = access.element.bytes()](Warp& warp, LaneMask lanes) {
    for (const unsigned lane : EachLane{lanes}) {
      std::byte* place = access.locate(warp, lane);
      for (size_t i = 0; place != nullptr && i < values.size(); ++i) {
        std::memcpy(place + i * bytes, &warp.read(values[i])[lane], bytes);
      }
    }
  });
}

// The axis after a layered surface's last counts its slices.
uint32_t surface_size(const Texture& surface, size_t axis) {
  if (surface.levels.empty()) return 0;
  std::array<uint32_t, 3> size = surface.levels[0].size;
  if (surface.shape == TextureShape::kPlanes && !surface.layered) size[2] = 0;
  return surface.one_dimensional ? std::array{size[0], size[2], 0U}[axis] : size[axis];
}

void decode_suq(Decoder& decoder) {
  const size_t axis = take_queried_axis(decoder);
  const Slot result = decoder.destination(0);
  const Slot handle = decoder.address(1, Space::kGlobal).base;
  decoder.emit([=](Warp& warp, LaneMask lanes) {
    for (const unsigned lane : EachLane{lanes}) {
      warp.write(result)[lane] = surface_size(texture_of(warp, lane, handle), axis);
    }
  });
}

constexpr Opcode kSurfaceOpcodes[] = {{"suld", decode_suld}, {"sust", decode_sust}, {"suq", decode_suq}};

}  // namespace

std::span<const Opcode> surface_opcodes() { return kSurfaceOpcodes; }

}  // namespace cudart_lite_impl::ptx
