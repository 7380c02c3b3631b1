#include "scene/current.h"

#include <cstdio>

#include "base/exit_gate.h"
#include "base/fork.h"
#include "base/log.h"
#include "base/nvtx.h"
#include "base/os.h"
#include "driver/devices.h"
#include "scene/own_stream.h"
#include "scene/table.h"

namespace cudart_lite_impl {

struct SceneEntry {
  std::shared_ptr<Scene> scene;
  SceneEntry* outer = nullptr;
  bool has_range = false;
};

namespace {

void switch_to(SceneEntry* entry) {
  thread_scene = {entry, kNoContext, nullptr, entry != nullptr ? entry->scene->settings().own_stream.get() : nullptr};
  scene_switches.fetch_add(1, std::memory_order_relaxed);
}

void push_range_of(const Scene& scene) {
  char name[256];
  snprintf(name, sizeof name, "scene %s", scene.name());
  nvtx::push_range(name);
}

void end_loans_of_thread(OwnStream& own) {
  const ActiveCall call;  // cannot throw: this hook runs before the one that the thread's first call registered
  if (call.may_go_on() != cudaSuccess) return;
  own.disown_per_thread_stream();
  own.give_back_borrowed();
}

// A thread that ends inside scenes must not keep them from being destroyed.
constinit thread_local os::ThreadExitHook leave_scenes_at_exit{[] {
  while (thread_scene.innermost != nullptr && !is_forked_child()) {
    if (thread_scene.own_stream != nullptr) end_loans_of_thread(*thread_scene.own_stream);
    leave_scene();
  }
}};

cudaError_t push_context_of(const Scene& scene) {
  CUcontext context = nullptr;
  TRY(context_of(scene, context));
  return cu::CtxPushCurrent(context);
}

cudaError_t pop_context_of(const Scene& scene) {
  const SceneSettings& settings = scene.settings();
  CUcontext context = nullptr;
  TRY(cu::CtxGetCurrent(&context));
  // Destroying the current context pops it too, and the one beneath is then the caller's.
  if (context != settings.context.handle && settings.primary_of < 0 && !settings.context.is_alive()) return cudaSuccess;
  const cudaError_t error = cu::CtxPopCurrent(&context);
  return is_beyond_cleanup(error) ? cudaSuccess : error;
}

}  // namespace

cudaError_t context_of(const Scene& scene, CUcontext& context) {
  const SceneSettings& settings = scene.settings();
  if (settings.primary_of >= 0) return primary_context(settings.primary_of, context);
  context = settings.context.handle;
  return settings.context.is_alive()
             ? cudaSuccess
             : fail(cudaErrorContextIsDestroyed, "the context of scene \"%s\" has been destroyed", scene.name());
}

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
  entry->has_range = nvtx::has_tool();
  if (entry->has_range) push_range_of(*entry->scene);
  entry->outer = thread_scene.innermost;
  switch_to(entry.release());
  return cudaSuccess;
}

cudaError_t restore_outer_context() {
  if (thread_scene.own_stream != nullptr) thread_scene.own_stream->give_back_borrowed();
  // Nobody can try again once the scene is left.
  if (pop_context_of(*entered_scene()) != cudaSuccess) TRY(pop_context_of(*entered_scene()));
  CUcontext outer = nullptr;
  if (cu::CtxGetCurrent(&outer) == cudaSuccess && outer == nullptr) note_no_context();
  return cudaSuccess;
}

void leave_scene() {
  const std::unique_ptr<SceneEntry> entry(thread_scene.innermost);
  switch_to(entry->outer);
  if (entry->has_range) nvtx::pop_range();
  entry->scene->leave();
}

SceneExit::~SceneExit() {
  log_if_failed(restore_outer_context(), "restoring the thread's context");
  leave_scene();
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
