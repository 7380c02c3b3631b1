// A plug-in with a private copy of cudart_lite. It works in the host's context if the thread has one, and leaves the
// thread as it found it.
#include <cstdio>
#include <cudart_lite/cudart_lite.hpp>

__constant__ float gravity;
__device__ float speed;

__global__ void fall(float seconds) { speed += gravity * seconds; }

static void print_warning(cudartLiteLogLevel level, const char* message, void*) {
  if (level <= cudartLiteLogWarning) std::fprintf(stderr, "physics: %s\n", message);
}

// Returns 0 on success.
extern "C" int speed_after_a_second(float acceleration, float* result) {
  cudartLiteSetLogCallback(print_warning, nullptr);
  const cudart_lite::Scene scene("physics");
  const auto inside = scene.enter();
  if (!inside) return 1;
  cudaMemcpyToSymbol(gravity, &acceleration, sizeof acceleration);
  for (int step = 0; step < 4; ++step) fall<<<1, 1>>>(0.25f);
  cudaMemcpyFromSymbol(result, speed, sizeof *result);
  return cudaGetLastError();
}
