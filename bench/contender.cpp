#include "bench/contender.h"

#include <dlfcn.h>

#include <stdexcept>

#include "bench/measure.h"

namespace {

constexpr char kLiteModule[] = "steps_lite.so";
constexpr char kLibcudartModule[] = "steps_libcudart.so";

template <class Function>
Function* find_in_module(const char* file, const char* name) {
  void* const module = dlopen(beside_program(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const function = module != nullptr ? dlsym(module, name) : nullptr;
  if (function == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<Function*>(function);
}

}  // namespace

const Additions& additions() {
  static const Additions* const found = find_in_module<decltype(get_additions)>(kLiteModule, "get_additions")();
  return *found;
}

void require_lite(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(additions().error_detail());
}

Contender::Contender(Way way, Recipe recipe) : way_(way) {
  if (way == Way::kFramed) recipe.flush = [] { require_lite(additions().flush_frame(cudartLiteAllStreams)); };
  const char* const module =
      way == Way::kFramed || way == Way::kAutomatic || way == Way::kUnframed ? kLiteModule : kLibcudartModule;
  simulation_.reset(find_in_module<decltype(make_simulation)>(module, "make_simulation")(recipe));
}

StepTimes Contender::step() {
  const Stopwatch watch;
  submit_next();
  const double host = watch.microseconds();
  wait();
  return {host, watch.microseconds()};
}

void Contender::submit(unsigned number) {
  switch (way_) {
    case Way::kFramed:
      return submit_in_frame(number);
    case Way::kAutomatic:
    case Way::kUnframed:
    case Way::kPlain:
      return simulation_->step(number);
    case Way::kCaptured:
      return simulation_->step_with_graphs(number);
    case Way::kReplayed:
      return simulation_->replay_graph();
  }
}

void Contender::submit_in_frame(unsigned number) {
  const cudaStream_t stream = simulation_->frame_stream();
  require_lite(additions().begin_frame(stream));
  try {
    simulation_->step(number);
  } catch (...) {
    additions().end_frame(stream);
    throw;
  }
  require_lite(additions().end_frame(stream));
}
