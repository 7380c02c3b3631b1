// How long the simulator takes over a real algorithm, loading its PTX included.
#include <benchmark/benchmark.h>
#include <thrust/device_vector.h>
#include <thrust/sort.h>

#include <algorithm>
#include <random>

static void thrust_sort(benchmark::State& state) {
  std::vector<unsigned> keys(state.range(0));
  std::generate(keys.begin(), keys.end(), std::mt19937());
  std::vector<unsigned> sorted(keys.size());
  for (auto _ : state) {
    thrust::device_vector<unsigned> on_device(keys.begin(), keys.end());
    thrust::sort(on_device.begin(), on_device.end());
    thrust::copy(on_device.begin(), on_device.end(), sorted.begin());
  }
  std::sort(keys.begin(), keys.end());
  if (sorted != keys) state.SkipWithError("the keys are not sorted");
}
BENCHMARK(thrust_sort)->ArgName("keys")->Arg(100000)->Iterations(1)->UseRealTime()->Unit(benchmark::kSecond);

BENCHMARK_MAIN();
