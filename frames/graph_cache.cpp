#include "frames/graph_cache.h"

#include <list>
#include <map>

#include "base/global.h"
#include "base/settings.h"

namespace cudart_lite_impl {
namespace {

std::atomic<uint64_t> graph_clock{0};

struct CachedGraph {
  GraphKey key;
  SharedGraph graph;
  size_t bytes;
  uint64_t used_at;
};
using CachedGraphs = std::list<CachedGraph>;

struct GraphCache {
  const size_t budget = graph_budget();
  std::mutex mutex;
  CachedGraphs graphs;  // the longest unused first
  std::map<GraphKey, CachedGraphs::iterator> index;
  size_t bytes = 0;

  // The caller destroys `dropped` once it has let go of the lock.
  void take_out(CachedGraphs::iterator graph, CachedGraphs& dropped) {
    bytes -= graph->bytes;
    index.erase(graph->key);
    dropped.splice(dropped.end(), graphs, graph);
  }

  SharedGraph use(CachedGraphs::iterator graph, const GraphConditions& conditions, CachedGraphs& dropped) {
    if (graph->graph->conditions() != conditions) {
      take_out(graph, dropped);
      return nullptr;
    }
    graph->used_at = next_graph_tick();
    graphs.splice(graphs.end(), graphs, graph);
    return graph->graph;
  }

  bool can_make_room(size_t needed, uint64_t wanted_at) const {
    size_t room = budget - bytes;
    for (auto each = graphs.begin(); room < needed && each != graphs.end() && each->used_at < wanted_at; ++each)
      room += each->bytes;
    return room >= needed;
  }

  void release() {
    index.clear();
    graphs.clear();
    bytes = 0;
  }
};

// Runs `body(cache, dropped)` under the lock.
template <class Body>
auto with_cache(Body body) {
  CachedGraphs dropped;
  GraphCache& cache = global<GraphCache>();
  const std::lock_guard lock(cache.mutex);
  return body(cache, dropped);
}

}  // namespace

uint64_t next_graph_tick() { return graph_clock.fetch_add(1, std::memory_order_relaxed) + 1; }

SharedGraph find_graph(const GraphKey& key, const GraphConditions& conditions) {
  return with_cache([&](GraphCache& cache, CachedGraphs& dropped) {
    const auto found = cache.index.find(key);
    return found != cache.index.end() ? cache.use(found->second, conditions, dropped) : nullptr;
  });
}

SharedGraph find_graph_from(GraphKey& key, const GraphConditions& conditions) {
  return with_cache([&](GraphCache& cache, CachedGraphs& dropped) {
    SharedGraph graph;
    while (!graph) {
      const auto found = cache.index.lower_bound(key);
      if (found == cache.index.end() || found->first.owner != key.owner || found->first.signature != key.signature)
        break;
      key = found->first;
      graph = cache.use(found->second, conditions, dropped);
    }
    return graph;
  });
}

bool admit_graph(const GraphKey& key, SharedGraph graph, size_t bytes, uint64_t wanted_at) {
  return with_cache([&](GraphCache& cache, CachedGraphs& dropped) {
    if (!cache.can_make_room(bytes, wanted_at)) return false;
    CachedGraphs added{{key, std::move(graph), bytes, next_graph_tick()}};
    if (!cache.index.emplace(key, added.begin()).second) return false;
    while (cache.budget - cache.bytes < bytes) cache.take_out(cache.graphs.begin(), dropped);
    cache.graphs.splice(cache.graphs.end(), added);
    cache.bytes += bytes;
    return true;
  });
}

void drop_graph(const GraphKey& key) {
  with_cache([&](GraphCache& cache, CachedGraphs& dropped) {
    if (const auto found = cache.index.find(key); found != cache.index.end()) cache.take_out(found->second, dropped);
  });
}

void drop_graphs_of(uint64_t owner) {
  with_cache([&](GraphCache& cache, CachedGraphs& dropped) {
    for (auto each = cache.index.lower_bound({owner, 0, 0}); each != cache.index.end() && each->first.owner == owner;) {
      cache.take_out((each++)->second, dropped);
    }
  });
}

}  // namespace cudart_lite_impl
