// The edges of graphs and captures. Each call gained an argument for edge data in CUDA 12.3, under a new name.
// CUDA 13 gave the plain name to that form and dropped the old one.
#include "cudart_lite/edge_data.h"
#include "cudart_lite/object_entry.h"
#include "cudart_lite/same_layout.h"

using namespace cudart_lite_impl;

static_assert(same_value(cudaStreamSetCaptureDependencies, CU_STREAM_SET_CAPTURE_DEPENDENCIES));

#if CUDART_VERSION >= 13000
#define cudaGraphAddDependencies_v2 cudaGraphAddDependencies
#define cudaGraphRemoveDependencies_v2 cudaGraphRemoveDependencies
#define cudaGraphGetEdges_v2 cudaGraphGetEdges
#define cudaGraphNodeGetDependencies_v2 cudaGraphNodeGetDependencies
#define cudaGraphNodeGetDependentNodes_v2 cudaGraphNodeGetDependentNodes
#define cudaStreamGetCaptureInfo_v3 cudaStreamGetCaptureInfo
#define cudaStreamGetCaptureInfo_v3_ptsz cudaStreamGetCaptureInfo_ptsz
#define cudaStreamUpdateCaptureDependencies_v2 cudaStreamUpdateCaptureDependencies
#define cudaStreamUpdateCaptureDependencies_v2_ptsz cudaStreamUpdateCaptureDependencies_ptsz
#endif

