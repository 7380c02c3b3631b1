#include "simulator/ptx/texture/sampling.h"

#include <algorithm>
#include <boost/container/static_vector.hpp>
#include <cmath>
#include <functional>
#include <optional>

#include "simulator/ptx/texture/cube.h"

namespace cudart_lite_impl::ptx {
namespace {

// Two slices in each of two levels at most.
using Quads = boost::container::static_vector<Quad, 4>;

// A NaN or a subnormal counts as 0. The bound keeps the arithmetic in range, and changes no result.
double tame(float value) {
  constexpr double kBound = 0x1p30;
  return std::isnan(value) || std::fpclassify(value) == FP_SUBNORMAL ? 0 : std::clamp<double>(value, -kBound, kBound);
}

int64_t to_fixed(double value) { return static_cast<int64_t>(std::floor(value * kWholeWeight)); }

int scale_weight(int weight, int by) { return (weight * by + kWholeWeight / 2) / kWholeWeight; }

Texel read_texel(const Texture& texture, const TextureLevel& level, const std::array<uint32_t, 3>& at,
                 Environment& environment) {
  const size_t bytes = texture.format.bytes();
  const uint64_t address = level.address + (uint64_t{at[2]} * level.size[1] + at[1]) * level.pitch + at[0] * bytes;
  if (texture.in_linear_memory) {
    const std::optional<MemoryRange> range = environment.find_memory(address);
    if (!range || address + bytes > range->begin + range->size) {
      throw TextureFault{FaultKind::kIllegalAddress, "read a texel " + environment.describe_address(address)};
    }
  }
  return load_texel(reinterpret_cast<const void*>(address), texture.format);  // NOLINT(performance-no-int-to-ptr)
}

// One axis of a lookup in one level.
class Axis {
 public:
  Axis(float coordinate, uint32_t size, AddressMode mode, bool normalized) : size_(size), mode_(mode) {
    position_ = tame(coordinate);
    if (!normalized) return;
    const double steps = size > 1 << 16 ? 0x1p23 : size > 1 << 13 ? 0x1p22 : 0x1p21;
    position_ = std::floor(position_ * steps) / steps * size;
  }

  // The texel that holds the point.
  int64_t nearest() const { return static_cast<int64_t>(std::floor(position_)); }
  // The first of the two texels around the point, and the second's weight.
  int64_t first() const { return from_first_centre() >> 8; }
  int fraction() const { return static_cast<int>(from_first_centre() & (kWholeWeight - 1)); }

  // Nothing stands for the border.
  std::optional<uint32_t> resolve(int64_t index) const {
    const auto modulo = [&](int64_t period) { return (index % period + period) % period; };
    if (index >= 0 && index < size_) return index;
    if (mode_ == AddressMode::kWrap) return modulo(size_);
    if (mode_ == AddressMode::kMirror) return std::min(modulo(2 * size_), 2 * size_ - 1 - modulo(2 * size_));
    if (mode_ == AddressMode::kClamp) return std::clamp<int64_t>(index, 0, size_ - 1);
    return std::nullopt;
  }

  // For filtering, the GPU clamps the point and not only the texels, which shows in how the weights round.
  void clamp_to_centres() {
    if (mode_ == AddressMode::kClamp) position_ = std::clamp(position_, 0.5, static_cast<double>(size_) - 0.5);
  }

 private:
  int64_t from_first_centre() const { return to_fixed(position_ - 0.5 + 0.5 / kWholeWeight); }

  int64_t size_;
  AddressMode mode_;
  double position_;  // in texels
};

// A lookup in one level.
class LevelLookup {
 public:
  LevelLookup(const Texture& texture, size_t level, const Lookup& lookup, Environment& environment)
      : texture_(texture), level_(texture.levels[level]), environment_(environment), at_(lookup.at) {
    if (texture.shape == TextureShape::kPlanes) slice_ = std::min(lookup.layer, level_.size[2] - 1);
    if (texture.shape != TextureShape::kCubes) return;
    const CubePoint point = project_on_cube(lookup.at);
    at_ = {point.s, point.t, 0};
    slice_ = std::min(lookup.layer, level_.size[2] / 6 - 1) * 6 + point.face;
  }

  Texel nearest() const {
    const Axis x = axis(0), y = axis(1), z = axis(2);
    return texel(x.resolve(x.nearest()), y.resolve(y.nearest()), is_volume() ? z.resolve(z.nearest()) : slice_);
  }

