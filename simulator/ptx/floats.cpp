#include "simulator/ptx/floats.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace cudart_lite_impl::ptx {

double FloatFormat::narrow_to_double(uint64_t value) const {
  if (is_nan(value)) return std::numeric_limits<double>::quiet_NaN();
  const int field = static_cast<int>(magnitude(value) >> fraction_bits_);
  const uint64_t significand = (value & low_bits(fraction_bits_)) | uint64_t{field != 0} << fraction_bits_;
  const int exponent = std::max(field, 1) - static_cast<int>(bias()) - fraction_bits_;
  const double size =
      magnitude(value) == infinity() ? HUGE_VAL : std::ldexp(static_cast<double>(significand), exponent);
  return (value & sign()) != 0 ? -size : size;
}

uint64_t FloatFormat::from_double(double value, Rounding rounding) const {
  if (std::isnan(value)) return canonical_nan();
  if (std::isinf(value)) return (value < 0 ? sign() : 0) | infinity();
  const auto bits = std::bit_cast<uint64_t>(value);
  const int field = static_cast<int>(bits >> 52 & 0x7FF);
  const uint64_t significand = (bits & low_bits(52)) | uint64_t{field != 0} << 52;
  return round(std::signbit(value), significand, std::max(field, 1) - 1075, rounding);
}

uint64_t FloatFormat::from_double_flushed(double value, Rounding rounding) const {
  const uint64_t result = from_double(value, rounding);
  const bool is_tiny = magnitude(from_double(2 * value, rounding)) >> fraction_bits_ < 2;
  return is_tiny ? result & sign() : result;
}

uint64_t FloatFormat::round(bool negative, uint64_t significand, int exponent, Rounding rounding) const {
  const uint64_t sign_bit = negative ? sign() : 0;
  if (significand == 0) return sign_bit;
  const bool away = rounding == (negative ? Rounding::kDown : Rounding::kUp);
  const int leading = exponent + 63 - std::countl_zero(significand);
  const int field = std::max(leading + static_cast<int>(bias()), 1);
  // How many of the significand's bits lie below the result's last place. Past 65, more change nothing.
  const int dropped = std::min(field - static_cast<int>(bias()) - fraction_bits_ - exponent, 65);

  Wide kept = dropped <= 0 ? Wide{significand} << -dropped : Wide{significand} >> dropped;
  if (dropped > 0) {
    const Wide rest = significand - (kept << dropped);
    const Wide half = Wide{1} << (dropped - 1);
    kept += rounding == Rounding::kNearestEven ? rest + (kept & 1) > half : away && rest != 0;
  }
  // The leading bit, and any carry out of it, add to the exponent's field.
  const Wide result = (Wide{field - 1} << fraction_bits_) + kept;
  if (result < infinity()) return sign_bit | static_cast<uint64_t>(result);
  return sign_bit | (away || rounding == Rounding::kNearestEven ? infinity() : infinity() - 1);
}

double round_to_integral(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::kZero:
      return std::trunc(value);
    case Rounding::kDown:
      return std::floor(value);
    case Rounding::kUp:
      return std::ceil(value);
    default:
      return std::nearbyint(value);
  }
}

}  // namespace cudart_lite_impl::ptx
