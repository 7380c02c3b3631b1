// What the tests of automatic frames share.
#pragma once

#include <dlfcn.h>

#include <fstream>
#include <thread>

#include "tests/frames/fixture.h"

using namespace std::chrono_literals;

template <class Condition>
bool comes_true(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + 20s;
  for (; std::chrono::steady_clock::now() < deadline; std::this_thread::sleep_for(1ms)) {
    if (condition()) return true;
  }
  return false;
}

#ifdef _WIN32
inline bool has_no_timer_thread() { return !has_thread_named(L"cudart_lite"); }
#else
// The folder in /proc of the library's own thread, or an empty path.
inline std::filesystem::path timer_thread() {
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    // The thread may have ended since it was listed.
    std::string name;
    std::getline(std::ifstream(task.path() / "comm"), name);
    if (name == "cudart_lite") return task.path();
  }
  return {};
}

inline bool has_no_timer_thread() { return timer_thread().empty(); }
#endif

// Gives its function that stores a word through the driver itself.
inline auto open_driver_user() {
  void* const library = dlopen(built_file("libdriver_user.so").c_str(), RTLD_NOW);
  EXPECT_NE(library, nullptr) << dlerror();
  return reinterpret_cast<CUresult (*)(int*, int, CUstream)>(dlsym(library, "fill"));
}

class ColdAutomatic : public ColdSteps {
 protected:
  // On a slow host each launch is a step of its own, and after four such steps none is held. An event ends that count.
  void forget_lone_steps() {
    cudaEvent_t event = nullptr;
    EXPECT_OK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    EXPECT_OK(cudaEventRecord(event, stream_));
    word();
    EXPECT_OK(cudaEventDestroy(event));
  }

  // Whether launches are recorded, once the driver has seen their kernel. The first of a new kind of step are not while
  // the timer wakes, so it tries again.
  bool records() {
    add(0);
    for (int tries = 0; tries < 10; ++tries) {
      forget_lone_steps();
      const cudartLiteFrameCounters before = frame_counters();
      add(0, 3);
      word();
      if (counted_since(before).recorded == 3) return true;
    }
    return false;
  }

  // The library sees no call. The driver's wait only hurries the simulator.
  static bool becomes(const int* word, int value) {
    return comes_true([&] {
      return ORIGINAL(cuCtxSynchronize)() == CUDA_SUCCESS && __atomic_load_n(word, __ATOMIC_RELAXED) == value;
    });
  }
  bool word_becomes(int value) { return becomes(words_, value); }

  // Makes steps of one launch until one is not even counted.
  bool come_to_rest() {
    return comes_true([&] {
      const cudartLiteFrameCounters before = frame_counters();
      add(0);
      word();
      const cudartLiteFrameCounters counted = counted_since(before);
      return counted.recorded + counted.passedThrough == 0;
    });
  }
};

class Automatic : public ColdAutomatic {
 protected:
  void SetUp() override {
    ASSERT_OK(cudartLiteSetAutomaticFrames(1));
    start();
    ASSERT_TRUE(records()) << report_says("").message();
  }
};

class SimulatedAutomatic : public Automatic {
  void SetUp() override {
    ASSERT_NE(ORIGINAL(cuInit), nullptr);
    Automatic::SetUp();
  }
};
