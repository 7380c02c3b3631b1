// An engine on the driver API. It has no __cudaRegister* stubs, no table of modules and no flush.
#include <cuda.h>
#include <cudart_lite/cudart_lite.h>

#include <bit>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr unsigned kBodies = 64;
constexpr int kSteps = 20;
constexpr int kSubsteps = 4;
constexpr float kGravity = -10;
constexpr float kWind = 2;

// It serves both APIs.
void check(int result) {
  if (result == 0) return;
  fprintf(stderr, "error %d. %s\n", result, cudartLiteGetErrorDetail());
  exit(1);
}

CUfunction find_function(cudartLiteScene_t scene, const char* name) {
  const void* handle = nullptr;
  cudartLiteImage_t image = 0;
  const auto keep_image = [](const cudartLiteSymbolInfo* symbol, void* out) {
    *static_cast<cudartLiteImage_t*>(out) = symbol->image;
  };
  check(cudartLiteSceneFindSymbol(scene, cudartLiteSymbolKernel, name, &handle));
  check(cudartLiteSceneDescribeSymbol(scene, handle, keep_image, &image));

  CUmodule module = nullptr;
  CUfunction function = nullptr;
  check(cudartLiteSceneGetModule(scene, image, &module));
  check(cuModuleGetFunction(&function, module, name));
  return function;
}

class Bodies {
 public:
  explicit Bodies(cudartLiteScene_t scene)
      : push_(find_function(scene, "push")), integrate_(find_function(scene, "integrate")) {
    check(cuStreamCreate(&stream_, CU_STREAM_DEFAULT));
    check(cuMemAlloc(&forces_, kBodies * sizeof(float)));
    check(cuMemAlloc(&speeds_, kBodies * sizeof(float)));
    check(cuMemsetD32(speeds_, 0, kBodies));
  }

  void step() {
    float wind = kWind;
    void* to_push[] = {&forces_, &wind};
    void* to_integrate[] = {&speeds_, &forces_};
    for (int substep = 0; substep < kSubsteps; ++substep) {
      check(cuMemsetD32Async(forces_, std::bit_cast<unsigned>(kGravity), kBodies, stream_));
      check(cuLaunchKernel(push_, 1, 1, 1, kBodies, 1, 1, 0, stream_, to_push, nullptr));
      check(cuLaunchKernel(integrate_, 1, 1, 1, kBodies, 1, 1, 0, stream_, to_integrate, nullptr));
    }
  }

  float first_speed() const {
    float speed = 0;
    check(cuMemcpyDtoH(&speed, speeds_, sizeof speed));
    return speed;
  }

 private:
  CUfunction push_;
  CUfunction integrate_;
  CUstream stream_ = nullptr;
  CUdeviceptr forces_ = 0;
  CUdeviceptr speeds_ = 0;
};

}  // namespace

int main() {
  CUcontext context = nullptr;
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, 0));
  check(cuCtxSetCurrent(context));
  cudartLiteScene_t scene = nullptr;
  check(cudartLiteSceneCreate(&scene, nullptr));

  Bodies bodies(scene);
  for (int step = 0; step < kSteps; ++step) {
    check(cudartLiteFrameBegin(cudartLiteAllStreams));
    bodies.step();
    check(cudartLiteFrameEnd(cudartLiteAllStreams));
  }
  const float speed = bodies.first_speed();
  printf("the first body moves at %g m/s\n\n", speed);
  check(cudartLiteFrameWriteReport(nullptr));
  check(cudartLiteSceneDestroy(scene));
  return speed == kSteps * kSubsteps * (kGravity + kWind) ? 0 : 1;
}