  void add_quads(int weight, Quads& quads) const {
    if (!texture_.sampler.filters) return quads.push_back({{{nearest(), weight}}});
    Axis x = axis(0), y = axis(1), z = axis(2);
    if (!is_seamless()) x.clamp_to_centres(), y.clamp_to_centres(), z.clamp_to_centres();
    if (!is_volume()) return quads.push_back(quad(x, y, slice_, weight));
    const int far = weight - scale_weight(weight, kWholeWeight - z.fraction());
    quads.push_back(quad(x, y, z.resolve(z.first()), weight - far));
    quads.push_back(quad(x, y, z.resolve(z.first() + 1), far));
  }

  Quad unclamped_quad() const { return quad(axis(0), axis(1), slice_, kWholeWeight); }

 private:
  bool is_volume() const { return texture_.shape == TextureShape::kVolume; }
  bool is_seamless() const { return texture_.shape == TextureShape::kCubes && texture_.sampler.seamless; }

  Axis axis(int index) const {
    const Sampler& sampler = texture_.sampler;
    const bool normalized = sampler.normalized_coordinates || texture_.shape == TextureShape::kCubes;
    const AddressMode mode = sampler.address_modes[index];
    const bool clamps = is_seamless() || (!normalized && mode != AddressMode::kBorder);
    return {at_[index], level_.size[index], clamps ? AddressMode::kClamp : mode, normalized};
  }

  Texel texel(std::optional<uint32_t> x, std::optional<uint32_t> y, std::optional<uint32_t> z) const {
    return x && y && z ? read_texel(texture_, level_, {*x, *y, *z}, environment_) : border_texel(texture_);
  }

  // In the order top left, top right, bottom left, bottom right.
  Quad quad(const Axis& x, const Axis& y, std::optional<uint32_t> slice, int weight) const {
    const int right = scale_weight(weight, x.fraction()), left = weight - right;
    const int top_left = scale_weight(left, kWholeWeight - y.fraction());
    const int bottom_right = scale_weight(right, y.fraction());
    Quad taps = {{{{}, top_left}, {{}, right - bottom_right}, {{}, left - top_left}, {{}, bottom_right}}};
    for (int i = 0; i < 4; ++i) {
      taps[i].texel = texel(x.resolve(x.first() + i % 2), y.resolve(y.first() + i / 2), slice);
    }
    if (is_seamless()) cross_seams(x.first(), y.first(), taps);
    return taps;
  }

  // Takes texels beyond the face from its neighbours. At a corner there are only three, which share the fourth weight.
  void cross_seams(int64_t left, int64_t top, Quad& taps) const {
    const uint32_t side = level_.size[0];
    const auto centre = [&](int64_t index) { return (static_cast<float>(index) + 0.5F) / static_cast<float>(side); };
    const auto index_of = [&](float at) {
      return std::min(static_cast<uint32_t>(at * static_cast<float>(side)), side - 1);
    };
    for (int i = 0; i < 4; ++i) {
      const int64_t x = left + i % 2, y = top + i / 2;
      const bool beside = x < 0 || x >= side, beyond = y < 0 || y >= side;
      if (beside && beyond) {
        const int share = (taps[i].weight + 1) / 3;
        taps[i ^ 1].weight += share;
        taps[i ^ 2].weight += share;
        taps[i ^ 3].weight += taps[i].weight - 2 * share;
        taps[i].weight = 0;
      } else if (beside || beyond) {
        const CubePoint next = project_on_cube(direction_of({static_cast<int>(slice_ % 6), centre(x), centre(y)}));
        taps[i].texel = texel(index_of(next.s), index_of(next.t), slice_ / 6 * 6 + next.face);
      }
    }
  }

