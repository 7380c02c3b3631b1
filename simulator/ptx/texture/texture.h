// What a texture or surface handle stands for.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "simulator/ptx/fault.h"

namespace cudart_lite_impl::ptx {

enum class ChannelKind : uint8_t { kUnsigned, kSigned, kFloat };

struct TexelFormat {
  size_t bytes() const { return size_t{channels} * bits / 8; }

  ChannelKind kind = ChannelKind::kUnsigned;
  uint8_t bits = 8;  // of each channel
  uint8_t channels = 1;
};

// One mipmap level. Its slices are a volume's depth, or else the layers, with six to each cubemap.
struct TextureLevel {
  uint64_t address = 0;
  std::array<uint32_t, 3> size = {1, 1, 1};  // texels, rows, slices
  size_t pitch = 0;
};

enum class AddressMode : uint8_t { kWrap, kClamp, kMirror, kBorder };

struct Sampler {
  std::array<AddressMode, 3> address_modes = {};
  std::array<float, 4> border = {};
  bool filters = false;
  bool blends_levels = false;
  bool normalized_coordinates = false;
  bool normalized_read = false;  // 8- and 16-bit integers are read as floats
  bool srgb = false;
  bool seamless = false;
  bool anisotropic = false;
  float level_bias = 0;
  float least_level = 0;
  float greatest_level = 0;
};

// One-dimensional arrays are planes of one row, as on the GPU.
enum class TextureShape : uint8_t { kBuffer, kPlanes, kVolume, kCubes };

struct Texture {
  TextureShape shape = TextureShape::kPlanes;
  TexelFormat format;
  std::vector<TextureLevel> levels;  // none while a reference is unbound
  bool layered = false;
  bool one_dimensional = false;
  bool in_linear_memory = false;  // so each access has to be checked against the allocations
  Sampler sampler;
  std::string refusal;  // why it cannot be sampled, if its format is not simulated
};

// Ends the kernel. The executor puts the kernel and the thread before the sentence.
struct TextureFault {
  FaultKind kind;
  std::string sentence;
};

}  // namespace cudart_lite_impl::ptx
