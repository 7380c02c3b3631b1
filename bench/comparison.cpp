#include "bench/comparison.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <stdexcept>

#include "bench/harness.h"

namespace {

struct Entrant {
  Way way;
  Contender contender;
  Samples times;

  void take_turn(int steps, bool timed) {
    for (int i = 0; i < steps; ++i) {
      const StepTimes step = contender.step();
      if (!timed) continue;
      times.add("host", step.host);
      times.add("done", step.done);
    }
  }
};

constexpr int kStepsInATurn = 10;

// The same steps in each way. The ways take turns, in a different order each time.
class Race {
 public:
  explicit Race(const Comparison& comparison) {
    for (const std::optional<Way> way : {{Way::kFramed}, {Way::kPlain}, comparison.graphs}) {
      if (way) entrants_.push_back({*way, Contender(*way, comparison.recipe), {}});
    }
    order_.resize(entrants_.size());
    std::iota(order_.begin(), order_.end(), 0);
  }

  void run(int steps, bool timed) {
    for (; steps > 0; steps -= kStepsInATurn) {
      for (const int index : order_) entrants_[index].take_turn(std::min(steps, kStepsInATurn), timed);
      std::ranges::next_permutation(order_);
    }
  }

  void check_results() {
    const uint64_t expected = entrants_[1].contender.checksum();
    if (entrants_[0].contender.checksum() != expected) throw std::runtime_error("WRONG RESULT in frames");
    if (entrants_.back().way == Way::kCaptured && entrants_.back().contender.checksum() != expected)
      throw std::runtime_error("WRONG RESULT from libcudart's graphs");
  }

  Samples& framed() { return entrants_[0].times; }
  Samples& plain() { return entrants_[1].times; }
  Samples& graphs() { return entrants_.at(2).times; }

 private:
  std::vector<Entrant> entrants_;
  std::vector<int> order_;
};

// What the library has counted so far.
std::map<std::string, double> library_counts() {
  cudartLiteFrameCounters frames{};
  frames.size = sizeof frames;
  require_lite(additions().get_counters(&frames));
  return {{"allocations", additions().allocations()},
          {"replayed", frames.replayed},
          {"patched", frames.patched},
          {"rebuilt", frames.rebuilt},
          {"plain", frames.plain}};
}

// Times are medians in microseconds, and each "x" is how many times less a frame takes.
void report_times(benchmark::UserCounters& counters, Race& race, const Comparison& comparison) {
  Samples& baseline = comparison.against_graphs ? race.graphs() : race.plain();
  for (const std::string time : {"host", "done"}) {
    counters[time] = race.framed().median(time);
    counters["libcudart_" + time] = baseline.median(time);
    counters[time + "_x"] = baseline.median(time) / race.framed().median(time);
    if (comparison.graphs) counters["graphs_" + time] = race.graphs().median(time);
  }
  counters["p99"] = race.framed().percentile("done", 99);
  counters["p99_x"] = baseline.percentile("done", 99) / counters["p99"];
}

std::string summary(const benchmark::UserCounters& counters) {
  const auto at = [&](const char* name) { return counters.at(name).value; };
  char graphs[32] = "-";
  if (counters.contains("graphs_done"))
    snprintf(graphs, sizeof graphs, "%.0f/%.0f", at("graphs_host"), at("graphs_done"));
  char line[256];
  snprintf(line, sizeof line,
           "%5.2fx p99 %.2fx host %.1fx | frame %.0f/%.0f libcudart %.0f/%.0f graphs %s | allocs %.0f | "
           "replayed %.0f patched %.0f rebuilt %.0f plain %.0f",
           at("done_x"), at("p99_x"), at("host_x"), at("host"), at("done"), at("libcudart_host"), at("libcudart_done"),
           graphs, at("allocations"), at("replayed"), at("patched"), at("rebuilt"), at("plain"));
  return line;
}

void compare(benchmark::State& state, const Comparison& comparison) {
  Race race(comparison);
  race.run(limited(comparison.warm_up_steps), false);
  race.check_results();
  const auto before = library_counts();
  const int steps = limited(comparison.steps);
  while (state.KeepRunningBatch(steps)) race.run(steps, true);
  for (const auto& [name, count] : library_counts()) state.counters[name] = count - before.at(name);
  race.check_results();
  report_times(state.counters, race, comparison);
  state.SetLabel(summary(state.counters));
}

}  // namespace

int limited(int steps) {
  const char* const limit = getenv("BENCH_STEPS");
  return limit != nullptr ? std::min(steps, std::max(atoi(limit), 1)) : steps;
}

void register_comparison(const Comparison& comparison) {
  benchmark::RegisterBenchmark(comparison.name, [comparison](benchmark::State& state) {
    run_or_fail(state, [&] { compare(state, comparison); });
  })->Iterations(limited(comparison.steps));
}
