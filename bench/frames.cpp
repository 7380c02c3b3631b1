// Steps in frames, against the same steps on libcudart. The rows that start with "frame" are chains of tiny kernels,
// and those that start with "step_" have the shapes of real programs.
#include <barrier>
#include <future>

#include "bench/comparison.h"
#include "bench/harness.h"

namespace {

constexpr int kWarmUpSteps = 4;
constexpr std::nullopt_t kNoGraphs = std::nullopt;

const Comparison kComparisons[] = {
    {"step_branches", {Shape::kBranches}, 50, 300},
    {"step_uploads", {Shape::kUploads}, 50, 300},
    {"step_read_backs", {Shape::kReadBacks}, 50, 200},
    {"step_loops", {Shape::kLoops}, 400, 300},
    {"step_random", {Shape::kRandom}, 400, 300},
    {"step_thrust", {Shape::kThrust}, 50, 200, kNoGraphs},
    {"step_engine/threads:1", {Shape::kEngine, 1}, 50, 150, kNoGraphs},
    {"step_engine/threads:4", {Shape::kEngine, 4}, 50, 150, kNoGraphs},
    {"step_large", {Shape::kLarge, 1 << 23}, 10, 60},
    {"step_first_long_frame", {Shape::kEqualLaunches, 20000}, 0, 1},
    {"step_200000_kernels", {Shape::kChanged, 200000}, 2, 2, kNoGraphs},

    {"frame_all_changed/kernels:5", {Shape::kChanged, 5}, kWarmUpSteps, 300},
    {"frame_all_changed/kernels:200", {Shape::kChanged, 200}, kWarmUpSteps, 300},
    {"frame_all_changed/kernels:2000", {Shape::kChanged, 2000}, kWarmUpSteps, 30},
    {"frame_all_changed/kernels:20000", {Shape::kChanged, 20000}, kWarmUpSteps, 5},
    {"frame_unchanged", {Shape::kUnchanged, 200}, kWarmUpSteps, 300},
    {"frame_against_capture", {Shape::kChanged, 200}, kWarmUpSteps, 300, Way::kCaptured, true},
    {"frame_against_replay", {Shape::kChanged, 200}, kWarmUpSteps, 300, Way::kReplayed, true},
    {"frame_with_uploads", {Shape::kWithConstants, 200}, kWarmUpSteps, 300},
    {"frame_never_repeating", {Shape::kNeverRepeating, 200}, kWarmUpSteps, 300},
};

[[maybe_unused]] const bool kRegistered = [] {
  for (const Comparison& comparison : kComparisons) register_comparison(comparison);
  return true;
}();

constexpr int kThreads = 8;
constexpr int kThreadKernels = 200;
constexpr int kThreadWarmUpSteps = 10;
constexpr int kThreadSteps = 40;

// Meets the other threads before it warms up, and before and after its timed steps, and returns its checksum.
uint64_t step_on_thread(Way way, std::barrier<>& together) try {
  cudartLiteScene_t scene = nullptr;
  if (way == Way::kFramed) {
    require_lite(additions().create_scene(&scene, nullptr));
    require_lite(additions().push_scene(scene));
  }
  Contender contender(way, {Shape::kChanged, kThreadKernels});
  together.arrive_and_wait();
  for (int i = 0; i < kThreadWarmUpSteps; ++i) contender.step();
  together.arrive_and_wait();
  for (int i = 0; i < kThreadSteps; ++i) contender.step();
  together.arrive_and_wait();
  if (way == Way::kFramed) {
    require_lite(additions().pop_scene());
    require_lite(additions().destroy_scene(scene));
  }
  return contender.checksum();
} catch (...) {
  together.arrive_and_drop();
  throw;
}

// Returns the threads' checksums.
std::vector<uint64_t> time_threads(Way way, Samples& samples) {
  std::barrier together(kThreads + 1);
  std::future<uint64_t> threads[kThreads];
  for (auto& thread : threads) thread = std::async(std::launch::async, step_on_thread, way, std::ref(together));
  together.arrive_and_wait();
  together.arrive_and_wait();
  const Stopwatch watch;
  together.arrive_and_wait();
  samples.add(way == Way::kFramed ? "kernels/s" : "libcudart_kernels/s",
              1e6 * kThreads * kThreadKernels * kThreadSteps / watch.microseconds());
  std::vector<uint64_t> checksums;
  for (auto& thread : threads) checksums.push_back(thread.get());
  return checksums;
}

// Each thread steps a simulation of its own, in a scene of its own, and waits for it after every step.
void frames_on_threads(benchmark::State& state) {
  run_or_fail(state, [&] {
    Samples samples;
    Way first = Way::kFramed, second = Way::kPlain;
    for (auto _ : state) {
      const std::vector<uint64_t> checksums = time_threads(first, samples);
      if (time_threads(second, samples) != checksums) throw std::runtime_error("WRONG RESULT in frames");
      std::swap(first, second);
    }
    for (const char* rate : {"kernels/s", "libcudart_kernels/s"}) state.counters[rate] = samples.median(rate);
    state.counters["x"] = samples.median("kernels/s") / samples.median("libcudart_kernels/s");
  });
}
BENCHMARK(frames_on_threads)->Iterations(5);

// The heap that a step's cached graphs hold, the driver's share included. Graphs that earlier rows left in the cache
// hide some of it, so run each size alone for a figure to quote.
void frame_memory(benchmark::State& state) {
  run_or_fail(state, [&] {
    const int kernels = static_cast<int>(state.range(0));
    for (auto _ : state) {
      Contender contender(Way::kFramed, {Shape::kChanged, kernels});
      const auto before = static_cast<double>(heap_in_use());
      for (int i = 0; i < kWarmUpSteps; ++i) contender.step();
      state.counters["bytes/kernel"] = (static_cast<double>(heap_in_use()) - before) / kernels;
    }
  });
}
BENCHMARK(frame_memory)->ArgName("kernels")->Arg(200)->Arg(2000)->Arg(20000)->Arg(200000)->Iterations(1);

}  // namespace
