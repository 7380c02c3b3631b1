// A scene's allocations, and snapshots.
#include "cudart_lite/entry.h"
#include "scene/accounts.h"
#include "scene/table.h"
#include "snapshots/snapshot_table.h"

using namespace cudart_lite_impl;

extern "C" {

cudaError_t cudartLiteSceneListAllocations(cudartLiteScene_t scene, cudartLiteAllocationVisitor visit,
                                           void* user_data) {
  return entry_without_context([&] {
    std::shared_ptr<Scene> found;
    std::vector<CountedMemory> all;
    TRY(find_scene(scene, found));
    TRY(require(visit, "the visitor"));
    list_memory(*found->settings().account, all);
    for (const CountedMemory& memory : all) {
      const cudartLiteAllocationInfo info{memory.handle, memory.kind, memory.is_saved ? 1 : 0, memory.bytes};
      visit(&info, user_data);
    }
    return cudaSuccess;
  });
}

cudaError_t cudartLiteSceneSetAllocationSaved(cudartLiteScene_t scene, const void* handle, int saved) {
  return entry_without_context([&] {
    std::shared_ptr<Scene> found;
    TRY(find_scene(scene, found));
    if (set_memory_saved(*found->settings().account, handle, saved != 0)) return cudaSuccess;
    return fail(cudaErrorInvalidValue, "no allocation of scene \"%s\" starts at %p", found->name(), handle);
  });
}

cudaError_t cudartLiteSceneSave(cudartLiteScene_t scene, cudartLiteSnapshot_t* snapshot, cudaStream_t stream) {
  return entry_without_context([&] {
    TRY(require(snapshot, "the snapshot's address"));
    return save_scene(scene, *snapshot, stream);
  });
}

cudaError_t cudartLiteSceneRestore(cudartLiteScene_t scene, cudartLiteSnapshot_t snapshot, cudaStream_t stream) {
  return entry_without_context([&] { return restore_scene(scene, snapshot, stream); });
}

cudaError_t cudartLiteSnapshotGetSize(cudartLiteSnapshot_t snapshot, size_t* bytes) {
  return entry_without_driver([&] {
    TRY(require(bytes, "the address for the size"));
    return size_of_snapshot(snapshot, *bytes);
  });
}

cudaError_t cudartLiteSnapshotDestroy(cudartLiteSnapshot_t snapshot) {
  return entry_to_free([&] { return destroy_snapshot(snapshot); });
}

}  // extern "C"