  const Texture& texture_;
  const TextureLevel& level_;
  Environment& environment_;
  std::array<float, 3> at_;
  uint32_t slice_ = 0;
};

// The GPU's estimate of a vector's length.
double rough_length(std::array<double, 3> vector) {
  for (double& each : vector) each = std::abs(each);
  std::ranges::sort(vector, std::greater());
  return vector[0] + vector[1] * 11 / 32 + vector[2] / 4;
}

// From the longest of the two gradients and their two diagonals, in texels.
double level_from_gradients(const Texture& texture, const Lookup& lookup) {
  if (texture.shape == TextureShape::kCubes || texture.sampler.anisotropic) {
    throw TextureFault{FaultKind::kUnsupported,
                       "gave gradients for a cubemap or an anisotropic texture, which is not simulated"};
  }
  constexpr double kDiagonal = 11.0 / 16;
  constexpr double kMixes[][2] = {{1, 0}, {0, 1}, {kDiagonal, kDiagonal}, {kDiagonal, -kDiagonal}};
  double longest = 0x1p-64;
  for (const auto& [first, second] : kMixes) {
    std::array<double, 3> mixed = {};
    for (int i = 0; i < (texture.shape == TextureShape::kVolume ? 3 : 2); ++i) {
      mixed[i] = (first * tame(lookup.gradients[0][i]) + second * tame(lookup.gradients[1][i])) *
                 (texture.sampler.normalized_coordinates ? texture.levels[0].size[i] : 1);
    }
    longest = std::max(longest, rough_length(mixed));
  }
  return std::log2(longest) + 0.5 / kWholeWeight;
}

// In fixed point.
int64_t choose_level(const Texture& texture, const Lookup& lookup) {
  if (texture.levels.size() == 1 && !texture.sampler.anisotropic) return 0;
  const Sampler& sampler = texture.sampler;
  int64_t level = 0;
  if (lookup.choice != LevelChoice::kBase) {
    const double asked =
        lookup.choice == LevelChoice::kGiven ? tame(lookup.level) : level_from_gradients(texture, lookup);
    level = static_cast<int64_t>(asked * kWholeWeight) + to_fixed(tame(sampler.level_bias));
  }
  level = std::max(std::min(level, to_fixed(tame(sampler.greatest_level))), to_fixed(tame(sampler.least_level)));
  return std::clamp<int64_t>(level, 0, std::ssize(texture.levels) * kWholeWeight - kWholeWeight);
}

bool can_read(const Texture& texture, TextureShape shape) {
  if (!texture.refusal.empty()) throw TextureFault{FaultKind::kUnsupported, texture.refusal};
  if (texture.levels.empty()) return false;
  if ((texture.shape == TextureShape::kCubes) != (shape == TextureShape::kCubes)) {
    throw TextureFault{FaultKind::kUnsupported, "mixed up a cubemap and another shape, which is not simulated"};
  }
  return texture.shape == shape && texture.levels[0].size[0] != 0 && texture.levels[0].size[1] != 0;
}

}  // namespace

Sample sample_texture(const Texture& texture, const Lookup& lookup, Environment& environment) {
  if (!can_read(texture, lookup.shape)) return {};
  const int64_t level = choose_level(texture, lookup);
  const bool blends = texture.sampler.blends_levels && texture.levels.size() > 1;
  const size_t first = (blends ? level : level + kWholeWeight / 2) / kWholeWeight;
  const LevelLookup finer(texture, first, lookup, environment);
  if (is_read_as_integer(texture) || (!blends && !texture.sampler.filters)) {
    return convert_texel(finer.nearest(), texture);
  }
  const int coarser_weight = blends ? static_cast<int>(level % kWholeWeight) : 0;
  Quads quads;
  finer.add_quads(kWholeWeight - coarser_weight, quads);
  if (coarser_weight != 0) LevelLookup(texture, first + 1, lookup, environment).add_quads(coarser_weight, quads);
  return filter_texels({quads.data(), quads.size()}, texture);
}

Sample gather_texture(const Texture& texture, const Lookup& lookup, int channel, Environment& environment) {
  if (!can_read(texture, lookup.shape)) return {};
  const Quad taps = LevelLookup(texture, 0, lookup, environment).unclamped_quad();
  const auto value = [&](int tap) { return convert_texel(taps[tap].texel, texture)[channel]; };
  return {value(2), value(3), value(1), value(0)};
}

Sample fetch_texel(const Texture& texture, TextureShape shape, const std::array<int32_t, 3>& at,
                   Environment& environment) {
  if (!can_read(texture, shape)) return {};
  const TextureLevel& level = texture.levels[0];
  std::array<uint32_t, 3> inside = {};
  for (size_t i = 0; i < at.size(); ++i) {
    inside[i] = static_cast<uint32_t>(at[i]);
    if (inside[i] >= level.size[i]) return {};
  }
  return convert_texel(read_texel(texture, level, inside, environment), texture);
}

}  // namespace cudart_lite_impl::ptx
