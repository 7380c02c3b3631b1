// A shared library whose interface names the header's classes.
#pragma once

namespace cudart_lite {
class Scene;
}

#include <cudart_lite/cudart_lite.hpp>
#include <functional>

struct World : cudart_lite::Outcome {
  World() : Outcome(cudaSuccess) {}
  cudart_lite::Scene scene;
};

bool is_valid(const cudart_lite::Scene& scene);
std::function<bool(const cudart_lite::Scene&)> validator();
