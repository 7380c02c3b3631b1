// Finds telltale strings among a module's constants, in one pass that steps over device code.
#pragma once

#include <bitset>

#include "registry/fatbin.h"

namespace cudart_lite_impl {

struct Marker {
  // The search reads only aligned words, and a text of this length covers one wherever it lies.
  static constexpr size_t kMinSize = 2 * sizeof(uint64_t) - 1;

  // A text that is too short does not compile. Write "\0" to match the end of a string.
  template <size_t Size>
  requires(Size > kMinSize) consteval Marker(const char (&literal)[Size], const char* its_meaning)
      : size(Size - 1), meaning(its_meaning) {
    for (size_t i = 0; i < size; ++i) text[i] = literal[i];
  }

  char text[39]{};  // not a literal, which the linker would merge with those that it is to find
  uint8_t size;
  const char* meaning;
};

class MarkerSearch {
 public:
  explicit MarkerSearch(std::span<const Marker> markers);

  void read(ByteSpan bytes);
  // Of those that have been read anywhere but in the list itself, the first in the list. Null if there is none.
  const Marker* found() const { return found_; }

 private:
  static constexpr int kHashBits = 13;
  static size_t hash(uint64_t word) { return word * 0x9E3779B97F4A7C15 >> (64 - kHashBits); }
  void match_around(ByteSpan bytes, size_t offset);

  std::span<const Marker> markers_;
  std::bitset<size_t{1} << kHashBits> is_worth_a_look_;
  const Marker* found_ = nullptr;
};

}  // namespace cudart_lite_impl
