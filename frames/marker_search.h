// Finds telltale strings among a module's constants, in one pass that steps over device code.
#pragma once

#include <bitset>

#include "registry/fatbin.h"

namespace cudart_lite_impl {

struct Marker {
  // The search reads aligned words, and a text of this length covers one wherever it lies.
  static constexpr size_t kMinSize = 2 * sizeof(uint64_t) - 1;

  // A text that is too short does not compile. Write "\0" to match the end of a string.
  template <size_t Size>
  consteval Marker(const char (&literal)[Size], const char* its_meaning) : size(Size - 1), meaning(its_meaning) {
    static_assert(Size > kMinSize);
    for (size_t i = 0; i < size; ++i) text[i] = literal[i];
  }

  char text[31]{};  // not a literal, which the linker would merge with those that it is to find
  uint8_t size;
  const char* meaning;
};

class MarkerSearch {
 public:
  struct Match {
    const Marker* marker = nullptr;  // null for none
    const void* place = nullptr;
  };

  explicit MarkerSearch(std::span<const Marker> markers);

  // The first match in `rest`, which then starts after it. A marker's own text is no match.
  Match next(ByteSpan& rest) const;

 private:
  static constexpr int kHashBits = 15;
  static size_t hash(uint64_t word) { return word * 0x9E3779B97F4A7C15 >> (64 - kHashBits); }
  Match match_around(ByteSpan bytes, size_t offset) const;

  std::span<const Marker> markers_;
  std::bitset<size_t{1} << kHashBits> is_worth_a_look_;
};

}  // namespace cudart_lite_impl
