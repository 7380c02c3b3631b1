// Two runs of one binary can differ by more than the effects that we look for. So a benchmark runs its cases in turn,
// many times over, and reports each one's median.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "bench/measure.h"
#include "bench/workloads.h"

const Workloads& lite();
const Workloads& libcudart();
// How many times cudart_lite has allocated on this thread.
size_t allocation_count();

// Ends the program, so that no figure is printed for work that failed.
void check(int status, const char* what);
#define CHECK(...) check(__VA_ARGS__, #__VA_ARGS__)

// If `row` throws, reports that in place of its figures and fails the program after the other rows.
void run_or_fail(benchmark::State& state, const std::function<void()>& row);

// A stream and its data, in the current context.
class World {
 public:
  World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  Step step(int kernels) const { return {stream_, data_, kernels}; }
  void wait() const { CHECK(cudaStreamSynchronize(stream_)); }

 private:
  cudaStream_t stream_ = nullptr;
  float* data_ = nullptr;
};

// Named figures from many rounds.
class Samples {
 public:
  void add(const std::string& name, double value) { values_[name].push_back(value); }
  double percentile(const std::string& name, size_t percent);
  double median(const std::string& name) { return percentile(name, 50); }
  // Makes each median a counter, after checking that neither runtime had an error.
  void report(benchmark::State& state);

 private:
  std::map<std::string, std::vector<double>> values_;
};
