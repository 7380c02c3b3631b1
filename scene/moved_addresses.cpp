#include "scene/moved_addresses.h"

#include <algorithm>

namespace cudart_lite_impl {
namespace {

// How often each number occurs.
using Tally = std::map<uint64_t, size_t>;

// If the program has at most exchanged functions, the two sets of addresses are one distance apart.
std::optional<uint64_t> distance_of_sets(std::span<const FunctionSlot> slots) {
  Tally live;
  Tally pristine;
  for (const FunctionSlot& slot : slots) {
    ++live[slot.live];
    ++pristine[slot.pristine];
  }
  const uint64_t distance = live.begin()->first - pristine.begin()->first;
  const auto is_apart = [&](const auto& a, const auto& b) { return a.first - b.first == distance; };
  return std::ranges::equal(live, pristine, is_apart) ? std::optional(distance) : std::nullopt;
}

// Otherwise the slots that it has left alone outvote the rest.
std::optional<uint64_t> commonest_distance(std::span<const FunctionSlot> slots) {
  Tally votes;
  for (const FunctionSlot& slot : slots) ++votes[slot.live - slot.pristine];
  const auto best = std::ranges::max_element(votes, {}, &Tally::value_type::second);
  if (std::ranges::count(votes, best->second, &Tally::value_type::second) != 1) return std::nullopt;
  return best->first;
}

}  // namespace

std::optional<uint64_t> distance_between_loads(std::span<const FunctionSlot> slots) {
  if (slots.empty()) return std::nullopt;
  const std::optional<uint64_t> distance = distance_of_sets(slots);
  return distance ? distance : commonest_distance(slots);
}

}  // namespace cudart_lite_impl
