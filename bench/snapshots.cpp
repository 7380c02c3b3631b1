// Snapshots, against a cudaMemcpyAsync of each buffer with libcudart. Times are in microseconds, until done.
#include "bench/harness.h"
#include "cudart_lite/cudart_lite.hpp"

namespace {

std::vector<void*> allocate_buffers(size_t count, size_t bytes) {
  std::vector<void*> buffers(count);
  for (void*& buffer : buffers) CHECK(cudaMalloc(&buffer, bytes));
  return buffers;
}

void snapshot_buffers(benchmark::State& state) {
  const auto count = static_cast<size_t>(state.range(0));
  const auto bytes = static_cast<size_t>(state.range(1)) << 10;
  const World world;
  cudaStream_t stream = world.step(0).stream;
  const std::vector<void*> copies = allocate_buffers(count, bytes);
  const cudart_lite::Scene scene;
  const auto inside = scene.enter();
  const std::vector<void*> buffers = allocate_buffers(count, bytes);
  cudart_lite::Snapshot snapshot;
  CHECK(scene.prepare());
  CHECK(snapshot.save(scene, stream));
  Samples samples;
  const auto time = [&](const char* name, const auto& work) {
    world.wait();
    const Stopwatch watch;
    work();
    world.wait();
    samples.add(name, watch.microseconds());
  };
  const size_t allocations_before = allocation_count();
  for (auto _ : state) {
    time("save", [&] { CHECK(snapshot.save(scene, stream)); });
    time("restore", [&] { CHECK(snapshot.restore(scene, stream)); });
    time("libcudart", [&] {
      for (size_t i = 0; i < count; ++i)
        CHECK(libcudart().copy(copies[i], buffers[i], bytes, cudaMemcpyDeviceToDevice, stream));
    });
  }
  state.counters["allocations"] = static_cast<double>(allocation_count() - allocations_before);
  for (const std::string way : {"save", "restore"})
    state.counters[way + "_x"] = samples.median("libcudart") / samples.median(way);
  samples.report(state);
  for (size_t i = 0; i < count; ++i) {
    CHECK(cudaFree(buffers[i]));
    CHECK(cudaFree(copies[i]));
  }
}
BENCHMARK(snapshot_buffers)
    ->ArgNames({"count", "KiB"})
    ->Args({1000, 4})
    ->Args({256, 4096})
    ->Args({1, 1 << 20})
    ->Iterations(30);

}  // namespace
