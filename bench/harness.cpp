#include "bench/harness.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "cudart_lite/cudart_lite.h"

namespace {
thread_local size_t calls_of_malloc = 0;
}

// The linker's --wrap sends the library's calls here, and not the driver's.
extern "C" void* __real_malloc(size_t bytes);
extern "C" void* __wrap_malloc(size_t bytes) {
  ++calls_of_malloc;
  return __real_malloc(bytes);
}

size_t allocation_count() { return calls_of_malloc; }

std::string beside_program(const char* name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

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

World::World() {
  CHECK(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
  CHECK(cudaMalloc(reinterpret_cast<void**>(&data_), kStepFloats * sizeof(float)));
  CHECK(cudaMemsetAsync(data_, 0, kStepFloats * sizeof(float), stream_));
}

World::~World() {
  CHECK(cudaFree(data_));
  CHECK(cudaStreamDestroy(stream_));
}

double Samples::median(const std::string& name) {
  std::vector<double>& values = values_.at(name);
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void Samples::report(benchmark::State& state) {
  CHECK(lite().last_error());
  CHECK(libcudart().last_error());
  for (const auto& [name, values] : values_) state.counters[name] = median(name);
}

BENCHMARK_MAIN();
