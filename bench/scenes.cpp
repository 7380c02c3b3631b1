// What scenes cost to create and to load. Times are in microseconds.
#include <cuda.h>

#include "bench/harness.h"
#include "bench/test_image.h"
#include "cudart_lite/cudart_lite.hpp"

namespace {

void create_scene(benchmark::State& state) {
  const World world;
  Samples samples;
  for (auto _ : state) {
    const Stopwatch watch;
    const cudart_lite::Scene scene("benchmark");
    samples.add("create", watch.microseconds());
    CHECK(scene.error());
  }
  samples.report(state);
}
BENCHMARK(create_scene)->Iterations(1000);

double time_bare_load(const TestImage& image) {
  CUlibrary library = nullptr;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  CUlibraryOption preserved = CU_LIBRARY_BINARY_IS_PRESERVED;
  void* yes = reinterpret_cast<void*>(1);
  const Stopwatch watch;
  CHECK(cuLibraryLoadData(&library, image.wrapper(), nullptr, nullptr, 0, &preserved, &yes, 1));
  CHECK(cuLibraryGetModule(&module, library));
  CHECK(cuModuleGetFunction(&function, module, image.kernel(0)));
  const double time = watch.microseconds();
  CHECK(cuLibraryUnload(library));
  return time;
}

double time_scene_load(const TestImage& image) {
  const cudart_lite::Scene scene;
  const void* kernel = image.kernel(0);
  const Stopwatch watch;
  CHECK(cudartLiteScenePrepareKernels(scene.handle(), &kernel, 1));
  return watch.microseconds();
}

void load_instance(benchmark::State& state) {
  const World world;
  static TestImage image;
  image.register_kernels(read_code(beside_program("kernels.fatbin")));
  Samples samples;
  for (auto _ : state) {
    const double bare = time_bare_load(image);
    samples.add("lite/driver", time_scene_load(image) / bare);
    samples.add("driver", bare);
  }
  image.unregister();
  samples.report(state);
}
BENCHMARK(load_instance)->Iterations(200);

// The time of a scene's first launch while a long kernel runs on another stream.
double time_launch_beside_long_kernel(const World& busy, const World& world, bool prepared) {
  const cudart_lite::Scene scene;
  if (prepared) CHECK(scene.prepare());
  lite().spin(busy.step(0).stream, 200);
  const auto inside = scene.enter();
  const Stopwatch watch;
  lite().repeat_launch(world.step(1));
  return watch.microseconds();
}

void first_launch_beside_long_kernel(benchmark::State& state) {
  const World busy;
  const World world;
  Samples samples;
  for (auto _ : state) {
    samples.add("prepared", time_launch_beside_long_kernel(busy, world, true));
    samples.add("unprepared", time_launch_beside_long_kernel(busy, world, false));
  }
  samples.report(state);
}
BENCHMARK(first_launch_beside_long_kernel)->Iterations(3);

}  // namespace
