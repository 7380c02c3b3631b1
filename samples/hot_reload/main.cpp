// Swaps a kernel's code while the program runs. The <<<>>> in ball.cu then runs the new code, on the old height.
#include <cstdio>
#include <cstdlib>
#include <cudart_lite/cudart_lite.hpp>
#include <fstream>
#include <iterator>
#include <string>

void bounce_ball();

namespace {

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudartLiteGetErrorDetail());
  std::exit(1);
}

float bounce_and_show(const cudart_lite::Scene& scene) {
  float height = 0;
  bounce_ball();
  check(scene.variable<float>("height").get(height));
  std::printf("the ball rises to %g\n", height);
  return height;
}

void keep_image(const cudartLiteSymbolInfo* symbol, void* image) {
  *static_cast<cudartLiteImage_t*>(image) = symbol->image;
}

}  // namespace

int main(int argc, char** argv) {
  std::ifstream file(argc == 2 ? argv[1] : "", std::ios::binary);
  if (!file) {
    std::fprintf(stderr, "usage: %s ball.fatbin\n", argv[0]);
    return 2;
  }
  const std::string code{std::istreambuf_iterator<char>(file), {}};
  const cudart_lite::Scene scene;
  check(scene.error());
  const auto inside = scene.enter();
  const float before = bounce_and_show(scene);

  cudartLiteImage_t image = 0;
  check(cudartLiteSceneDescribeSymbol(scene.handle(), scene.kernel<>("bounce").handle(), keep_image, &image));
  check(cudartLiteSceneReloadImage(scene.handle(), image, code.data(), code.size()));
  std::printf("reloaded %s\n", argv[1]);
  return before == 32 && bounce_and_show(scene) == 8 ? 0 : 1;
}
