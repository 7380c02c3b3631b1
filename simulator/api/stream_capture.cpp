// Beginning, ending and inspecting a stream capture.
#include "simulator/core/capture.h"
#include "simulator/core/capture_state.h"
#include "simulator/core/entry.h"

namespace cudart_lite_impl::sim {
namespace {

void add_tails(Stream& stream, const std::vector<Edge>& tails) {
  for (const Edge& tail : tails) stream.capture->add(tail.node->as<CUgraphNode>(), tail.data);
}

void stream_begin_capture(CUstream handle, CUstreamCaptureMode mode) {
  begin_capture(get_stream(handle), nullptr, mode);
}

void stream_begin_capture_to_graph(CUstream handle, CUgraph graph_handle, const CUgraphNode* nodes,
                                   const CUgraphEdgeData* data, size_t count, CUstreamCaptureMode mode) {
  Stream& stream = get_stream(handle);
  Graph& graph = get_graph(graph_handle);
  const std::vector<Edge> tails = get_edges(graph, nodes, data, count);
  begin_capture(stream, &graph, mode);
  add_tails(stream, tails);
}

void stream_end_capture(CUstream handle, CUgraph* result) {
  Stream& stream = get_stream(handle);
  const bool is_new_graph = stream.capture && stream.capture->capture->owns_graph;
  set_optional(result, nullptr);
  Graph& graph = end_capture(stream);
  set_optional(result, graph.as<CUgraph>());
  if (result == nullptr && is_new_graph) destroy(graph);
}

void stream_is_capturing(CUstream handle, CUstreamCaptureStatus* status) {
  required(status) = capture_status(get_stream(handle));
}

void stream_get_capture_info(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                             const CUgraphNode** nodes, const CUgraphEdgeData** data, size_t* count) {
  stream_is_capturing(handle, status);
  if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return;
  const StreamCapture& tails = *get_stream(handle).capture;
  set_optional(id, tails.capture->id);
  set_optional(graph, tails.capture->graph->as<CUgraph>());
  set_optional(nodes, tails.nodes.data());
  set_optional(data, tails.data.data());
  set_optional(count, tails.nodes.size());
}

void stream_get_capture_info_11030(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                                   const CUgraphNode** nodes, size_t* count) {
  stream_get_capture_info(handle, status, id, graph, nodes, nullptr, count);
}

void stream_update_capture_dependencies(CUstream handle, CUgraphNode* nodes, const CUgraphEdgeData* data, size_t count,
                                        unsigned flags) {
  Stream& stream = get_stream(handle);
  require(flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES);
  require(is_capturing(stream), CUDA_ERROR_ILLEGAL_STATE);
  const std::vector<Edge> tails = get_edges(*stream.capture->capture->graph, nodes, data, count);
  if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES) {
    stream.capture->nodes.clear();
    stream.capture->data.clear();
  }
  add_tails(stream, tails);
}

void stream_update_capture_dependencies_11030(CUstream handle, CUgraphNode* nodes, size_t count, unsigned flags) {
  stream_update_capture_dependencies(handle, nodes, nullptr, count, flags);
}

void thread_exchange_stream_capture_mode(CUstreamCaptureMode* mode) {
  std::swap(required(mode), thread_capture_mode());
}

}  // namespace

EXPORT_PTSZ(cuStreamBeginCapture, 10010, "_v2", stream_begin_capture);
EXPORT_PTSZ(cuStreamBeginCaptureToGraph, 12030, "", stream_begin_capture_to_graph);
EXPORT_PTSZ(cuStreamEndCapture, 10000, "", stream_end_capture);
EXPORT_PTSZ(cuStreamIsCapturing, 10000, "", stream_is_capturing);
EXPORT_PTSZ(cuStreamGetCaptureInfo, 11030, "_v2", stream_get_capture_info_11030);
EXPORT_PTSZ(cuStreamGetCaptureInfo, 12030, "_v3", stream_get_capture_info);
EXPORT_PTSZ(cuStreamUpdateCaptureDependencies, 11030, "", stream_update_capture_dependencies_11030);
EXPORT_PTSZ(cuStreamUpdateCaptureDependencies, 12030, "_v2", stream_update_capture_dependencies);
EXPORT(cuThreadExchangeStreamCaptureMode, 10010, "", thread_exchange_stream_capture_mode);

}  // namespace cudart_lite_impl::sim
