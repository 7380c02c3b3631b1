#include <cudart_lite/texture_references.h>

#include <cudart_lite/cudart_lite.hpp>

extern "C" cudartLiteScene_t current_scene_from_c();

template class cudart_lite::Kernel<float*, int>;
template class cudart_lite::Variable<float>;

int main() {
  const cudart_lite::Scene scene;
  const auto inside = scene.enter();
  return inside && current_scene_from_c() == scene.handle() ? 0 : 1;
}
