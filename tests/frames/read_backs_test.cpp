// Read-backs that follow each other watch for their bytes, and still do all that the driver's wait would.
#include <array>
#include <numeric>
#include <thread>

#include "tests/frames/fixture.h"

namespace {

// Rounds on the legacy stream, beside the blocking `stream_`.
class ReadBacks : public Steps {
 protected:
  static constexpr int kDataWords = 128;

  void SetUp() override {
    Steps::SetUp();
    if (is_simulated()) SIMULATOR(RunAhead)(true);
    data_.emplace(kDataWords);
    // So that frames record these kernels, and have their graphs.
    for (int i = 0; i < kWarmSteps; ++i) step(nullptr, [&] { rounds(4); });
  }

  void rounds(int count) {
    for (int i = 0; i < count; ++i) {
      launch_add(data_->get(), 1, nullptr);
      int seen = 0;
      EXPECT_OK(cudaMemcpy(&seen, data_->get(), sizeof seen, cudaMemcpyDeviceToHost));
      EXPECT_EQ(seen, ++total_);
    }
  }

  static cudaMemPool_t default_pool() {
    cudaMemPool_t pool = nullptr;
    EXPECT_OK(cudaDeviceGetDefaultMemPool(&pool, 0));
    return pool;
  }

  static void use_pooled_memory() {
    void* scratch = nullptr;
    ASSERT_OK(cudaMallocAsync(&scratch, 1 << 20, nullptr));
    launch_add(static_cast<int*>(scratch), 1, nullptr);
    ASSERT_OK(cudaFreeAsync(scratch, nullptr));
  }

  // `fault` launches a kernel that fails.
  void expect_fault(const std::function<void()>& fault, cudaError_t wanted) {
    skips_clean_up_ = true;
    ASSERT_OK(cudartLiteFrameBegin(frame_for(nullptr)));
    rounds(4);
    fault();
    int seen = 0;
    EXPECT_FAILS(cudaMemcpy(&seen, data_->get(), sizeof seen, cudaMemcpyDeviceToHost), wanted);
    cudartLiteFrameEnd(frame_for(nullptr));
  }

