// One stream's recent sequences, and graphs for those that have repeated. It is bounded in sequences and in nodes.
#pragma once

#include <memory>

#include "frames/patched_graph.h"

namespace cudart_lite_impl {

// How a segment reached the GPU, from the cheapest to the dearest.
enum class Submission { kNone, kReplayed, kPatched, kRebuilt, kPlain };

class GraphCache {
 public:
  // Launches the segment as a graph, or returns kPlain with nothing launched. `context` is current.
  // `position` tells apart the segments of one frame, so that each keeps its own arguments.
  Submission launch(const Segment& segment, uint32_t position, const ContextRef& context, CUstream stream) noexcept;
  void start_frame() { frame_start_ = clock_; }
  void clear();

 private:
  struct Entry {
    uint64_t key = 0;
    size_t nodes = 0;
    uint64_t last_used = 0;
    uint32_t waits = 1;     // sightings to let pass before building: a build costs two or three plain submissions
    uint32_t failures = 0;  // each makes the wait longer
    std::unique_ptr<PatchedGraph> graph;
  };

  Entry* find_or_add(uint64_t key, size_t nodes);
  static cudaError_t launch_graph(Entry& entry, const Segment& segment, const ContextRef& context, CUstream stream,
                                  Submission& how);

  std::vector<Entry> entries_;
  size_t nodes_ = 0;
  uint64_t clock_ = 0;
  uint64_t frame_start_ = 0;
};

}  // namespace cudart_lite_impl
