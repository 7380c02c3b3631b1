// Stream capture. The calls whose arguments depend on the toolkit are in graph_edges.cpp.
#include "cudart_lite/edge_data.h"
#include "cudart_lite/object_entry.h"
#include "cudart_lite/same_layout.h"
#include "driver/captures.h"
#include "driver/known_values.h"
#include "scene/graph_uses.h"

using namespace cudart_lite_impl;

static_assert(same_value(cudaStreamCaptureModeRelaxed, CU_STREAM_CAPTURE_MODE_RELAXED) &&
              same_value(cudaStreamCaptureStatusInvalidated, CU_STREAM_CAPTURE_STATUS_INVALIDATED));

extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return entry(stream, [&] {
    TRY(check_enum(mode, cudaStreamCaptureModeRelaxed, "mode"));
    TRY(mark_work_before_capture(stream));
    return begin_counted_capture(
        stream, nullptr, [&] { return cu::StreamBeginCapture(stream, static_cast<CUstreamCaptureMode>(mode)); });
  });
}
cudaError_t cudaStreamBeginCapture_ptsz(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return cudaStreamBeginCapture(per_thread(stream), mode);
}

#if CUDART_VERSION >= 12030
cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t* after,
                                          const cudaGraphEdgeData* edge_data, size_t count,
                                          cudaStreamCaptureMode mode) {
  return entry(stream, [&] {
    TRY(check_enum(mode, cudaStreamCaptureModeRelaxed, "mode"));
    TRY(check_edges(edge_data, count));
    TRY(mark_work_before_capture(stream));
    return begin_counted_capture(stream, graph, [&] {
      return cu::StreamBeginCaptureToGraph(stream, graph, after, as_driver<CUgraphEdgeData>(edge_data), count,
                                           static_cast<CUstreamCaptureMode>(mode));
    });
  });
}
cudaError_t cudaStreamBeginCaptureToGraph_ptsz(cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t* after,
                                               const cudaGraphEdgeData* edge_data, size_t count,
                                               cudaStreamCaptureMode mode) {
  return cudaStreamBeginCaptureToGraph(per_thread(stream), graph, after, edge_data, count, mode);
}
#endif

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return entry(stream, [&] { return note_captured_graph(cu::StreamEndCapture(stream, graph), stream, graph); });
}
cudaError_t cudaStreamEndCapture_ptsz(cudaStream_t stream, cudaGraph_t* graph) {
  return cudaStreamEndCapture(per_thread(stream), graph);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return entry_on_stream(stream,
                         [&] { return cu::StreamIsCapturing(stream, as_driver<CUstreamCaptureStatus>(status)); });
}
cudaError_t cudaStreamIsCapturing_ptsz(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamIsCapturing(per_thread(stream), status);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return entry([&] {
    TRY(require(mode, "mode"));
    return cu::ThreadExchangeStreamCaptureMode(as_driver<CUstreamCaptureMode>(mode));
  });
}

}  // extern "C"
