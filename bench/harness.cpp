#include "bench/harness.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <iomanip>

#include "cudart_lite/cudart_lite.h"

namespace {
thread_local size_t calls_of_malloc = 0;
bool any_row_failed = false;

// A row with a label is printed as that alone. --benchmark_out still has all its counters.
class BriefReporter : public benchmark::ConsoleReporter {
 public:
  BriefReporter() : ConsoleReporter(OO_None) {}

  void PrintRunData(const Run& run) override {
    if (run.report_label.empty() || run.run_type == Run::RT_Aggregate) return ConsoleReporter::PrintRunData(run);
    GetOutputStream() << std::left << std::setw(32) << run.run_name.function_name << run.report_label << std::endl;
  }
};
}  // namespace

// The linker's --wrap sends the library's calls here, and not the driver's.
extern "C" void* __real_malloc(size_t bytes);
extern "C" void* __wrap_malloc(size_t bytes) {
  ++calls_of_malloc;
  return __real_malloc(bytes);
}

size_t allocation_count() { return calls_of_malloc; }

const Workloads& lite() { return *get_workloads(); }

const Workloads& libcudart() {
  static const Workloads* const workloads = [] {
    void* module = dlopen(beside_program("workloads_libcudart.so").c_str(), RTLD_NOW | RTLD_LOCAL);
    CHECK(module == nullptr);
    return reinterpret_cast<decltype(&get_workloads)>(dlsym(module, "get_workloads"))();
  }();
  return *workloads;
}

void check(int status, const char* what) {
  if (status == 0) return;
  fprintf(stderr, "%s gave %d. %s\n", what, status, cudartLiteGetErrorDetail());
  exit(1);
}

void run_or_fail(benchmark::State& state, const std::function<void()>& row) {
  try {
    row();
  } catch (const std::exception& error) {
    any_row_failed = true;
    state.SkipWithError(error.what());
  }
}

World::World() {
  CHECK(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
  CHECK(cudaMalloc(reinterpret_cast<void**>(&data_), kStepFloats * sizeof(float)));
  CHECK(cudaMemsetAsync(data_, 0, kStepFloats * sizeof(float), stream_));
}

World::~World() {
  CHECK(cudaFree(data_));
  CHECK(cudaStreamDestroy(stream_));
}

double Samples::percentile(const std::string& name, size_t percent) {
  std::vector<double>& values = values_.at(name);
  std::ranges::sort(values);
  return values[values.size() * percent / 100];
}

void Samples::report(benchmark::State& state) {
  CHECK(lite().last_error());
  CHECK(libcudart().last_error());
  for (const auto& [name, values] : values_) state.counters[name] = median(name);
}

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  BriefReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  return any_row_failed ? 1 : 0;
}
