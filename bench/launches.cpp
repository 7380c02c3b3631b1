// What one warm launch costs the host, outside and inside scenes. Times are in microseconds.
#include <cuda.h>

#include "bench/harness.h"
#include "cudart_lite/cudart_lite.hpp"

namespace {

constexpr int kBatch = 100;  // far fewer than fill the driver's queue

template <class Launch>
double time_batch(const World& world, Launch launch) {
  const Stopwatch watch;
  launch(world.step(kBatch));
  const double time = watch.microseconds() / kBatch;
  world.wait();
  return time;
}

void warm_launch(benchmark::State& state) {
  const World world;
  CUfunction function = nullptr;
  CHECK(cudaGetFuncBySymbol(&function, lite().repeated_kernel));
  const auto bare = [function](Step step) {
    int count = 64;
    void* arguments[] = {&step.data, &step.argument, &count};
    for (int i = 0; i < step.kernels; ++i)
      CHECK(cuLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, step.stream, arguments, nullptr));
  };
  const auto by_handle = [function](Step step) {
    int count = 64;
    void* arguments[] = {&step.data, &step.argument, &count};
    for (int i = 0; i < step.kernels; ++i) CHECK(cudaLaunchKernel(function, 1, 64, arguments, 0, step.stream));
  };
  Samples samples;
  for (auto _ : state) {
    const double driver = time_batch(world, bare);
    const size_t allocations = allocation_count();
    const double ours = time_batch(world, lite().repeat_launch);
    samples.add("allocations", static_cast<double>(allocation_count() - allocations));
    const double theirs = time_batch(world, libcudart().repeat_launch);
    samples.add("function/driver", time_batch(world, by_handle) / driver);
    samples.add("driver", driver);
    samples.add("lite/driver", ours / driver);
    samples.add("libcudart/driver", theirs / driver);
  }
  samples.report(state);
}
BENCHMARK(warm_launch)->Iterations(600);

void launch_in_scene(benchmark::State& state) {
  const World world;
  const std::vector<cudart_lite::Scene> scenes(state.range(0));
  for (const cudart_lite::Scene& scene : scenes) {
    const auto inside = scene.enter();
    lite().repeat_launch(world.step(1));
  }
  Samples samples;
  for (auto _ : state) {
    const double plain = time_batch(world, lite().repeat_launch);
    const auto inside = scenes[scenes.size() / 2].enter();
    samples.add("scene/plain", time_batch(world, lite().repeat_launch) / plain);
    samples.add("plain", plain);
  }
  samples.report(state);
}
BENCHMARK(launch_in_scene)->ArgName("scenes")->Arg(1)->Arg(1000)->Iterations(300);

}  // namespace
