// Steps that the tests of scenes, reloads and frames share.
#pragma once

#include "tests/support/expect.h"
#include "tests/support/host.h"
#include "tests/support/physics.h"

// One of the images that tests/support/CMakeLists.txt builds.
inline std::string test_image(const std::string& name) { return read_file(built_file("../support/") + name); }

inline cudaError_t set_gravity(int value) { return cudaMemcpyToSymbol(gravity_symbol(), &value, sizeof value); }

inline int read_int(const void* symbol) {
  int value = -1;
  EXPECT_OK(cudaMemcpyFromSymbol(&value, symbol, sizeof value));
  return value;
}

// What the kernel `fall` computes in the current scene.
inline int fall() {
  const DeviceInts out;
  launch_fall(out.get());
  EXPECT_OK(cudaGetLastError());
  return out.first();
}

// Its CUfunction and, where the toolkit has one, its cudaKernel_t.
inline std::vector<const void*> driver_handles_of(const void* kernel) {
  cudaFunction_t function = nullptr;
  EXPECT_OK(cudaGetFuncBySymbol(&function, kernel));
  std::vector<const void*> handles = {function};
#if CUDART_VERSION >= 12010
  cudaKernel_t handle = nullptr;
  EXPECT_OK(cudaGetKernel(&handle, kernel));
  handles.push_back(handle);
#endif
  return handles;
}

// 0 if the scene has no such symbol.
inline cudartLiteImage_t image_holding(cudartLiteScene_t scene, const void* symbol) {
  cudartLiteImage_t image = 0;
  const auto keep = [](const cudartLiteSymbolInfo* info, void* out) {
    *static_cast<cudartLiteImage_t*>(out) = info->image;
  };
  cudartLiteSceneDescribeSymbol(scene, symbol, keep, &image);
  return image;
}

// Replaces physics.cu's code.
inline cudaError_t reload_physics(cudartLiteScene_t scene, const std::string& code) {
  return cudartLiteSceneReloadImage(scene, image_holding(scene, fall_kernel()), code.data(), code.size());
}

inline cudartLiteFrameCounters frame_counters() {
  cudartLiteFrameCounters counters{};
  counters.size = sizeof counters;
  EXPECT_OK(cudartLiteFrameGetCounters(&counters));
  return counters;
}

inline cudartLiteFrameCounters counted_since(const cudartLiteFrameCounters& before) {
  using Counters = cudartLiteFrameCounters;
  Counters now = frame_counters();
  for (const auto each : {&Counters::replayed, &Counters::patched, &Counters::rebuilt, &Counters::plain,
                          &Counters::recorded, &Counters::passedThrough, &Counters::pieces, &Counters::graphsBuilt}) {
    now.*each -= before.*each;
  }
  return now;
}
