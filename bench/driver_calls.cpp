// What the driver archive adds to a call outside frames, and what finding a symbol by name costs.
#include <cuda.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "bench/measure.h"
#include "cudart_lite/cudart_lite.h"

namespace {

void check(int result) {
  if (result == 0) return;
  fprintf(stderr, "error %d. %s\n", result, cudartLiteGetErrorDetail());
  exit(1);
}

template <class Function>
Function* original(Function*, const char* symbol) {
  const char* const chosen = getenv("CUDART_LITE_DRIVER");
  return reinterpret_cast<Function*>(dlsym(dlopen(chosen != nullptr ? chosen : "libcuda.so.1", RTLD_NOW), symbol));
}

// Times batches of each in turn, and prints the median ratio beside the driver's own time.
template <class Function, class... Arguments>
void compare(const char* symbol, Function* ours, Arguments... arguments) {
  constexpr int kBatch = 100;  // far fewer than fill the driver's queue
  const auto time = [&](Function* function) {
    const Stopwatch watch;
    for (int i = 0; i < kBatch; ++i) check(function(arguments...));
    const double microseconds = watch.microseconds();
    check(cuCtxSynchronize());
    return microseconds;
  };
  Function* const theirs = original(ours, symbol);
  std::vector<double> ratios(600);
  std::vector<double> driver_times(ratios.size());
  for (size_t round = 0; round < ratios.size(); ++round) {
    const double first = time(round % 2 == 0 ? ours : theirs);
    const double second = time(round % 2 == 0 ? theirs : ours);
    ratios[round] = round % 2 == 0 ? first / second : second / first;
    driver_times[round] = round % 2 == 0 ? second : first;
  }
  std::ranges::sort(ratios);
  std::ranges::sort(driver_times);
  printf("%-32s archive/driver=%.3f of %.0f ns\n", symbol, ratios[ratios.size() / 2],
         1000 * driver_times[ratios.size() / 2] / kBatch);
}

std::string kernel_name(int number) { return "kernel" + std::to_string(number); }

std::string empty_kernels(int count) {
  std::string code = ".version 7.0\n.target sm_52\n.address_size 64\n";
  for (int i = 0; i < count; ++i) code += ".visible .entry " + kernel_name(i) + "() { ret; }\n";
  return code;
}

void time_look_ups(int kernels) {
  cudartLiteScene_t scene = nullptr;
  const std::string code = empty_kernels(kernels);
  check(cudartLiteSceneCreate(&scene, nullptr));
  check(cudartLiteSceneAddImage(scene, "kernels", code.data(), code.size(), nullptr));
  const void* handle = nullptr;
  const Stopwatch watch;
  for (int i = 0; i < kernels; ++i)
    check(cudartLiteSceneFindSymbol(scene, cudartLiteSymbolKernel, kernel_name(i).c_str(), &handle));
  printf("finding each of %d kernels by name: %.2f us each\n", kernels, watch.microseconds() / kernels);
  check(cudartLiteSceneDestroy(scene));
}

}  // namespace

int main() {
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  CUdeviceptr word = 0;
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, 0));
  check(cuCtxSetCurrent(context));
  check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  check(cuModuleLoadData(&module, empty_kernels(1).c_str()));
  check(cuModuleGetFunction(&function, module, kernel_name(0).c_str()));
  check(cuMemAlloc(&word, 4));

  compare("cuLaunchKernel", cuLaunchKernel, function, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr);
  compare("cuMemsetD32Async", cuMemsetD32Async, word, 0, 1, stream);
  compare("cuStreamSynchronize", cuStreamSynchronize, stream);
  compare("cuCtxGetCurrent", cuCtxGetCurrent, &context);
  for (const int kernels : {500, 5000}) time_look_ups(kernels);
}
