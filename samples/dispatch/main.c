// Plain C, which nvcc never sees, finds a kernel and a variable by their C++ names and uses them.
#include <cudart_lite/cudart_lite.h>
#include <stdio.h>
#include <stdlib.h>

static void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudartLiteGetErrorDetail());
  exit(1);
}

static void print_symbol(const cudartLiteSymbolInfo* symbol, void* file) { fprintf(file, "found %s\n", symbol->name); }

int main(void) {
  cudartLiteScene_t scene = NULL;
  check(cudartLiteSceneCreate(&scene, NULL));
  check(cudartLiteSceneListSymbols(scene, print_symbol, stdout));
  check(cudartLiteScenePush(scene));

  int count = 1000;
  float seconds = 2;
  float* speeds = NULL;
  check(cudaMalloc((void**)&speeds, count * sizeof(float)));
  check(cudaMemset(speeds, 0, count * sizeof(float)));

  const void* gravity = NULL;
  const float on_mars = -3.75f;
  check(cudartLiteSceneFindSymbol(scene, cudartLiteSymbolVariable, "gravity", &gravity));
  check(cudaMemcpyToSymbol(gravity, &on_mars, sizeof on_mars, 0, cudaMemcpyHostToDevice));

  const void* kernel = NULL;
  cudartLiteLaunchShape shape;
  void* arguments[] = {&speeds, &count, &seconds};
  const size_t sizes[] = {sizeof speeds, sizeof count, sizeof seconds};
  check(cudartLiteSceneFindSymbol(scene, cudartLiteSymbolKernel, "particles::accelerate", &kernel));
  check(cudartLiteGetLaunchShape(kernel, cudartLiteShapeCover, count, 0, &shape));
  check(cudartLiteLaunchKernel(kernel, &shape, arguments, sizes, 3, NULL));

  float last = 0;
  check(cudaMemcpy(&last, speeds + count - 1, sizeof last, cudaMemcpyDeviceToHost));
  printf("after %g s the last particle moves at %g m/s\n", seconds, last);
  check(cudaFree(speeds));
  check(cudartLiteScenePop());
  check(cudartLiteSceneDestroy(scene));
  return last == on_mars * seconds ? 0 : 1;
}
