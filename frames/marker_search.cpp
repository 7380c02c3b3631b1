#include "frames/marker_search.h"

#include <cstring>
#include <utility>

#include "base/compiler.h"

namespace cudart_lite_impl {
namespace {

constexpr size_t kWordSize = sizeof(uint64_t);
// A container's magic number, its version, 1, and the size of its header, 16.
constexpr uint64_t kContainerStart = uint64_t{0x00100001} << 32 | kFatbinContainerMagic;

READS_ANY_MEMORY uint64_t word_at(const void* address) {
  uint64_t word = 0;
  memcpy(&word, address, sizeof word);
  return word;
}

READS_ANY_MEMORY bool is_copy_of(const Marker& marker, const std::byte* place) {
  const char* const text = reinterpret_cast<const char*>(place);
  size_t same = 0;
  while (same < marker.size && text[same] == marker.text[same]) ++same;
  return same == marker.size && text != marker.text;
}

// The whole words of the container that starts `bytes`, after its header. 0 if it does not fit.
size_t size_of_entries(ByteSpan bytes) {
  if (bytes.size() < 2 * kWordSize) return 0;
  const uint64_t size = word_at(bytes.data() + kWordSize);
  return size <= bytes.size() - 2 * kWordSize ? size / kWordSize * kWordSize : 0;
}

}  // namespace

MarkerSearch::MarkerSearch(std::span<const Marker> markers) : markers_(markers) {
  is_worth_a_look_[hash(kContainerStart)] = true;
  for (const Marker& marker : markers) {
    for (size_t lead = 0; lead < kWordSize; ++lead) is_worth_a_look_[hash(word_at(marker.text + lead))] = true;
  }
}

MarkerSearch::Match MarkerSearch::next(ByteSpan& rest) const {
  const ByteSpan bytes = std::exchange(rest, {});
  size_t offset = -reinterpret_cast<uintptr_t>(bytes.data()) % kWordSize;
  for (; offset + kWordSize <= bytes.size(); offset += kWordSize) {
    const uint64_t word = word_at(bytes.data() + offset);
    if (!is_worth_a_look_[hash(word)]) [[likely]]
      continue;
    if (word == kContainerStart) {
      offset += size_of_entries(bytes.subspan(offset));
    } else if (const Match match = match_around(bytes, offset); match.marker != nullptr) {
      rest = bytes.subspan(offset + kWordSize);
      return match;
    }
  }
  return {};
}

MarkerSearch::Match MarkerSearch::match_around(ByteSpan bytes, size_t offset) const {
  for (size_t lead = 0; lead < kWordSize && lead <= offset; ++lead) {
    const ByteSpan from = bytes.subspan(offset - lead);
    for (const Marker& marker : markers_) {
      if (marker.size <= from.size() && is_copy_of(marker, from.data())) return {&marker, from.data()};
    }
  }
  return {};
}

}  // namespace cudart_lite_impl
