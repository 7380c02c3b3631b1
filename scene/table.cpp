#include "scene/table.h"

#include <map>

#include "base/global.h"
#include "base/handles.h"
#include "base/log.h"
#include "base/settings.h"
#include "driver/devices.h"
#include "scene/accounts.h"
#include "scene/arrivals.h"
#include "scene/faults.h"
#include "scene/own_stream.h"
#include "scene/unloading.h"

namespace cudart_lite_impl {
namespace {

void drop_image_everywhere(ImageId image) {
  for (auto scene = scene_after(nullptr); scene; scene = scene_after(scene.get())) scene->drop_image(image);
}

struct SceneTable {
  const bool checked = checks_are_asked_for();
  std::mutex mutex;
  std::atomic<uintptr_t> last_serial{0};
  std::shared_ptr<Scene> unnamed =
      std::make_shared<Scene>(SceneSettings{nullptr, "default", {}, 0, -1, checked, nullptr});
  std::map<cudartLiteScene_t, std::shared_ptr<Scene>> scenes;

  SceneTable() {
    set_image_listener(drop_image_everywhere);
    set_fault_explainer(explain_fault);
  }

  void release() {
    set_image_listener(nullptr);
    set_fault_explainer(nullptr);
    scenes.clear();
    unnamed.reset();
  }

  cudaError_t find(cudartLiteScene_t handle, std::shared_ptr<Scene>& scene) const {
    if (handle == nullptr) return fail(cudaErrorInvalidResourceHandle, "the scene is null");
    const auto found = scenes.find(handle);
    if (found == scenes.end() || found->second->is_closed()) {
      return fail(cudaErrorInvalidResourceHandle, "the scene has been destroyed, or never existed");
    }
    scene = found->second;
    return cudaSuccess;
  }
};

cudaError_t choose_context(const cudartLiteSceneOptions& options, SceneSettings& settings) {
  CUcontext context = options.context;
  int device = options.device;
  const bool on_device = (options.flags & cudartLiteSceneOnDevice) != 0;
  if (on_device && context != nullptr)
    return fail(cudaErrorInvalidValue, "the options name both a context and a device");
  if (!on_device && context == nullptr) TRY(cu::CtxGetCurrent(&context));
  if (context == nullptr) {
    if (!on_device) TRY(current_device(device));
    TRY(primary_context(device, context));
  }
  ScopedContext scope;
  TRY(scope.enter(context));
  TRY(current_context(settings.context));
  TRY(cu::CtxGetDevice(&settings.device));
  return find_current_primary(settings.primary_of);
}

cudaError_t add_own_stream(SceneSettings& settings) {
  ScopedContext scope;
  TRY(scope.enter(settings.context.handle));
  settings.own_stream = std::make_shared<OwnStream>(settings.handle);
  return settings.own_stream->open_in(settings.context);
}

// Leaves the context current, where the captures that bypass us show.
cudaError_t finish_work(const SceneSettings& settings, ScopedContext& scope) {
  ContextRef context = settings.context;
  if (settings.primary_of >= 0) (void)cu::CtxGetId(context.handle, &context.id);
  if (!context.is_alive()) return cudaSuccess;
  cudaError_t error = scope.enter(context.handle);
  if (error == cudaSuccess) error = finish_work_outside_captures();
  return is_beyond_cleanup(error) ? cudaSuccess : error;
}

// Reopens a scene whose destruction did not get to the end.
class Closing {
 public:
  explicit Closing(Scene& scene) : scene_(scene) {}
  Closing(const Closing&) = delete;
  Closing& operator=(const Closing&) = delete;
  ~Closing() { scene_.reopen(); }

 private:
  Scene& scene_;
};

}  // namespace

Scene& default_scene() { return *global<SceneTable>().unnamed; }

cudaError_t create_scene(const cudartLiteSceneOptions& options, cudartLiteScene_t& handle) {
  if ((options.flags & ~unsigned{cudartLiteSceneOnDevice | cudartLiteSceneChecked | cudartLiteSceneOwnStream}) != 0) {
    return fail(cudaErrorInvalidValue, "the options have unknown flags, %#x", options.flags);
  }
  if ((options.allocate == nullptr) != (options.deallocate == nullptr)) {
    return fail(cudaErrorInvalidValue, "the options need both allocate and deallocate, or neither");
  }
  SceneTable& table = global<SceneTable>();
  SceneSettings settings;
  TRY(choose_context(options, settings));
  const uintptr_t serial = ++table.last_serial;
  settings.handle = reinterpret_cast<cudartLiteScene_t>(first_handle_of(&table) + serial);
  settings.name = options.name != nullptr ? options.name : "scene " + std::to_string(serial);
  settings.checked = table.checked || (options.flags & cudartLiteSceneChecked) != 0;
  settings.account = std::make_shared<Account>(options);
  if ((options.flags & cudartLiteSceneOwnStream) != 0) TRY(add_own_stream(settings));
  const auto scene = std::make_shared<Scene>(std::move(settings));
  load_if_eager(*scene);

  const std::lock_guard lock(table.mutex);
  handle = table.scenes.emplace(scene->settings().handle, scene).first->first;
  return cudaSuccess;
}

cudaError_t destroy_scene(cudartLiteScene_t handle) {
  SceneTable& table = global<SceneTable>();
  std::shared_ptr<Scene> scene;
  std::unique_lock lock(table.mutex);
  TRY(table.find(handle, scene));
  if (!scene->close()) {
    return fail(cudaErrorIllegalState, "scene \"%s\" is still entered; pop it on every thread first", scene->name());
  }
  lock.unlock();

  const Closing closing(*scene);
  ScopedContext scope;
  TRY(finish_work(scene->settings(), scope));
  TRY(scene->unload_all(/*own_entries=*/0));
  close_account(*scene->settings().account, scene->name());
  log(cudartLiteLogInfo, "destroyed scene \"%s\"", scene->name());
  const std::lock_guard relock(table.mutex);
  table.scenes.erase(handle);
  return cudaSuccess;
}

cudaError_t find_scene(cudartLiteScene_t handle, std::shared_ptr<Scene>& scene) {
  SceneTable& table = global<SceneTable>();
  const std::lock_guard lock(table.mutex);
  return table.find(handle, scene);
}

std::shared_ptr<Scene> scene_if_any(cudartLiteScene_t handle) {
  SceneTable& table = global<SceneTable>();
  const std::lock_guard lock(table.mutex);
  const auto found = table.scenes.find(handle);
  return found != table.scenes.end() ? found->second : nullptr;
}

cudaError_t enter_scene(cudartLiteScene_t handle, std::shared_ptr<Scene>& scene) {
  SceneTable& table = global<SceneTable>();
  const std::lock_guard lock(table.mutex);
  TRY(table.find(handle, scene));
  scene->enter();
  return cudaSuccess;
}

std::shared_ptr<Scene> scene_after(const Scene* previous) {
  SceneTable& table = global<SceneTable>();
  if (previous == nullptr) return table.unnamed;
  const std::lock_guard lock(table.mutex);
  const auto next = table.scenes.upper_bound(previous->settings().handle);
  return next != table.scenes.end() ? next->second : nullptr;
}

}  // namespace cudart_lite_impl
