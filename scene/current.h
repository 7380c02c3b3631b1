// Which scene a thread is in, and the fast way from a host address to its symbol there.
#pragma once

#include "scene/arrivals.h"
#include "scene/scene.h"

namespace cudart_lite_impl {

struct SceneEntry;

struct ThreadScene {
  SceneEntry* innermost;  // null in the default scene
  ContextId context;      // the one that `instance` is for
  Instance* instance;
  OwnStream* own_stream;  // the innermost scene's, or null
};
inline constinit thread_local ThreadScene thread_scene{nullptr, kNoContext, nullptr, nullptr};

// Counts pushes and pops on all threads.
inline std::atomic<uint64_t> scene_switches{0};

// Revives it if it is a primary one.
cudaError_t context_of(const Scene& scene, CUcontext& context);

Scene& current_scene();
// Null in the default scene.
Scene* entered_scene();
// How many of the scene's entries are this thread's.
int own_entries_in(const Scene& scene);

cudaError_t push_scene(cudartLiteScene_t handle);
// The two halves of a pop. The thread must be inside a scene, and leaves it even if its context cannot be restored.
cudaError_t restore_outer_context();
void leave_scene();

cudaError_t find_instance(Instance*& instance);

// The current scene in the current context.
ALWAYS_INLINE cudaError_t current_instance(Instance*& instance) {
  ContextId context = 0;
  TRY(notice_new_images());
  TRY(ensure_context(context));
  if (context != thread_scene.context) [[unlikely]]
    return find_instance(instance);
  instance = thread_scene.instance;
  return cudaSuccess;
}

// `resolved` is null if no symbol of this kind has the key. Once warm, this takes no lock and allocates nothing.
ALWAYS_INLINE cudaError_t resolve_in(Instance& instance, const void* key, cudartLiteSymbolKind kind,
                                     Resolved*& resolved) {
  resolved = instance.cache.find(key);
  if (resolved != nullptr && resolved->kind == kind) [[likely]]
    return cudaSuccess;
  return instance.scene->resolve(instance, key, kind, Demand::kLazy, resolved);
}

// Pops a scene at the end of a scope.
struct SceneExit {
  SceneExit() = default;
  SceneExit(const SceneExit&) = delete;
  SceneExit& operator=(const SceneExit&) = delete;
  ~SceneExit();
};

// Runs `body(instance)` inside a scene and its context, and then restores both.
template <class Body>
cudaError_t inside_scene(cudartLiteScene_t handle, Body&& body) {
  TRY(push_scene(handle));
  const SceneExit exit;
  Instance* instance = nullptr;
  TRY(current_instance(instance));
  return body(*instance);
}

}  // namespace cudart_lite_impl
