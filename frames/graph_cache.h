// Every stream's graphs, within one budget of device memory for the whole process. Thread-safe.
#pragma once

#include <compare>
#include <memory>

#include "frames/patched_graph.h"

namespace cudart_lite_impl {

// A graph serves one stream: it cannot run twice at once, so sharing it would make streams wait for each other.
struct GraphKey {
  uint64_t owner;
  uint64_t signature;
  uint32_t number;                                    // tells apart graphs for the same sequence
  auto operator<=>(const GraphKey&) const = default;  // NOLINT(modernize-use-nullptr): the compiler's own 0
};

// A graph that has been given out stays usable, even if it leaves the cache meanwhile.
using SharedGraph = std::shared_ptr<PatchedGraph>;

// Counts the uses of all graphs. It is what "recently" means here.
uint64_t next_graph_tick();

// Null if there is none, or it was built under other conditions.
SharedGraph find_graph(const GraphKey& key, const GraphConditions& conditions);
// The same, for the first number from key.number on, which it sets.
SharedGraph find_graph_from(GraphKey& key, const GraphConditions& conditions);

// Makes room by dropping graphs that have not been used since the tick `wanted_at`, when this one was last wanted. So
// more graphs than fit, used in turn, do not push each other out. Returns false if there is no room.
bool admit_graph(const GraphKey& key, SharedGraph graph, size_t bytes, uint64_t wanted_at);

void drop_graph(const GraphKey& key);
void drop_graphs_of(uint64_t owner);

}  // namespace cudart_lite_impl
