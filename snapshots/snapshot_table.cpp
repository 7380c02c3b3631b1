#include "snapshots/snapshot_table.h"

#include <map>

#include "base/global.h"
#include "base/handles.h"
#include "driver/captures.h"
#include "scene/stream_use.h"
#include "scene/table.h"
#include "snapshots/snapshot.h"

namespace cudart_lite_impl {
namespace {

struct SnapshotTable {
  using Snapshots = std::map<cudartLiteSnapshot_t, std::shared_ptr<Snapshot>>;

  std::mutex mutex;
  std::atomic<uintptr_t> last_serial{0};
  Snapshots snapshots;

  void release() { snapshots.clear(); }
};

cudaError_t find_snapshot(cudartLiteSnapshot_t handle, std::shared_ptr<Snapshot>& snapshot) {
  if (handle == nullptr) return fail(cudaErrorInvalidResourceHandle, "the snapshot is null");
  SnapshotTable& table = global<SnapshotTable>();
  const std::lock_guard lock(table.mutex);
  const auto found = table.snapshots.find(handle);
  if (found == table.snapshots.end())
    return fail(cudaErrorInvalidResourceHandle, "the snapshot has been destroyed, or never existed");
  snapshot = found->second;
  return cudaSuccess;
}

cudaError_t check_snapshot_stream(CUstream stream) {
  if (is_captured(stream)) {
    return fail(cudaErrorStreamCaptureUnsupported,
                "a snapshot cannot be captured, since the graph would not see memory come and go");
  }
  return other_context_of(stream) == nullptr
             ? cudaSuccess
             : fail(cudaErrorInvalidResourceHandle, "the stream belongs to another context than the scene");
}

// As leaving a scene does, it lets go of a stream that the scene has borrowed.
void end_visit(Scene* scene) {
  OwnStream* const own = scene->settings().own_stream.get();
  if (own != nullptr && own_entries_in(*scene) == 0) own->give_back_borrowed();
  scene->leave();
}

// Runs `body` in the scene's context, and keeps its code loaded meanwhile. Unlike a push, it allocates nothing.
template <class Body>
cudaError_t beside_scene(cudartLiteScene_t handle, CUstream stream, Body body) {
  if (stream == cudartLiteAllStreams)
    return fail(cudaErrorInvalidResourceHandle, "a snapshot needs one stream, and not cudartLiteAllStreams");
  std::shared_ptr<Scene> scene;
  TRY(enter_scene(handle, scene));
  const std::unique_ptr<Scene, decltype(&end_visit)> visit(scene.get(), end_visit);
  ContextRef context;
  ScopedContext scope;
  TRY(context_of(*scene, context.handle));
  TRY(scope.enter(context.handle));
  TRY(current_context(context));
  StreamUse use;
  TRY(use.begin(*scene, stream));
  TRY(check_snapshot_stream(stream));
  const RelaxedCapture relaxed;
  return body(SceneOnStream{*scene, context, stream});
}

cudaError_t save_into_new_snapshot(const SceneOnStream& place, cudartLiteSnapshot_t& handle) {
  SnapshotTable& table = global<SnapshotTable>();
  // Downwards, so that a scene's handle is no snapshot's.
  const auto fresh = reinterpret_cast<cudartLiteSnapshot_t>(~(first_handle_of(&table) + ++table.last_serial));
  SnapshotTable::Snapshots one{{fresh, std::make_shared<Snapshot>()}};
  TRY(one.begin()->second->save(place));
  const std::lock_guard lock(table.mutex);
  table.snapshots.merge(one);
  handle = fresh;
  return cudaSuccess;
}

}  // namespace

cudaError_t save_scene(cudartLiteScene_t scene, cudartLiteSnapshot_t& snapshot, CUstream stream) {
  std::shared_ptr<Snapshot> found;
  if (snapshot != nullptr) TRY(find_snapshot(snapshot, found));
  return beside_scene(scene, stream, [&](const SceneOnStream& place) {
    return found ? found->save(place) : save_into_new_snapshot(place, snapshot);
  });
}

cudaError_t restore_scene(cudartLiteScene_t scene, cudartLiteSnapshot_t snapshot, CUstream stream) {
  std::shared_ptr<Snapshot> found;
  TRY(find_snapshot(snapshot, found));
  return beside_scene(scene, stream, [&](const SceneOnStream& place) { return found->restore(place); });
}

cudaError_t size_of_snapshot(cudartLiteSnapshot_t snapshot, size_t& bytes) {
  std::shared_ptr<Snapshot> found;
  TRY(find_snapshot(snapshot, found));
  bytes = found->size();
  return cudaSuccess;
}

cudaError_t destroy_snapshot(cudartLiteSnapshot_t snapshot) {
  std::shared_ptr<Snapshot> found;
  TRY(find_snapshot(snapshot, found));
  TRY(found->clear());
  SnapshotTable& table = global<SnapshotTable>();
  const std::lock_guard lock(table.mutex);
  table.snapshots.erase(snapshot);
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
