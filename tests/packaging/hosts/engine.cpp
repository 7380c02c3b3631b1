// A C++ host with a heap and exceptions of its own, neither of which the library may touch.
#include <cstdio>
#include <cstdlib>
#include <cudart_lite/cudart_lite.hpp>
#include <stdexcept>

namespace {

size_t allocations = 0;

int failure(const char* what) { return std::fprintf(stderr, "%s: %s\n", what, cudartLiteGetErrorDetail()); }

// Loads code, records a frame and fails a call, all of which allocate.
bool use_runtime(const cudart_lite::Scene& scene) {
  const char code[] = ".version 7.0\n.target sm_50\n.address_size 64\n.visible .entry idle() { ret; }\n";
  if (cudartLiteSceneAddImage(scene.handle(), "idle", code, sizeof code - 1, nullptr) != cudaSuccess) return false;
  const auto inside = scene.enter();
  cudart_lite::Frame frame(nullptr);
  return scene.kernel<>("idle").launch({1, 1}, nullptr) == cudaSuccess && frame.end() == cudaSuccess &&
         cudaDeviceSynchronize() == cudaSuccess && !scene.kernel<>("absent");
}

}  // namespace

// The link keeps these from the driver, which may be written in C++ too.
void* operator new(size_t bytes) {
  ++allocations;
  return std::malloc(bytes);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }

int main() {
  const auto earth = std::make_shared<cudart_lite::Scene>("earth");
  if (!use_runtime(*std::make_shared<cudart_lite::Scene>("moon"))) return failure("the second scene failed");
  if (!use_runtime(*earth)) return failure("the first scene did not outlive the second");
  if (allocations != 2) return failure("operator new was called for more than the two scenes");
  const auto object = [](const cudartLiteImageInfo*, void*) { throw 7; };
  if (cudartLiteSceneListImages(earth->handle(), object, nullptr) != cudaErrorUnknown)
    return failure("a callback's exception did not become an error");
  try {
    throw std::runtime_error("the host's own");
  } catch (const std::exception&) {
    return 0;
  }
}
