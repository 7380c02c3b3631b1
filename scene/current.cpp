#include "scene/current.h"

#include "base/fork.h"
#include "base/log.h"
#include "base/os.h"
#include "driver/devices.h"
#include "scene/table.h"

namespace cudart_lite_impl {

struct SceneEntry {
  std::shared_ptr<Scene> scene;
  SceneEntry* outer = nullptr;
};

namespace {

void switch_to(SceneEntry* entry) {
  thread_scene = {entry, kNoContext, nullptr};
  scene_switches.fetch_add(1, std::memory_order_relaxed);
}

void leave_innermost_scene() {
  const std::unique_ptr<SceneEntry> entry(thread_scene.innermost);
  switch_to(entry->outer);
  entry->scene->leave();
}

// A thread that ends inside scenes must not keep them from being destroyed.
constinit thread_local os::ThreadExitHook leave_scenes_at_exit{[] {
  while (thread_scene.innermost != nullptr && !is_forked_child()) leave_innermost_scene();
}};

cudaError_t push_context_of(const Scene& scene) {
  const SceneSettings& settings = scene.settings();
  CUcontext context = settings.context.handle;
  if (settings.primary_of >= 0) {
    TRY(primary_context(settings.primary_of, context));
  } else if (!settings.context.is_alive()) {
    return fail(cudaErrorContextIsDestroyed, "the context of scene \"%s\" has been destroyed", scene.name());
  }
  return cu::CtxPushCurrent(context);
}

}  // namespace

Scene* entered_scene() { return thread_scene.innermost != nullptr ? thread_scene.innermost->scene.get() : nullptr; }

Scene& current_scene() { return thread_scene.innermost != nullptr ? *entered_scene() : default_scene(); }

int own_entries_in(const Scene& scene) {
  int own = 0;
  for (const SceneEntry* entry = thread_scene.innermost; entry != nullptr; entry = entry->outer) {
    own += entry->scene.get() == &scene ? 1 : 0;
  }
  return own;
}

cudaError_t push_scene(cudartLiteScene_t handle) {
  auto entry = std::make_unique<SceneEntry>();
  TRY(enter_scene(handle, entry->scene));
  if (const cudaError_t error = push_context_of(*entry->scene); error != cudaSuccess) {
    entry->scene->leave();
    return error;
  }
  os::call_at_thread_exit(leave_scenes_at_exit);
  entry->outer = thread_scene.innermost;
  switch_to(entry.release());
  return cudaSuccess;
}

cudaError_t pop_scene() {
  if (thread_scene.innermost == nullptr) return fail(cudaErrorIllegalState, "this thread is not inside a scene");
  CUcontext popped = nullptr;
  // Destroying the current context pops it too, and the one beneath is then the caller's.
  const SceneSettings& settings = entered_scene()->settings();
  TRY(cu::CtxGetCurrent(&popped));
  if (popped == settings.context.handle || settings.primary_of >= 0 || settings.context.is_alive()) {
    const cudaError_t error = cu::CtxPopCurrent(&popped);
    if (error != cudaSuccess && !is_beyond_cleanup(error)) return error;
  }
  if (cu::CtxGetCurrent(&popped) == cudaSuccess && popped == nullptr) note_no_context();
  leave_innermost_scene();
  return cudaSuccess;
}

SceneExit::~SceneExit() {
  const SceneEntry* const entry = thread_scene.innermost;
  clean_up("restoring the thread's context", pop_scene);
  if (thread_scene.innermost == entry) leave_innermost_scene();
}

cudaError_t find_instance(Instance*& instance) {
  ContextRef context;
  TRY(current_context(context));
  TRY(current_scene().instance_in(context, instance));
  thread_scene.context = context.id;
  thread_scene.instance = instance;
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
