// Seeded random programs must observe the same values with frames as without.
#include <array>
#include <optional>
#include <random>
#include <thread>

#include "tests/support/scenes.h"

namespace {

// Each lane is a stream with data and a bias of its own, so the programs have no races.
constexpr int kLanes = 3;

struct Lane {
  Stream stream;
  DeviceInts data{kMixInts};
};

class RandomProgram {
 public:
  RandomProgram(unsigned seed, bool framed) : seed_(seed), framed_(framed), values_(seed) {
    EXPECT_OK(cudaEventCreate(&event_));
    EXPECT_OK(cudaMallocHost(reinterpret_cast<void**>(&pinned_), kLanes * sizeof(int)));
  }
  RandomProgram(const RandomProgram&) = delete;
  RandomProgram& operator=(const RandomProgram&) = delete;
  ~RandomProgram() {
    EXPECT_OK(cudaEventDestroy(event_));
    EXPECT_OK(cudaFreeHost(pinned_));
  }

  // Every value and error code that the host saw.
  std::vector<int> run() {
    for (int step = 0; step < 12; ++step) run_step();
    for (const Lane& lane : lanes_) observe(lane.data.read());
    return seen_;
  }

 private:
  unsigned value(unsigned limit) { return values_() % limit; }
  void observe(const std::vector<int>& values) { seen_.insert(seen_.end(), values.begin(), values.end()); }

  // Steps mostly share their sequence of calls, which comes from `script`, and differ in their values.
  void run_step() {
    std::mt19937 script(seed_ + (value(5) == 0 ? 1000 : 0));
    std::array<std::optional<cudart_lite::Frame>, kLanes> frames;
    // The last lane never has a frame, and in some programs the legacy stream has one instead.
    for (int i = 0; i < kLanes - 1 && framed_; ++i) frames[i].emplace(lanes_[i].stream);
    if (framed_ && seed_ % 4 == 0) frames.back().emplace(nullptr);
    cudaGetLastError();  // another thread may have the legacy stream's frame
    const unsigned runs = 3 + script() % 3 + (value(4) == 0 ? 1 : 0);
    for (unsigned i = 0; i < runs; ++i) {
      const auto inside = scenes_[script() % scenes_.size()].enter();
      const int lane = static_cast<int>(script() % kLanes);
      for (unsigned calls = 1 + script() % 45; calls != 0; --calls) {
        const unsigned choice = script() % 100;
        choice < 92 ? recordable_call(lane, choice) : other_call(lane, choice);
        seen_.push_back(cudaGetLastError());
      }
    }
  }

  void recordable_call(int index, unsigned choice) {
    const auto& [stream, data] = lanes_[index];
    std::array<int, 8> source{};
    source.fill(static_cast<int>(value(1000)));
    const size_t bytes = sizeof(int) * (1 + value(source.size()));
    int* const target = data.get() + value(kMixInts / 2 - source.size());
    if (choice < 64) {
      const unsigned grid = 1 + value(3);
      const unsigned block = value(8) == 0 ? 16 + value(100) : 64;
      launch_mix(static_cast<int>(choice % 3), grid, block, stream, data.get(), source[0], index);
    } else if (choice < 70) {
      cudaMemsetAsync(reinterpret_cast<char*>(target) + choice % 2, source[0], bytes, stream);
    } else if (choice < 76) {
      cudaMemcpyAsync(target, source.data(), bytes, cudaMemcpyHostToDevice, stream);
    } else if (choice < 82) {
      cudaMemcpyToSymbolAsync(bias_symbol(), source.data(), 4, 4 * index, cudaMemcpyDefault, stream);
    } else if (choice < 87) {
      cudaMemcpyAsync(target, data.get() + kMixInts / 2, bytes, cudaMemcpyDeviceToDevice, stream);
    } else {
      cudaMemcpyAsync(pinned_ + index, target, sizeof(int), cudaMemcpyDeviceToHost, stream);
      cudaMemcpyAsync(target + 1, pinned_ + index, sizeof(int), cudaMemcpyHostToDevice, stream);
    }
    source.fill(-1);
  }

  void other_call(int index, unsigned choice) {
    const auto& [stream, data] = lanes_[index];
    const Lane& next = lanes_[(index + 1) % kLanes];
    std::vector<int> copy(4);
    switch (choice) {
      case 92:
        return launch_mix(0, 1, 64, nullptr, data.get(), static_cast<int>(value(1000)), index);
      case 93:
        return launch_mix(0, 1, 2000, stream, data.get(), 0, index);
      case 94:
        return observe(data.read());
      case 95:
        cudaMemcpyAsync(copy.data(), data.get(), 4 * sizeof(int), cudaMemcpyDeviceToHost, stream);
        cudaStreamSynchronize(stream);
        return observe(copy);
      case 96:
        cudaMemset2DAsync(data.get(), 64, static_cast<int>(value(256)), 8, 4, stream);
        return;
      case 97:
        return through_temporary(lanes_[index]);
      default:
        order(next.stream, stream);
        cudaMemcpyAsync(data.get(), next.data.get() + 9, 64, cudaMemcpyDeviceToDevice, stream);
        return order(stream, next.stream);
    }
  }

  void order(cudaStream_t first, cudaStream_t second) {
    cudaEventRecord(event_, first);
    cudaStreamWaitEvent(second, event_);
  }

  static void through_temporary(const Lane& lane) {
    void* temporary = nullptr;
    cudaMallocAsync(&temporary, 64, lane.stream);
    cudaMemcpyAsync(temporary, lane.data.get() + 30, 64, cudaMemcpyDeviceToDevice, lane.stream);
    cudaMemcpyAsync(lane.data.get(), temporary, 64, cudaMemcpyDeviceToDevice, lane.stream);
    cudaFreeAsync(temporary, lane.stream);
  }

  const unsigned seed_;
  const bool framed_;
  std::mt19937 values_;
  const std::array<cudart_lite::Scene, 2> scenes_;
  const std::array<Lane, kLanes> lanes_;
  cudaEvent_t event_ = nullptr;
  int* pinned_ = nullptr;
  std::vector<int> seen_;
};

void compare_programs(unsigned first_seed, unsigned count) {
  for (unsigned seed = first_seed; seed < first_seed + count; ++seed) {
    const std::vector<int> plain = RandomProgram(seed, false).run();
    EXPECT_TRUE(RandomProgram(seed, true).run() == plain) << "seed " << seed;
  }
}

// RANDOM_PROGRAMS=1000 makes a longer run.
unsigned program_count() {
  const char* wanted = getenv("RANDOM_PROGRAMS");
  return wanted != nullptr ? std::stoi(wanted) : 24;
}

TEST(RandomFrames, MatchPlainCalls) {
  const cudartLiteFrameCounters before = frame_counters();
  compare_programs(1, program_count());
  EXPECT_GT(frame_counters().patched, before.patched + program_count());
  EXPECT_GT(frame_counters().rebuilt, before.rebuilt + program_count());
}

TEST(RandomFrames, MatchPlainCallsOnSeveralThreads) {
  constexpr unsigned kThreads = 4;
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (unsigned i = 0; i < kThreads; ++i) {
    threads.emplace_back(compare_programs, 100000 * (i + 1), program_count() / kThreads);
  }
}

}  // namespace