extern "C" {

#if CUDART_VERSION >= 12030
static_assert(same_value(cudaGraphDependencyTypeProgrammatic, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC));

cudaError_t cudaGraphAddDependencies_v2(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                        const cudaGraphEdgeData* data, size_t count) {
  return entry([&] {
    TRY(check_edges(data, count));
    if (takes_older_form(cu::GraphAddDependencies_edge_data, data))
      return cu::GraphAddDependencies(graph, from, to, count);
    return cu::GraphAddDependencies_edge_data(graph, from, to, as_driver<CUgraphEdgeData>(data), count);
  });
}

cudaError_t cudaGraphRemoveDependencies_v2(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                           const cudaGraphEdgeData* data, size_t count) {
  return entry([&] {
    if (takes_older_form(cu::GraphRemoveDependencies_edge_data, data))
      return cu::GraphRemoveDependencies(graph, from, to, count);
    return cu::GraphRemoveDependencies_edge_data(graph, from, to, as_driver<CUgraphEdgeData>(data), count);
  });
}

cudaError_t cudaGraphGetEdges_v2(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, cudaGraphEdgeData* data,
                                 size_t* count) {
  return entry_on_object([&] {
    if (takes_older_form(cu::GraphGetEdges_edge_data, data)) return cu::GraphGetEdges(graph, from, to, count);
    return cu::GraphGetEdges_edge_data(graph, from, to, as_driver<CUgraphEdgeData>(data), count);
  });
}

cudaError_t cudaGraphNodeGetDependencies_v2(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* data,
                                            size_t* count) {
  return entry_on_object([&] {
    if (takes_older_form(cu::GraphNodeGetDependencies_edge_data, data))
      return cu::GraphNodeGetDependencies(node, nodes, count);
    return cu::GraphNodeGetDependencies_edge_data(node, nodes, as_driver<CUgraphEdgeData>(data), count);
  });
}

cudaError_t cudaGraphNodeGetDependentNodes_v2(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* data,
                                              size_t* count) {
  return entry_on_object([&] {
    if (takes_older_form(cu::GraphNodeGetDependentNodes_edge_data, data))
      return cu::GraphNodeGetDependentNodes(node, nodes, count);
    return cu::GraphNodeGetDependentNodes_edge_data(node, nodes, as_driver<CUgraphEdgeData>(data), count);
  });
}

cudaError_t cudaStreamGetCaptureInfo_v3(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                        cudaGraph_t* graph, const cudaGraphNode_t** tails,
                                        const cudaGraphEdgeData** data, size_t* count) {
  return entry_on_stream(stream, [&] {
    if (takes_older_form(cu::StreamGetCaptureInfo_edge_data, data))
      return cu::StreamGetCaptureInfo(stream, as_driver<CUstreamCaptureStatus>(status), as_driver<cuuint64_t>(id),
                                      graph, tails, count);
    return cu::StreamGetCaptureInfo_edge_data(stream, as_driver<CUstreamCaptureStatus>(status),
                                              as_driver<cuuint64_t>(id), graph, tails,
                                              as_driver<const CUgraphEdgeData*>(data), count);
  });
}
cudaError_t cudaStreamGetCaptureInfo_v3_ptsz(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                             unsigned long long* id, cudaGraph_t* graph, const cudaGraphNode_t** tails,
                                             const cudaGraphEdgeData** data, size_t* count) {
  return cudaStreamGetCaptureInfo_v3(per_thread(stream), status, id, graph, tails, data, count);
}

cudaError_t cudaStreamUpdateCaptureDependencies_v2(cudaStream_t stream, cudaGraphNode_t* tails,
                                                   const cudaGraphEdgeData* data, size_t count, unsigned flags) {
  return entry(stream, [&] {
    TRY(check_flags(flags, cudaStreamSetCaptureDependencies));
    TRY(check_edges(data, count));
    if (takes_older_form(cu::StreamUpdateCaptureDependencies_edge_data, data))
      return cu::StreamUpdateCaptureDependencies(stream, tails, count, flags);
    return cu::StreamUpdateCaptureDependencies_edge_data(stream, tails, as_driver<CUgraphEdgeData>(data), count, flags);
  });
}
cudaError_t cudaStreamUpdateCaptureDependencies_v2_ptsz(cudaStream_t stream, cudaGraphNode_t* tails,
                                                        const cudaGraphEdgeData* data, size_t count, unsigned flags) {
  return cudaStreamUpdateCaptureDependencies_v2(per_thread(stream), tails, data, count, flags);
}
#endif

#if CUDART_VERSION < 13000
cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     size_t count) {
  return entry([&] { return cu::GraphAddDependencies(graph, from, to, count); });
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                        size_t count) {
  return entry([&] { return cu::GraphRemoveDependencies(graph, from, to, count); });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, size_t* count) {
  return entry_on_object([&] { return cu::GraphGetEdges(graph, from, to, count); });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  return entry_on_object([&] { return cu::GraphNodeGetDependencies(node, nodes, count); });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  return entry_on_object([&] { return cu::GraphNodeGetDependentNodes(node, nodes, count); });
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* tails, size_t count,
                                                unsigned flags) {
  return entry(stream, [&] {
    TRY(check_flags(flags, cudaStreamSetCaptureDependencies));
    return cu::StreamUpdateCaptureDependencies(stream, tails, count, flags);
  });
}
cudaError_t cudaStreamUpdateCaptureDependencies_ptsz(cudaStream_t stream, cudaGraphNode_t* tails, size_t count,
                                                     unsigned flags) {
  return cudaStreamUpdateCaptureDependencies(per_thread(stream), tails, count, flags);
}

cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                        cudaGraph_t* graph, const cudaGraphNode_t** tails, size_t* count) {
  return entry_on_stream(stream, [&] {
    return cu::StreamGetCaptureInfo(stream, as_driver<CUstreamCaptureStatus>(status), as_driver<cuuint64_t>(id), graph,
                                    tails, count);
  });
}
cudaError_t cudaStreamGetCaptureInfo_v2_ptsz(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                             unsigned long long* id, cudaGraph_t* graph, const cudaGraphNode_t** tails,
                                             size_t* count) {
  return cudaStreamGetCaptureInfo_v2(per_thread(stream), status, id, graph, tails, count);
}

// CUDA 12's headers send this name to _v2.
#undef cudaStreamGetCaptureInfo
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id) {
  return cudaStreamGetCaptureInfo_v2(stream, status, id, nullptr, nullptr, nullptr);
}
cudaError_t cudaStreamGetCaptureInfo_ptsz(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                          unsigned long long* id) {
  return cudaStreamGetCaptureInfo(per_thread(stream), status, id);
}
#endif

}  // extern "C"
