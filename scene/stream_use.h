// The one place that gives stream 0 its meaning inside a scene with a stream of its own.
#pragma once

#include "scene/current.h"
#include "scene/own_stream.h"

namespace cudart_lite_impl {

inline bool is_in_own_stream_scene() { return thread_scene.own_stream != nullptr; }

// The scene's, in its latest context. Null if it has none, or another context than the scene's is current.
cudaError_t find_own_stream(const Scene& scene, OwnStream*& own);
// The same for the thread's scene.
inline cudaError_t find_own_stream(OwnStream*& own) {
  own = nullptr;
  return is_in_own_stream_scene() ? find_own_stream(*entered_scene(), own) : cudaSuccess;
}

// Spans a call that adds work to a stream.
class StreamUse {
 public:
  StreamUse() = default;
  StreamUse(const StreamUse&) = delete;
  StreamUse& operator=(const StreamUse&) = delete;
  ~StreamUse() {
    if (own_ != nullptr) own_->end_work(stream_);
  }

  // Puts the scene's own stream in the place of stream 0, orders `stream` with the scene's others, and counts the work
  // as the scene's. It does nothing for a scene that has none. A thread outside the scene then gives back what that
  // has borrowed.
  cudaError_t begin(const Scene& scene, CUstream& stream);
  // The same for the thread's scene.
  cudaError_t begin(CUstream& stream) { return is_in_own_stream_scene() ? begin_here(stream) : cudaSuccess; }

 private:
  cudaError_t begin_here(CUstream& stream);

  OwnStream* own_ = nullptr;
  CUstream stream_ = nullptr;
};

// Only the first of those, for a call that adds no work.
cudaError_t map_stream(CUstream& stream);

// Call it within a StreamUse, before a call that may draw the stream into a capture.
cudaError_t mark_work_before_capture(CUstream stream);

// Call it within a StreamUse, before recording an event. That would miss the legacy stream's work on stream 0.
cudaError_t prepare_for_event(CUstream stream);

// What a per-thread twin passes on: there, stream 0 is the thread's own unless it is the scene's.
CUstream per_thread(CUstream stream);

// What the host is given: null if the scene has none, or its context has been destroyed.
cudaError_t stream_for_host(const Scene& scene, CUstream& stream);
// Call it before destroying a stream. It fails for a scene's own.
cudaError_t forget_stream_in_scenes(CUstream stream);

}  // namespace cudart_lite_impl
