// One of two libraries that each embed the runtime and use all of the C++ header.
#include <cudart_lite/cudart_lite.hpp>
#include <functional>
#include <optional>
#include <vector>

using cudart_lite::Scene;

// Kernel and Variable have their members emitted whether or not they are called.
template class cudart_lite::Kernel<int*>;
template class cudart_lite::Variable<int>;

namespace {

// Whether this library's own copy of the runtime sees the thread inside the scene.
bool is_inside(const Scene& scene) {
  cudartLiteScene_t current = nullptr;
  return cudartLiteSceneGetCurrent(&current) == cudaSuccess && current == scene.handle() && current != nullptr;
}

bool enters(const Scene& scene) {
  const auto inside = scene.enter();
  return inside && is_inside(scene);
}

bool exists(cudartLiteScene_t scene) { return cudartLiteSceneSetLoadPolicy(scene, cudartLiteLoadAllow) == cudaSuccess; }

// `make` gives something that owns a scene and points to it.
template <class Make>
bool lives_and_dies(Make make) {
  cudartLiteScene_t handle = nullptr;
  {
    const auto owner = make();
    handle = owner->handle();
    if (!enters(*owner)) return false;
  }
  return !exists(handle);
}

bool works_directly() {
  const Scene scene;
  cudart_lite::Frame frame(nullptr);
  scene.kernel<int*>("absent");
  scene.variable<int>("absent");
  return scene.prepare() == cudaSuccess && enters(scene) && cudartLiteFrameFlush(nullptr) == cudaSuccess &&
         frame.flush() == cudaSuccess;
}

bool works_in_templates() {
  std::optional<Scene::Entry> inside;
  const Scene scene;
  inside.emplace(scene.handle());
  const std::function<bool(const Scene&)> call = is_inside;
  return call(scene) && lives_and_dies([] { return std::make_unique<Scene>(); }) &&
         lives_and_dies([] { return std::make_optional<Scene>(); });
}

// These go through member templates of classes that do not depend on Scene, to which gcc gives the class's visibility.
bool works_in_member_templates() {
  std::vector<Scene> scenes(2);
  const cudartLiteScene_t last = scenes.emplace_back("third").handle();
  const bool entered = enters(scenes[0]) && enters(scenes[2]);
  scenes.clear();
  return entered && !exists(last) && lives_and_dies([] { return std::make_shared<Scene>("shared"); });
}

}  // namespace

// Returns the first of those three steps that reaches another library's runtime, or 0.
extern "C" int first() {
  return !works_directly() ? 1 : !works_in_templates() ? 2 : !works_in_member_templates() ? 3 : 0;
}
