#include "simulator/ptx/texture/filter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "simulator/ptx/floats.h"

namespace cudart_lite_impl::ptx {
namespace {

constexpr uint32_t kFilteredNan = 0x7fffffff;

FloatFormat float_format_of(TexelFormat format) { return FloatFormat(format.bits == 16 ? kF16 : kF32); }

int64_t greatest_integer(TexelFormat format) {
  return (int64_t{1} << (format.kind == ChannelKind::kSigned ? format.bits - 1 : format.bits)) - 1;
}

int64_t extend_channel(uint32_t stored, TexelFormat format) {
  const int unused = 32 - format.bits;
  if (format.kind == ChannelKind::kSigned) return static_cast<int32_t>(stored << unused) >> unused;
  return stored << unused >> unused;
}

uint32_t bits_of(double value) { return std::bit_cast<uint32_t>(static_cast<float>(value)); }

// The last of two or four channels is alpha, which stays linear.
bool is_srgb(const Texture& texture, int channel) {
  const TexelFormat format = texture.format;
  return texture.sampler.srgb && format.kind == ChannelKind::kUnsigned && format.bits == 8 &&
         channel < std::max(format.channels - 1, 1);
}

int exponent_of(double value) {
  int exponent = 0;
  std::frexp(value, &exponent);
  return exponent;
}

// To the nearest multiple of 2^exponent, with ties away from zero.
double round_at(double value, int exponent) { return std::ldexp(std::round(std::ldexp(value, -exponent)), exponent); }

// The GPU has a table with 8 significant bits, of which this gives most entries and misses the rest by one step.
double decode_srgb(int64_t stored) {
  const double encoded = static_cast<double>(stored) / 255;
  const double linear = encoded <= 0.04045 ? encoded / 12.92 : std::pow((encoded + 0.055) / 1.055, 2.4);
  return round_at(linear, std::max(exponent_of(linear) - 8, -14));
}

double encode_srgb(double linear) {
  return linear <= 0.0031308 ? linear * 12.92 : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
}

uint32_t normalize(int64_t value, int64_t greatest) {
  return bits_of(static_cast<double>(std::max(value, -greatest)) / static_cast<double>(greatest));
}

// Integers are filtered exactly, then rounded to 16 bits.
uint32_t filter_integers(std::span<const Quad> quads, int channel, TexelFormat format) {
  int64_t sum = 0;
  for (const Quad& quad : quads) {
    for (const Tap& tap : quad) sum += tap.weight * tap.texel[channel];
  }
  if (format.kind == ChannelKind::kUnsigned) return normalize((sum * (format.bits == 8 ? 257 : 1) + 128) >> 8, 65535);
  return normalize(format.bits == 8 ? sum + (((sum >> 4) * 257 + 1024) >> 11) : (sum + 128) >> 8, 32767);
}

// A quad's values are cut off four bits below the precision of the greatest. The sum is rounded to that precision.
template <class Value>
double filter_floats(std::span<const Quad> quads, int precision, int least_exponent, Value value_of) {
  double sum = -0.0;
  for (const Quad& quad : quads) {
    std::array<double, 4> values = {};
    double greatest = 0;
    for (size_t i = 0; i < quad.size(); ++i) {
      if (quad[i].weight != 0) values[i] = value_of(quad[i].texel);
      if (std::isfinite(values[i])) greatest = std::max(greatest, std::abs(values[i]));
    }
    const double unit = std::ldexp(1.0, std::max(exponent_of(greatest) - precision, least_exponent) - 4);
    for (size_t i = 0; i < quad.size(); ++i) {
      if (quad[i].weight != 0) sum += std::trunc(values[i] / unit) * unit * quad[i].weight / kWholeWeight;
    }
  }
  return std::isfinite(sum) ? round_at(sum, std::max(exponent_of(sum) - precision, least_exponent)) : sum;
}

uint32_t filter_channel(std::span<const Quad> quads, int channel, const Texture& texture) {
  constexpr int kHalfPrecision = 11, kLeastHalfExponent = -24, kSinglePrecision = 24, kLeastSingleExponent = -149;
  if (is_srgb(texture, channel)) {
    return bits_of(filter_floats(quads, kHalfPrecision, kLeastHalfExponent,
                                 [&](const Texel& texel) { return decode_srgb(texel[channel]); }));
  }
  if (texture.format.kind != ChannelKind::kFloat) return filter_integers(quads, channel, texture.format);
  const FloatFormat format = float_format_of(texture.format);
  const double sum = texture.format.bits == 16
                         ? filter_floats(quads, kHalfPrecision, kLeastHalfExponent,
                                         [&](const Texel& texel) { return format.to_double(texel[channel]); })
                         : filter_floats(quads, kSinglePrecision, kLeastSingleExponent, [&](const Texel& texel) {
                             return format.to_double(format.flush(texel[channel]));
                           });
  return std::isnan(sum) ? kFilteredNan : FloatFormat(kF32).flush(bits_of(sum));
}

}  // namespace

Texel load_texel(const void* stored, TexelFormat format) {
  const size_t bytes = format.bits / 8;
  Texel texel = {};
  for (size_t channel = 0; channel < format.channels; ++channel) {
    uint32_t value = 0;
    std::memcpy(&value, static_cast<const std::byte*>(stored) + channel * bytes, bytes);
    texel[channel] = extend_channel(value, format);
  }
  return texel;
}

Texel border_texel(const Texture& texture) {
  const TexelFormat format = texture.format;
  Texel texel = {};
  for (int channel = 0; channel < format.channels; ++channel) {
    float colour = texture.sampler.border[channel];
    if (format.kind == ChannelKind::kFloat && format.bits == 16) {
      texel[channel] = static_cast<int64_t>(float_format_of(format).from_double(colour, Rounding::kZero));
    } else if (format.kind == ChannelKind::kFloat || is_read_as_integer(texture)) {
      texel[channel] = extend_channel(std::bit_cast<uint32_t>(colour), format);
    } else {
      colour = std::isnan(colour) ? 0 : std::clamp(colour, format.kind == ChannelKind::kSigned ? -1.F : 0.F, 1.F);
      if (is_srgb(texture, channel)) colour = static_cast<float>(encode_srgb(colour));
      texel[channel] = std::llrint(colour * static_cast<float>(greatest_integer(format)));
    }
  }
  return texel;
}

bool is_read_as_integer(const Texture& texture) {
  return texture.format.kind != ChannelKind::kFloat && (!texture.sampler.normalized_read || texture.format.bits == 32);
}

Sample convert_texel(const Texel& texel, const Texture& texture) {
  const TexelFormat format = texture.format;
  Sample sample = {};
  for (int channel = 0; channel < format.channels; ++channel) {
    if (format.bits == 32 || is_read_as_integer(texture)) {
      sample[channel] = static_cast<uint32_t>(texel[channel]);
    } else if (format.kind == ChannelKind::kFloat) {
      sample[channel] = bits_of(float_format_of(format).to_double(texel[channel]));
    } else if (is_srgb(texture, channel)) {
      sample[channel] = bits_of(decode_srgb(texel[channel]));
    } else {
      sample[channel] = normalize(texel[channel], greatest_integer(format));
    }
  }
  return sample;
}

Sample filter_texels(std::span<const Quad> quads, const Texture& texture) {
  Sample sample = {};
  for (int channel = 0; channel < texture.format.channels; ++channel) {
    sample[channel] = filter_channel(quads, channel, texture);
  }
  return sample;
}

}  // namespace cudart_lite_impl::ptx
