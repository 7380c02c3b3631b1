// Captures in progress, for the calls that begin, end and inspect them.
#pragma once

#include <cuda.h>

#include <memory>
#include <thread>
#include <vector>

#include "simulator/core/graph.h"

namespace cudart_lite_impl::sim {

struct Capture {
  std::shared_ptr<Graph> graph;
  bool owns_graph = true;  // false if the caller supplied it
  uint64_t id = 0;
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  std::thread::id thread;
  std::vector<Stream*> streams;  // the one that began it is first; empty once it has ended
  bool invalidated = false;
};

// The nodes that the next captured work will depend on.
struct CaptureTails {
  void add(CUgraphNode node, CUgraphEdgeData edge_data);

  std::shared_ptr<Capture> capture;
  std::vector<CUgraphNode> nodes;
  std::vector<CUgraphEdgeData> data;
};

struct StreamCapture : CaptureTails {};
struct EventCapture : CaptureTails {};

// With a null graph, the capture makes its own.
void begin_capture(Stream& stream, Graph* graph, CUstreamCaptureMode mode);
// Ends the capture that the stream began. On failure its graph is destroyed, unless the caller supplied it.
Graph& end_capture(Stream& stream);
// Unlike is_capturing(), it invalidates nothing.
CUstreamCaptureStatus capture_status(const Stream& stream);

CUstreamCaptureMode& thread_capture_mode();

}  // namespace cudart_lite_impl::sim
