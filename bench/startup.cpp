// Registration and the first launch happen once in a process, so each round starts a program with each runtime.
#include <cstdio>
#include <iomanip>
#include <sstream>

#include "bench/harness.h"

namespace {

// The first line that a program beside this one prints.
std::istringstream output_of(const std::string& program, const std::string& image, const std::string& arguments = "") {
  std::ostringstream command;
  command << std::quoted(beside_program(program.c_str()));
  if (!image.empty()) command << ' ' << std::quoted(beside_program(image.c_str())) << ' ' << arguments;
  FILE* output = popen(command.str().c_str(), "r");
  char line[128] = "";
  CHECK(output == nullptr || fgets(line, sizeof line, output) == nullptr || pclose(output) != 0);
  return std::istringstream(line);
}

void run_startup(const std::string& runtime, const std::string& arguments, Samples& samples) {
  std::istringstream figures = output_of("startup." + runtime, "kernels.fatbin", arguments);
  for (const char* name : {"_register", "_heap", "_launch"}) {
    double value = 0;
    figures >> value;
    samples.add(runtime + name, value);
  }
}

void compare_startup(benchmark::State& state, const std::string& arguments,
                     std::initializer_list<std::string> figures) {
  Samples samples;
  for (auto _ : state) {
    run_startup("lite", arguments, samples);
    run_startup("libcudart", arguments, samples);
  }
  for (const std::string& figure : figures) {
    const double ours = state.counters["lite_" + figure] = samples.median("lite_" + figure);
    const double theirs = state.counters["libcudart_" + figure] = samples.median("libcudart_" + figure);
    state.counters[figure + "_ratio"] = ours / theirs;
  }
}

void registration(benchmark::State& state) {
  compare_startup(state, std::to_string(state.range(0)), {"register", "heap"});
}
BENCHMARK(registration)->ArgName("images")->Arg(200)->Arg(2000)->Iterations(5);

void first_launch(benchmark::State& state) {
  compare_startup(state, "200 runtime", {"launch"});
  Samples bare;
  for (benchmark::IterationCount i = 0; i < state.max_iterations; ++i) run_startup("lite", "200 driver", bare);
  state.counters["driver_launch"] = bare.median("lite_launch");
}
BENCHMARK(first_launch)->Iterations(9);

void first_launch_of_one_kernel(benchmark::State& state) {
  Samples samples;
  for (auto _ : state) {
    samples.add("lite", std::stod(output_of("first_launch.lite", "").str()));
    samples.add("libcudart", std::stod(output_of("first_launch.libcudart", "").str()));
    samples.add("driver", std::stod(output_of("first_launch.lite", "first_launch.fatbin").str()));
  }
  samples.report(state);
}
BENCHMARK(first_launch_of_one_kernel)->Iterations(7);

}  // namespace