  std::optional<DeviceInts> data_;
  int total_ = 0;
};

TEST_P(ReadBacks, BringEveryByteAndNoMore) {
  constexpr uint8_t kUntouched = 0xEE;
  std::array<uint8_t, kDataWords * sizeof(int)> sent{};
  auto* const bytes = reinterpret_cast<uint8_t*>(data_->get());
  step(nullptr, [&] {
    for (const size_t size : {4, 1, 2, 3, 31, 33, 255, 256, 257, 500, 8}) {
      for (const size_t offset : {0, 1, 6}) {
        std::iota(sent.begin(), sent.end(), static_cast<uint8_t>(size * offset));
        ASSERT_OK(cudaMemcpyAsync(bytes, sent.data(), sent.size(), cudaMemcpyHostToDevice, nullptr));
        std::vector<uint8_t> seen(size + 1, kUntouched);
        ASSERT_OK(cudaMemcpy(seen.data(), bytes + offset, size, cudaMemcpyDeviceToHost));
        EXPECT_TRUE(std::equal(seen.begin(), seen.end() - 1, sent.begin() + offset)) << size << " at " << offset;
        EXPECT_EQ(seen.back(), kUntouched);
      }
    }
  });
}

TEST_P(ReadBacks, ShowTheHostWhatEarlierKernelsWroteToItsMemory) {
  const int count = is_simulated() ? 20 : 20'000;
  step(nullptr, [&] {
    for (int value = 1; value <= count && !HasFailure(); ++value) {
      launch_spread(words_, kWords, value, nullptr);
      int seen = 0;
      ASSERT_OK(cudaMemcpy(&seen, data_->get(), sizeof seen, cudaMemcpyDeviceToHost));
      ASSERT_EQ(words_[kWords - 1], value);
      ASSERT_EQ(std::count(words_, words_ + kWords, value), ptrdiff_t{kWords});
    }
  });
}

TEST_P(ReadBacks, LeaveTheStreamIdle) {
  for (int i = 0; i < 50; ++i) {
    step(nullptr, [&] {
      rounds(3);
      EXPECT_OK(cudaStreamQuery(nullptr));
      rounds(3);
      std::jthread([] { EXPECT_OK(cudaStreamQuery(nullptr)); }).join();
      rounds(3);
      EXPECT_OK(cudartLiteFrameFlush(frame_for(nullptr)));
      EXPECT_EQ(cuStreamQuery(nullptr), CUDA_SUCCESS);
      rounds(3);
    });
    EXPECT_EQ(cuStreamQuery(nullptr), CUDA_SUCCESS);
  }
}

TEST_P(ReadBacks, OnABlockingStreamLeaveTheLegacyStreamIdle) {
  for (int i = 0; i < 50; ++i) {
    step([&] {
      for (int seen = 0, round = 0; round < 3; ++round) {
        add(1);
        ASSERT_OK(cudaMemcpyAsync(&seen, data_->get(), sizeof seen, cudaMemcpyDeviceToHost, stream_));
      }
      EXPECT_OK(cudaStreamQuery(nullptr));
    });
  }
}

TEST_P(ReadBacks, PrintWhatKernelsHavePrinted) {
  std::string wanted;
  testing::internal::CaptureStdout();
  step(nullptr, [&] {
    for (int i = 0; i < 8; ++i) {
      rounds(3);
      launch_say(i, i % 2 == 0 ? nullptr : stream_);
      rounds(1);
      printf("host %d\n", i);
      wanted += "device " + std::to_string(i) + "\nhost " + std::to_string(i) + "\n";
    }
  });
  std::string printed = testing::internal::GetCapturedStdout();
  std::erase(printed, '\r');
  EXPECT_EQ(printed, wanted);
}

TEST_P(ReadBacks, ReportAStrayStore) {
  int* const nowhere = reinterpret_cast<int*>(uintptr_t{1} << 20);
  launch_spread(words_, 16, 0, nullptr);
  step(nullptr, [&] { launch_spread(words_, 16, 0, nullptr); });
  expect_fault([&] { launch_spread(nowhere, 16, 0, nullptr); }, cudaErrorIllegalAddress);
}

TEST_P(ReadBacks, ReportATrap) {
  step(nullptr, [] { launch_trap_if(false, nullptr); });
  expect_fault([] { launch_trap_if(true, nullptr); }, cudaErrorLaunchFailure);
}

TEST_P(ReadBacks, WaitForASlowKernel) {
  step(nullptr, [&] {
    for (int i = 0; i < 3; ++i) {
      rounds(3);
      launch_slow_store(data_->get(), total_ += 100, nullptr);
      rounds(1);
    }
  });
}

TEST_P(ReadBacks, LeaveAPoolItsMemory) {
  const auto reserved = [] {
    uint64_t bytes = 0;
    EXPECT_OK(cudaMemPoolGetAttribute(default_pool(), cudaMemPoolAttrReservedMemCurrent, &bytes));
    return bytes;
  };
  step(nullptr, [&] {
    for (int i = 0; i < 3; ++i) {
      use_pooled_memory();
      rounds(2);
      EXPECT_NE(reserved(), 0U);
    }
  });
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(reserved(), 0U);
  EXPECT_TRUE(report_says("cudaMemPoolAttrReleaseThreshold"));
}

TEST_P(ReadBacks, AreRecordedBesideAPoolThatKeepsItsMemory) {
  uint64_t all = UINT64_MAX;
  ASSERT_OK(cudaMemPoolSetAttribute(default_pool(), cudaMemPoolAttrReleaseThreshold, &all));
  step(nullptr, [&] { rounds(1); });  // the first launch after a setting is not recorded
  const cudartLiteFrameCounters before = frame_counters();
  step(nullptr, [&] {
    use_pooled_memory();
    rounds(2);
  });
  EXPECT_EQ(counted_since(before).passedThrough, 0U);
}

TEST_P(ReadBacks, AskNothingOfAPoolThatSpoilsACapture) {
  // Gives what the free and the capture's end return.
  const auto free_beside_capture = [&] {
    const Stream captured(cudaStreamNonBlocking);
    void* scratch = nullptr;
    cudaGraph_t graph = nullptr;
    EXPECT_OK(cudaMallocAsync(&scratch, 256, stream_));
    EXPECT_OK(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
    const std::array results{cudaFreeAsync(scratch, stream_), cudaStreamEndCapture(captured, &graph)};
    if (graph != nullptr) cudaGraphDestroy(graph);
    cudaGetLastError();
    return results;
  };
  const auto without_frames = free_beside_capture();
  step([&] { EXPECT_EQ(free_beside_capture(), without_frames); });
}

TEST_P(ReadBacks, LetMemoryBeFreedAfterItsPool) {
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  cudaMemPool_t pool = nullptr;
  void* scratch = nullptr;
  ASSERT_OK(cudaMemPoolCreate(&pool, &properties));
  ASSERT_OK(cudaMallocFromPoolAsync(&scratch, 256, pool, stream_));
  ASSERT_OK(cudaMemPoolDestroy(pool));
  step([&] { EXPECT_OK(cudaFreeAsync(scratch, stream_)); });
}

TEST_P(ReadBacks, ServeSeveralThreadsOnOneStream) {
  step(nullptr, [&] {
    std::array<std::jthread, 3> threads;
    for (size_t slot = 0; slot < threads.size(); ++slot) {
      threads[slot] = std::jthread([word = data_->get() + 1 + slot] {
        for (int seen = 0, round = 1; round <= 100; ++round) {
          launch_add(word, 1, nullptr);
          ASSERT_OK(cudaMemcpy(&seen, word, sizeof seen, cudaMemcpyDeviceToHost));
          ASSERT_EQ(seen, round);
        }
      });
    }
    rounds(100);
  });
}

FOR_BOTH_KINDS(ReadBacks);

class SimulatedReadBacks : public ReadBacks {
 protected:
  // How often ten rounds wait in the driver, if `between` comes before each.
  uint64_t waits_with(const std::function<void()>& between) {
    const uint64_t before = SIMULATOR(Calls)("cuStreamSynchronize");
    step(nullptr, [&] {
      for (int i = 0; i < 10; ++i) {
        between();
        rounds(1);
      }
    });
    return SIMULATOR(Calls)("cuStreamSynchronize") - before;
  }
};

TEST_P(SimulatedReadBacks, OnlyTheFirstWaitsInTheDriver) {
  const Stream apart(cudaStreamNonBlocking);
  EXPECT_EQ(waits_with([] {}), 1U);
  EXPECT_EQ(waits_with([&] { launch_say(0, apart); }), 1U);
}

TEST_P(SimulatedReadBacks, AllWaitThereAfterWorkThatMayPrint) {
  cudaEvent_t event = nullptr;
  ASSERT_OK(cudaEventCreate(&event));
  EXPECT_EQ(waits_with([] { launch_say(0, nullptr); }), 10U);
  EXPECT_EQ(waits_with([&] { launch_say(0, stream_); }), 10U);
  EXPECT_EQ(waits_with([&] { cudaStreamWaitEvent(nullptr, event, 0); }), 10U);
  EXPECT_EQ(waits_with([] { cudartLiteFrameFlush(frame_for(nullptr)); }), 10U);
  EXPECT_OK(cudaEventDestroy(event));
}

TEST_P(SimulatedReadBacks, AllWaitThereIfTheContextDoesNotSpin) {
  for (const unsigned flags : {cudaDeviceScheduleBlockingSync, cudaDeviceScheduleYield}) {
    ASSERT_OK(cudaSetDeviceFlags(flags));
    step(nullptr, [&] { rounds(1); });  // the first launch after a setting is not recorded
    EXPECT_EQ(waits_with([] {}), 10U);
  }
}

TEST_P(SimulatedReadBacks, AllWaitThereIfTheStreamDoesNotSpin) {
  for (const cudaSynchronizationPolicy policy : {cudaSyncPolicyBlockingSync, cudaSyncPolicyYield, cudaSyncPolicySpin}) {
    cudaStreamAttrValue value{};
    value.syncPolicy = policy;
    ASSERT_OK(cudaStreamSetAttribute(nullptr, cudaStreamAttributeSynchronizationPolicy, &value));
    EXPECT_EQ(waits_with([] {}), policy == cudaSyncPolicySpin ? 1U : 10U) << policy;
  }
}

// What the kernel has printed is still in the driver.
TEST_P(SimulatedReadBacks, OneAfterAFailedOneWaitsThere) {
  launch_say(0, nullptr);
  step(nullptr, [] { launch_say(0, nullptr); });
  step(nullptr, [&] {
    launch_say(1, nullptr);
    SIMULATOR(Inject)("cuStreamSynchronize", 1, CUDA_ERROR_OUT_OF_MEMORY, false);
    int seen = 0;
    EXPECT_FAILS(cudaMemcpy(&seen, data_->get(), sizeof seen, cudaMemcpyDeviceToHost), cudaErrorMemoryAllocation);
    const uint64_t before = SIMULATOR(Calls)("cuStreamSynchronize");
    rounds(1);
    EXPECT_EQ(SIMULATOR(Calls)("cuStreamSynchronize") - before, 1U);
  });
}

TEST_P(SimulatedReadBacks, OneWhoseBytesAreLateWaitsThere) {
  SIMULATOR(RunAhead)(false);
  EXPECT_EQ(waits_with([] {}), 10U);
}

FOR_BOTH_KINDS(SimulatedReadBacks);

}  // namespace
