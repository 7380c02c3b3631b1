// A plug-in whose kernel computes PLUGIN_NUMBER. Every build has the same names, as two versions of an engine would.
#include <cudart_lite/cudart_lite.hpp>

__device__ int answer;
__constant__ int factor = 1;

static __global__ void compute() { answer = PLUGIN_NUMBER * factor; }

static int compute_answer() {
  int result = -1;
  compute<<<1, 1>>>();
  cudaMemcpyFromSymbol(&result, answer, sizeof result);
  return result;
}

// nvcc 11 would export it from an unnamed namespace, and so tie the plug-ins together.
static struct __attribute__((visibility("hidden"))) AtUnload {
  ~AtUnload() {
    if (action != nullptr) action();
  }
  void (*action)() = nullptr;
} at_unload;

extern "C" {

void call_at_unload(void (*action)()) { at_unload.action = action; }

int run() { return compute_answer(); }

const void* kernel_address() { return reinterpret_cast<const void*>(compute); }

bool knows(const void* kernel) {
  cudaFunction_t function = nullptr;
  return cudaGetFuncBySymbol(&function, kernel) == cudaSuccess;
}

#if PLUGIN_NUMBER > 3
[[gnu::visibility("hidden")]] void __wrap___cudaUnregisterFatBinary(void**) {}
#endif

#if PLUGIN_NUMBER != 3
cudartLiteScene_t new_scene() {
  cudartLiteScene_t scene = nullptr;
  cudartLiteSceneCreate(&scene, nullptr);
  return scene;
}

bool can_prepare(cudartLiteScene_t scene) { return cudartLiteScenePrepare(scene) == cudaSuccess; }

// Leaves a scene, cached graphs and staging memory for the unload to clean up.
int run_in_scene() {
  cudartLiteScene_t scene = nullptr;
  if (cudartLiteSceneCreate(&scene, nullptr) != cudaSuccess) return -1;
  const cudart_lite::Scene::Entry inside(scene);
  for (int step = 1; step <= 4; ++step) {
    const cudart_lite::Frame frame(cudaStreamPerThread);
    cudaMemcpyToSymbolAsync(factor, &step, sizeof step, 0, cudaMemcpyHostToDevice, cudaStreamPerThread);
    compute<<<1, 1, 0, cudaStreamPerThread>>>();
  }
  return compute_answer() / 4;
}
#endif
}
