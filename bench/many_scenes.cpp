// One thread steps many simulations that use only stream 0, and then waits for them all: each in a scene and a frame,
// against the same simulations on libcudart. Times are in microseconds, and "x" is how many times sooner they end.
#include <deque>
#include <stdexcept>

#include "bench/comparison.h"
#include "bench/harness.h"

namespace {

// With libcudart it has no scene.
class SceneSimulation {
 public:
  SceneSimulation(Way way, unsigned scene_flags, Recipe recipe) {
    cudartLiteSceneOptions options{};
    options.size = sizeof options;
    options.flags = scene_flags;
    if (way != Way::kPlain) require_lite(additions().create_scene(&scene_, &options));
    inside([&](Contender*) { contender_ = std::make_unique<Contender>(way, recipe); });
  }
  SceneSimulation(const SceneSimulation&) = delete;
  SceneSimulation& operator=(const SceneSimulation&) = delete;
  ~SceneSimulation() {
    contender_.reset();
    if (scene_ != nullptr) additions().destroy_scene(scene_);
  }

  template <class Body>
  void inside(Body body) {
    if (scene_ != nullptr) require_lite(additions().push_scene(scene_));
    const std::unique_ptr<cudartLiteScene_st, void (*)(cudartLiteScene_t)> leave(
        scene_, [](cudartLiteScene_t) { additions().pop_scene(); });
    body(contender_.get());
  }

 private:
  cudartLiteScene_t scene_ = nullptr;
  std::unique_ptr<Contender> contender_;
};

class Crowd {
 public:
  Crowd(Way way, unsigned scene_flags, const benchmark::State& state) {
    for (int i = 0; i < state.range(0); ++i)
      members_.emplace_back(way, scene_flags, Recipe{Shape::kStreamZero, static_cast<int>(state.range(1))});
    // Each is a step ahead of the next, so that one which saw another's constants would compute something else.
    for (size_t ahead = 1; ahead < members_.size(); ++ahead) {
      for (size_t i = 0; i < ahead; ++i) members_[i].inside([](Contender* each) { each->step(); });
    }
  }

  StepTimes step() {
    const Stopwatch watch;
    for (SceneSimulation& member : members_) member.inside([](Contender* each) { each->submit_next(); });
    const double host = watch.microseconds();
    for (SceneSimulation& member : members_) member.inside([](Contender* each) { each->wait(); });
    return {host, watch.microseconds()};
  }

  std::vector<uint64_t> checksums() {
    std::vector<uint64_t> all;
    for (SceneSimulation& member : members_) member.inside([&](Contender* each) { all.push_back(each->checksum()); });
    return all;
  }

 private:
  std::deque<SceneSimulation> members_;
};

void take_turn(Crowd& crowd, const std::string& prefix, Samples& samples) {
  for (int i = 0; i < limited(10); ++i) {
    const StepTimes times = crowd.step();
    samples.add(prefix + "host", times.host);
    samples.add(prefix + "done", times.done);
  }
}

// "shared" is the same scenes and frames without streams of their own.
void scenes_on_stream_0(benchmark::State& state) {
  run_or_fail(state, [&] {
    Crowd own(Way::kFramed, cudartLiteSceneOwnStream, state);
    Crowd shared(Way::kFramed, 0, state);
    Crowd plain(Way::kPlain, 0, state);
    const auto take_turns = [&](Samples& samples) {
      take_turn(own, "", samples);
      take_turn(shared, "shared_", samples);
      take_turn(plain, "libcudart_", samples);
    };
    Samples warm_up;
    Samples samples;
    take_turns(warm_up);
    for (auto _ : state) take_turns(samples);
    if (own.checksums() != plain.checksums() || shared.checksums() != plain.checksums())
      throw std::runtime_error("WRONG RESULT in scenes");
    for (const char* time : {"host", "done", "shared_done", "libcudart_done"})
      state.counters[time] = samples.median(time);
    state.counters["x"] = samples.median("libcudart_done") / samples.median("done");
    state.counters["shared_x"] = samples.median("libcudart_done") / samples.median("shared_done");
  });
}
BENCHMARK(scenes_on_stream_0)
    ->ArgNames({"scenes", "kernels"})
    ->Args({16, 200})
    ->Args({16, 40})
    ->Iterations(limited(10));

}  // namespace
