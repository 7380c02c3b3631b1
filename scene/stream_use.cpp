#include "scene/stream_use.h"

#include "scene/table.h"

namespace cudart_lite_impl {

cudaError_t find_own_stream(const Scene& scene, OwnStream*& own) {
  OwnStream* const found = scene.settings().own_stream.get();
  ContextRef context;
  own = nullptr;
  if (found == nullptr) return cudaSuccess;
  TRY(ensure_context(context.id));
  if (!found->is_open_in(context.id)) [[unlikely]] {
    TRY(current_context(context));
    if (context.handle != scene.settings().context.handle) return cudaSuccess;
    TRY(found->open_in(context));
  }
  own = found;
  return cudaSuccess;
}

cudaError_t StreamUse::begin(const Scene& scene, CUstream& stream) {
  OwnStream* own = nullptr;
  TRY(find_own_stream(scene, own));
  if (own == nullptr) return cudaSuccess;
  if (stream == nullptr) stream = own->get();
  TRY(own->begin_work(stream));
  own_ = own;
  stream_ = stream;
  return cudaSuccess;
}

cudaError_t StreamUse::begin_here(CUstream& stream) { return begin(*entered_scene(), stream); }

cudaError_t map_stream(CUstream& stream) {
  OwnStream* own = nullptr;
  if (stream == nullptr) TRY(find_own_stream(own));
  if (own != nullptr) stream = own->get();
  return cudaSuccess;
}

cudaError_t mark_work_before_capture(CUstream stream) {
  OwnStream* own = nullptr;
  TRY(find_own_stream(own));
  return own != nullptr ? own->mark_work_before_capture(stream) : cudaSuccess;
}

cudaError_t prepare_for_event(CUstream stream) {
  OwnStream* own = nullptr;
  TRY(find_own_stream(own));
  return own != nullptr && stream == own->get() ? own->follow_legacy_stream() : cudaSuccess;
}

CUstream per_thread(CUstream stream) {
  return stream != nullptr || is_in_own_stream_scene() ? stream : CU_STREAM_PER_THREAD;
}

cudaError_t stream_for_host(const Scene& scene, CUstream& stream) {
  const SceneSettings& settings = scene.settings();
  stream = nullptr;
  if (!settings.own_stream) return cudaSuccess;
  if (settings.own_stream->is_alive()) {
    stream = settings.own_stream->get();
    return cudaSuccess;
  }
  if (settings.primary_of < 0) return cudaSuccess;
  return inside_scene(settings.handle, [&](Instance&) { return map_stream(stream); });
}

cudaError_t forget_stream_in_scenes(CUstream stream) {
  for (cudartLiteScene_t handle = nullptr; (handle = next_scene_knowing(stream, handle)) != nullptr;) {
    const std::shared_ptr<Scene> scene = scene_if_any(handle);
    if (!scene) continue;
    OwnStream* const own = scene->settings().own_stream.get();
    // A new stream may have the address of one whose context has ended.
    if (own->get() == stream && own->is_alive()) {
      return fail(cudaErrorInvalidResourceHandle, "the stream is stream 0 of scene \"%s\", and ends with it",
                  scene->name());
    }
    TRY(own->forget(stream));
  }
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
