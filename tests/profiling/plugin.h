// The plug-in of ../frames, which has its own copy of the library.
#pragma once

#include "tests/support/scenes.h"

// It adds 30 to *total in six frames on the stream, and is unloaded with the last still open.
inline void run_frames_plugin(cudaStream_t stream, int* total) {
  const std::string path = built_file("../frames/libframes_plugin.so");
  void* const plugin = dlopen(path.c_str(), RTLD_NOW);
  ASSERT_NE(plugin, nullptr) << dlerror();
  const auto run =
      reinterpret_cast<cudaError_t (*)(cudaStream_t, cudaStream_t, int*)>(dlsym(plugin, "leave_frame_open"));
  EXPECT_EQ(run(stream, stream, total), cudaSuccess);
  dlclose(plugin);
  EXPECT_EQ(dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD), nullptr);
}
