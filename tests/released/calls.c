// Calls every cudartLite function of release 0.1.
#include <cudart_lite/texture_references.h>
#include <string.h>

#include "check.h"

static void count_message(cudartLiteLogLevel level, const char* message, void* count) {
  *(int*)count += level == cudartLiteLogError && message[0] != '\0';
}

static void count_image(const cudartLiteImageInfo* image, void* count) {
  *(int*)count += strcmp(image->name, "code") == 0 && image->loaded;
}

static void count_kernel(const cudartLiteSymbolInfo* symbol, void* count) {
  *(int*)count += symbol->kind == cudartLiteSymbolKernel && strcmp(symbol->mangledName, "add") == 0;
}

static void count_launch(const cudartLiteLaunchInfo* launch, void* count) {
  *(int*)count += strcmp(launch->sceneName, "earth") == 0 && launch->result == cudaSuccess;
}

static cudartLiteScene_t create_scene(void) {
  const cudartLiteSceneOptions options = {.size = sizeof options, .name = "earth", .flags = cudartLiteSceneOnDevice};
  cudartLiteSceneInfo info = {.size = sizeof info};
  cudartLiteScene_t scene = NULL;
  OK(cudartLiteSceneCreate(&scene, &options));
  OK(cudartLiteSceneGetInfo(scene, &info));
  CHECK(strcmp(info.name, "earth") == 0 && info.context != NULL);
  return scene;
}

static void launch(const void* kernel) {
  int amount = 2;
  void* arguments[] = {&amount};
  const size_t sizes[] = {sizeof amount};
  cudartLiteLaunchShape shape;
  OK(cudartLiteGetLaunchShape(kernel, cudartLiteShapeCover, 1, 0, &shape));
  OK(cudartLiteLaunchKernel(kernel, &shape, arguments, sizes, 1, NULL));
}

static void look_around(cudartLiteScene_t scene, const void* kernel) {
  const void* total = NULL;
  int seen = 0;
  OK(cudartLiteSceneListImages(scene, count_image, &seen));
  OK(cudartLiteSceneListSymbols(scene, count_kernel, &seen));
  OK(cudartLiteSceneDescribeSymbol(scene, kernel, count_kernel, &seen));
  CHECK(seen == 3);
  OK(cudartLiteSceneFindSymbol(scene, cudartLiteSymbolVariable, "total", &total));
  OK(cudartLiteCheckVariable(total, sizeof(int)));
}

static void run_frame(const void* kernel) {
  cudartLiteFrameCounters counters = {.size = sizeof counters};
  OK(cudartLiteFrameBegin(NULL));
  launch(kernel);
  OK(cudartLiteFrameFlush(NULL));
  OK(cudartLiteFrameEnd(NULL));
  OK(cudartLiteFrameGetCounters(&counters));
  CHECK(counters.replayed + counters.patched + counters.rebuilt + counters.plain == 1);
}

static void watch(cudartLiteScene_t scene, const void* kernel) {
  int launches = 0;
  OK(cudartLiteSetLaunchCallbacks(count_launch, count_launch, &launches));
  OK(cudartLiteProfilerStart());
  launch(kernel);
  OK(cudartLiteProfilerStop());
  OK(cudartLiteProfilerWrite(cudartLiteProfileTable, NULL));
  OK(cudartLiteSetLaunchCallbacks(NULL, NULL, NULL));
  CHECK(launches == 2);

  int errors = 0;
  OK(cudartLiteSetLogCallback(count_message, &errors));
  CHECK(cudartLiteSceneBindTexture(scene, "absent", NULL, NULL) != cudaSuccess);
  CHECK(cudartLiteSceneBindSurface(scene, "absent", NULL) != cudaSuccess);
  OK(cudartLiteSetLogCallback(NULL, NULL));
  CHECK(errors == 2 && cudaGetLastError() != cudaSuccess);
}

// It must make the program's first call.
void use_c_header(void) {
  OK(cudartLiteSetVisibleDevices("0"));
  cudartLiteScene_t scene = create_scene();
  cudartLiteScene_t current = NULL;
  cudartLiteImage_t image = 0;
  const void* kernel = NULL;
  OK(cudartLiteSceneAddImage(scene, "code", kCode, sizeof kCode - 1, &image));
  OK(cudartLiteSceneFindSymbol(scene, cudartLiteSymbolKernel, "add", &kernel));
  OK(cudartLiteScenePrepareKernels(scene, &kernel, 1));
  OK(cudartLiteScenePrepare(scene));
  OK(cudartLiteSceneSetLoadPolicy(scene, cudartLiteLoadReport));
  OK(cudartLiteScenePush(scene));
  OK(cudartLiteSceneGetCurrent(&current));
  CHECK(current == scene);
  look_around(scene, kernel);
  run_frame(kernel);
  watch(scene, kernel);
  OK(cudartLiteScenePop());
  OK(cudartLiteSceneReloadImage(scene, image, kCode, sizeof kCode - 1));
  OK(cudartLiteSceneRemoveImage(scene, image));
  OK(cudartLiteSceneDestroy(scene));
}
