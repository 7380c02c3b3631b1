// Uses every member of release 0.1's C++ header.
#include "check.h"
#include "library.h"

using cudart_lite::Scene;

extern "C" void use_c_header();

// Released objects and new ones may hand these to each other.
static_assert(sizeof(Scene) == 16 && sizeof(Scene::Entry) == 4 && sizeof(cudart_lite::Frame) == 24 &&
              sizeof(cudart_lite::Shape) == 40 && sizeof(cudart_lite::Kernel<>) == 16 &&
              sizeof(cudart_lite::Variable<int>) == 16);

template class cudart_lite::Kernel<int>;
template class cudart_lite::Variable<int>;

namespace {

void compute(const Scene& scene) {
  OK(cudartLiteSceneAddImage(scene.handle(), "code", kCode, sizeof kCode - 1, nullptr));
  OK(scene.prepare());
  const Scene::Entry inside = scene.enter();
  const cudart_lite::Kernel<int> add = scene.kernel<int>("add");
  const cudart_lite::Variable<int> total = scene.variable<int>("total");
  CHECK(inside && add.handle() != nullptr && total.handle() != nullptr && total.address() != nullptr);
  CHECK(add.cover(1).grid().x == 1 && add.resident(1).block().x > 0 && add.per_multiprocessor().get().grid[0] > 0);

  cudart_lite::Frame frame(nullptr);
  OK(total.set(40));
  OK(add.launch({1, 1}, nullptr, 2));
  OK(frame.flush());
  OK(frame.end());
  int result = 0;
  OK(total.get(result));
  CHECK(result == 42);
}

}  // namespace

int main() {
  use_c_header();
  World world;
  Scene named("moon");
  const Scene moved(std::move(named));
  world.scene = Scene(cudartLiteSceneOptions{});
  OK(moved.error());
  CHECK(is_valid(world.scene) && validator()(moved));
  compute(world.scene);
}
