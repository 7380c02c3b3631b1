// A step in a frame, against the same step on libcudart. Times are microseconds a step: "host" until the last call
// returns, and "done" until the GPU has finished. Each "x" is how many times less cudart_lite takes.
#include <cuda.h>

#include <barrier>
#include <thread>

#include "bench/harness.h"
#include "cudart_lite/cudart_lite.hpp"

namespace {

constexpr int kWarmUpSteps = 4;

void framed_step(const Step& step) {
  cudart_lite::Frame frame(step.stream);
  lite().step(step);
  CHECK(frame.end());
}

struct StepTimes {
  double host;
  double done;
};

template <class Submit>
StepTimes time_step(const World& world, const Step& step, Submit& submit) {
  const Stopwatch watch;
  submit(step);
  const double host = watch.microseconds();
  world.wait();
  return {host, watch.microseconds()};
}

// `change` makes the next step from the last.
template <class Baseline, class Change>
void compare_steps(benchmark::State& state, int kernels, int uploads, Baseline baseline, Change change) {
  const World world;
  Step step = world.step(kernels);
  step.uploads = uploads;
  for (int i = 0; i < kWarmUpSteps; ++i) {
    change(step);
    time_step(world, step, framed_step);
    time_step(world, step, baseline);
  }
  Samples samples;
  for (auto _ : state) {
    change(step);
    const size_t allocations = allocation_count();
    const StepTimes ours = time_step(world, step, framed_step);
    samples.add("allocations", static_cast<double>(allocation_count() - allocations));
    const StepTimes theirs = time_step(world, step, baseline);
    samples.add("host", ours.host);
    samples.add("done", ours.done);
    samples.add("libcudart_host", theirs.host);
    samples.add("libcudart_done", theirs.done);
  }
  samples.report(state);
  state.counters["host_x"] = samples.median("libcudart_host") / samples.median("host");
  state.counters["done_x"] = samples.median("libcudart_done") / samples.median("done");
}

void change_arguments(Step& step) { step.argument += 1; }

void frame_all_changed(benchmark::State& state) {
  compare_steps(state, static_cast<int>(state.range(0)), 0, libcudart().step, change_arguments);
}
BENCHMARK(frame_all_changed)->ArgName("kernels")->Arg(5)->Arg(200)->Iterations(300);
BENCHMARK(frame_all_changed)->ArgName("kernels")->Arg(2000)->Iterations(30);
BENCHMARK(frame_all_changed)->ArgName("kernels")->Arg(20000)->Iterations(5);

void frame_unchanged(benchmark::State& state) {
  compare_steps(state, 200, 0, libcudart().step, [](Step&) {});
}
BENCHMARK(frame_unchanged)->Iterations(300);

void frame_against_capture(benchmark::State& state) {
  cudaGraphExec_t graph = nullptr;
  compare_steps(
      state, 200, 0, [&](const Step& step) { libcudart().captured_step(step, &graph); }, change_arguments);
  CHECK(cudaGraphExecDestroy(graph));
}
BENCHMARK(frame_against_capture)->Iterations(300);

// The floor: one graph that is launched again as it is.
void frame_against_replay(benchmark::State& state) {
  cudaGraphExec_t graph = nullptr;
  const auto replay = [&](const Step& step) {
    graph == nullptr ? libcudart().captured_step(step, &graph) : CHECK(cuGraphLaunch(graph, step.stream));
  };
  compare_steps(state, 200, 0, replay, change_arguments);
  CHECK(cudaGraphExecDestroy(graph));
}
BENCHMARK(frame_against_replay)->Iterations(300);

void frame_with_uploads(benchmark::State& state) { compare_steps(state, 200, 10, libcudart().step, change_arguments); }
BENCHMARK(frame_with_uploads)->Iterations(300);

void frame_never_repeating(benchmark::State& state) {
  compare_steps(state, 200, 0, libcudart().step, [](Step& step) { ++step.sequence; });
}
BENCHMARK(frame_never_repeating)->Iterations(300);

// Each thread steps its own world, with all arguments changed, and waits for it after every step.
double kernels_per_second(int threads, bool in_scenes) {
  constexpr int kKernels = 200;
  constexpr int kSteps = 40;
  std::barrier together(threads + 1);
  std::vector<std::jthread> workers(threads);
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      const World world;
      const cudart_lite::Scene scene;
      const auto inside = scene.enter();
      Step step = world.step(kKernels);
      for (int i = -kWarmUpSteps; i < kSteps; ++i) {
        if (i == 0) together.arrive_and_wait();
        change_arguments(step);
        in_scenes ? framed_step(step) : libcudart().step(step);
        world.wait();
      }
      CHECK(in_scenes ? lite().last_error() : libcudart().last_error());
      together.arrive_and_wait();
    });
  }
  together.arrive_and_wait();
  const Stopwatch watch;
  together.arrive_and_wait();
  return 1e6 * threads * kKernels * kSteps / watch.microseconds();
}

void frames_on_threads(benchmark::State& state) {
  Samples samples;
  for (auto _ : state) {
    samples.add("kernels/s", kernels_per_second(8, true));
    samples.add("libcudart_kernels/s", kernels_per_second(8, false));
  }
  samples.report(state);
  state.counters["x"] = samples.median("kernels/s") / samples.median("libcudart_kernels/s");
}
BENCHMARK(frames_on_threads)->Iterations(5);

// The heap that a stream's cached graphs hold, the driver's share included.
void frame_memory(benchmark::State& state) {
  const int kernels = static_cast<int>(state.range(0));
  for (auto _ : state) {
    const World world;
    lite().step(world.step(kernels));
    world.wait();
    const size_t before = heap_in_use();
    for (int i = 0; i < kWarmUpSteps; ++i) time_step(world, world.step(kernels), framed_step);
    state.counters["bytes/kernel"] = (static_cast<double>(heap_in_use()) - static_cast<double>(before)) / kernels;
  }
}
BENCHMARK(frame_memory)->ArgName("kernels")->Arg(200)->Arg(2000)->Arg(20000)->Iterations(1);

}  // namespace
