#include "bench/harness.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "cudart_lite/cudart_lite.h"

namespace {
thread_local size_t calls_of_new = 0;
}

[[gnu::noinline]] void* operator new(size_t size) {
  ++calls_of_new;
  void* memory = malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t) noexcept { free(memory); }

size_t allocation_count() { return calls_of_new; }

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
