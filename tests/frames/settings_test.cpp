// A graph keeps the settings that it was built with, and a frame must not let that show.
#include "tests/frames/fixture.h"

namespace {

using Settings = Steps;
using MeasuredSettings = Steps;
using Environment = ColdSteps;

class SimulatedSettings : public StepsOnSimulator {
 protected:
  using Seen = cudartLiteSimulatorKernelSettings;

  Seen last_add() {
    Seen seen{};
    EXPECT_OK(cudaStreamSynchronize(stream_));
    EXPECT_TRUE(SIMULATOR(LastKernel)("add", &seen));
    return seen;
  }

  // With warm graphs, makes the change. Steps of the old length and of new ones must then run as a plain launch does.
  void expect_followed(const std::function<cudaError_t()>& change) {
    const auto tied = [](const Seen& seen) {
      return std::tuple(seen.carve_out, seen.cache_config, seen.window, seen.synchronization_domain, seen.priority);
    };
    for (int length = 1; length <= 12; ++length) step([&] { add(1, length); });
    warm_up([&] { add(1, 8); });
    const Seen before = last_add();
    ASSERT_OK(change());
    add(1);
    const Seen plain = last_add();
    ASSERT_NE(tied(plain), tied(before));
    for (const int length : {8, 8, 5, 11, 8, 8, 8, 3}) {
      step([&] { add(1, length); });
      EXPECT_EQ(tied(last_add()), tied(plain)) << length << " launches";
    }
  }

  cudaStreamAttrValue window(size_t bytes) const {
    cudaStreamAttrValue value{};
    value.accessPolicyWindow = {words_, bytes, 1, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
    return value;
  }
};

TEST_P(Settings, ANewStackSizeHoldsAtOnce) {
  int depth = 2;
  const auto body = [&] { add(0, 3), launch_recursion(words_, depth, stream_); };
  warm_up(body);
  for (const size_t bytes : {32768, 16384}) {
    ASSERT_OK(cudaDeviceSetLimit(cudaLimitStackSize, bytes));
    for (depth = 60; depth < 60 + kWarmSteps; ++depth) {
      step(body);
      ASSERT_EQ(word(), depth * (depth + 1) / 2);
    }
    EXPECT_TRUE(is_cached(body));
  }
}

TEST_P(Settings, TheStackSizeMayChangeInMidFrame) {
  for (int i = 0; i < 12; ++i) {
    step([&] {
      add(1, 4);
      if (i % 4 == 3) cudaDeviceSetLimit(cudaLimitStackSize, 16384 + 1024 * i);
      launch_recursion(words_ + 1, i < 3 ? 1 : 60, stream_);
      add(1, 4);
    });
  }
  EXPECT_EQ(word(0), 96);
  EXPECT_EQ(word(1), 1830);
}

// As an engine that also uses the driver API, or another runtime in the process, may do.
TEST_P(Settings, TheHostMayChangeTheStackSizeBetweenFrames) {
  warm_up([&] { add(0, 3), launch_recursion(words_, 2, stream_); });
  ASSERT_EQ(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 32768), CUDA_SUCCESS);
  step([&] { add(0, 3), launch_recursion(words_, 60, stream_); });
  EXPECT_EQ(word(), 1830);
}

TEST_P(Settings, OneKernelsAttributeLeavesTheOthersRecorded) {
  const auto body = [&] {
    for (int stage = 0; stage < kStages; ++stage) launch_stage(stage, words_, stream_);
  };
  warm_up(body);
  for (int i = 0; i < 5; ++i) {
    ASSERT_OK(cudaFuncSetAttribute(bounded_kernel(), cudaFuncAttributeMaxDynamicSharedMemorySize, 65536 + i / 3));
    EXPECT_TRUE(is_cached(body)) << i;
  }
}

TEST_P(Settings, ALoweredSharedMemoryLimitRefusesTheLaunchAtTheCall) {
  int amount = 1;
  void* arguments[] = {&words_, &amount};
  const auto launch = [&] { return cudaLaunchKernel(add_kernel(), 1, 1, arguments, 60000, stream_); };
  ASSERT_OK(cudaFuncSetAttribute(add_kernel(), cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
  warm_up([&] { EXPECT_OK(launch()); });
  step([&] {
    EXPECT_OK(launch());
    EXPECT_OK(cudaFuncSetAttribute(add_kernel(), cudaFuncAttributeMaxDynamicSharedMemorySize, 1000));
    EXPECT_FAILS(launch(), cudaErrorInvalidValue);
  });
  EXPECT_EQ(word(), kWarmSteps + 1);
}

TEST_P(SimulatedSettings, AKernelsCarveOut) {
  expect_followed(
      [] { return cudaFuncSetAttribute(add_kernel(), cudaFuncAttributePreferredSharedMemoryCarveout, 50); });
  EXPECT_TRUE(is_cached([&] { add(1, 8); }));
}

TEST_P(SimulatedSettings, AKernelsCacheConfiguration) {
  expect_followed([] { return cudaFuncSetCacheConfig(add_kernel(), cudaFuncCachePreferL1); });
}

TEST_P(SimulatedSettings, ACarveOutThatIsSetThroughAHandle) {
  cudaFunction_t function = nullptr;
  ASSERT_OK(cudaGetFuncBySymbol(&function, add_kernel()));
  expect_followed([&] { return cudaFuncSetAttribute(function, cudaFuncAttributePreferredSharedMemoryCarveout, 25); });
#if CUDART_VERSION >= 12010
  cudaKernel_t kernel = nullptr;
  ASSERT_OK(cudaGetKernel(&kernel, add_kernel()));
  expect_followed([&] { return cudaFuncSetCacheConfig(static_cast<const void*>(kernel), cudaFuncCachePreferL1); });
#endif
}

TEST_P(SimulatedSettings, TheDevicesCacheConfiguration) {
  expect_followed([] { return cudaDeviceSetCacheConfig(cudaFuncCachePreferShared); });
}

TEST_P(SimulatedSettings, AStreamsWindowComesAndGoes) {
  for (const size_t bytes : {64, 0}) {
    const cudaStreamAttrValue value = window(bytes);
    expect_followed([&] { return cudaStreamSetAttribute(stream_, cudaStreamAttributeAccessPolicyWindow, &value); });
  }
}

TEST_P(SimulatedSettings, AWindowThatIsCopiedFromAnotherStream) {
  const Stream other;
  const cudaStreamAttrValue value = window(64);
  ASSERT_OK(cudaStreamSetAttribute(other, cudaStreamAttributeAccessPolicyWindow, &value));
  expect_followed([&] { return cudaStreamCopyAttributes(stream_, other); });
}

TEST_P(SimulatedSettings, AWindowStaysWithItsStream) {
  const Stream windowed;
  const cudaStreamAttrValue value = window(64);
  ASSERT_OK(cudaStreamSetAttribute(windowed, cudaStreamAttributeAccessPolicyWindow, &value));
  for (int i = 0; i < 2 * kWarmSteps; ++i) {
    step(windowed, [&] {
      for (int launches = 0; launches < 8; ++launches) launch_add(words_, 1, windowed);
    });
    ASSERT_OK(cudaStreamSynchronize(windowed));
    EXPECT_EQ(last_add().window, words_);
    step([&] { add(1, 8); });
    EXPECT_EQ(last_add().window, nullptr);
  }
}

#if CUDART_VERSION >= 12000
TEST_P(SimulatedSettings, AStreamsDomainAndPriority) {
  cudaStreamAttrValue value{};
  value.memSyncDomain = cudaLaunchMemSyncDomainRemote;
  expect_followed([&] { return cudaStreamSetAttribute(stream_, cudaLaunchAttributeMemSyncDomain, &value); });
  value.priority = -2;
  expect_followed([&] { return cudaStreamSetAttribute(stream_, cudaLaunchAttributePriority, &value); });
}
#endif

TEST_P(SimulatedSettings, ALaunchsAttributesAreItsOwn) {
  int amount = 1;
  void* arguments[] = {&words_, &amount};
  cudaLaunchAttribute attributes[2] = {};
  attributes[0].id = cudaLaunchAttributeAccessPolicyWindow;
  attributes[1].id = cudaLaunchAttributePriority;
  for (int i = 0; i < 60; ++i) {
    const auto count = static_cast<unsigned>(i / 10 % 3);
    attributes[0].val.accessPolicyWindow = window(64).accessPolicyWindow;
    attributes[0].val.accessPolicyWindow.base_ptr = words_ + i / 5;
    attributes[1].val.priority = -1 - i / 5 % 2;
    const cudaLaunchConfig_t config = {1, 1, 0, stream_, attributes, count};
    step([&] { add(1, 3), cudaLaunchKernelExC(&config, add_kernel(), arguments); });
    EXPECT_EQ(last_add().window, count >= 1 ? words_ + i / 5 : nullptr) << i;
    EXPECT_EQ(last_add().priority, count == 2 ? attributes[1].val.priority : 0) << i;
  }
}

TEST_P(MeasuredSettings, TheCarveOutDecidesHowManyBlocksShareAMultiprocessor) {
  NEEDS_GPU("simulated blocks run one at a time");
  const DeviceInts counts(kMostMultiprocessors + 1);
  const auto crowd = [&] {
    cudaMemsetAsync(counts.get(), 0, counts.bytes(), stream_), launch_crowd(counts.get(), stream_);
  };
  const std::function<cudaError_t(bool)> changes[] = {
      [](bool more) { return cudaDeviceSetCacheConfig(more ? cudaFuncCachePreferShared : cudaFuncCachePreferL1); },
      [](bool more) {
        return cudaFuncSetCacheConfig(crowd_kernel(), more ? cudaFuncCachePreferShared : cudaFuncCachePreferL1);
      },
      [](bool more) {
        return cudaFuncSetAttribute(crowd_kernel(), cudaFuncAttributePreferredSharedMemoryCarveout, more ? 100 : 0);
      }};
  for (const auto& change : changes) {
    for (const bool more : {false, true}) {
      ASSERT_OK(change(more));
      crowd();
      const int plain = counts.read().back();
      ASSERT_EQ(plain > 2, more) << plain;
      for (int i = 0; i < kWarmSteps; ++i) {
        step(crowd);
        EXPECT_EQ(counts.read().back(), plain) << "change " << &change - changes << ", step " << i;
      }
      // Sequences that never repeat, where nodes that were other kernels become this one.
      for (int i = 0; i < 12; ++i) {
        step([&] {
          for (int place = 0; place < 4; ++place) place == i % 4 ? crowd() : launch_stage(place + i, words_, stream_);
        });
        EXPECT_EQ(counts.read().back(), plain) << "change " << &change - changes << ", sequence " << i;
      }
    }
  }
}

TEST_P(MeasuredSettings, AStreamsWindowKeepsItsDataInTheCache) {
  NEEDS_GPU("no cache is simulated");
  constexpr size_t kHot = size_t{1} << 20;
  constexpr size_t kCold = size_t{64} << 20;
  const DeviceInts hot(kHot);
  const DeviceInts cold(kCold);
  const auto touch = [&] {
    for (int i = 0; i < 4; ++i) launch_sweep(hot.get(), kHot, stream_);
  };
  const auto cycles_after = [&](const std::function<void()>& body) {
    EXPECT_OK(cudaCtxResetPersistingL2Cache());
    for (int i = 0; i < 3; ++i) launch_sweep(cold.get(), kCold, nullptr);
    body();
    for (int i = 0; i < 3; ++i) launch_sweep(cold.get(), kCold, nullptr);
    launch_latency(hot.get(), kHot, words_, nullptr);
    EXPECT_OK(cudaDeviceSynchronize());
    return words_[0];
  };
  ASSERT_OK(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 16 << 20));
  warm_up(touch);
  const int evicted = cycles_after(touch);
  cudaStreamAttrValue value{};
  value.accessPolicyWindow = {hot.get(), hot.bytes(), 1, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
  ASSERT_OK(cudaStreamSetAttribute(stream_, cudaStreamAttributeAccessPolicyWindow, &value));
  const int kept = cycles_after(touch);
  if (kept * 100 > evicted * 85) GTEST_SKIP() << "the window does not show: " << kept << " cycles against " << evicted;
  for (int i = 0; i < kWarmSteps; ++i) EXPECT_LT(cycles_after([&] { step(touch); }), (kept + evicted) / 2) << i;
  EXPECT_OK(cudaCtxResetPersistingL2Cache());
}

TEST_P(Environment, BlockingLaunchesAreDoneAtTheirReturn) {
  setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
  start();
  NEEDS_GPU("simulated launches never block");
  for (int i = 1; i <= kWarmSteps; ++i) {
    step([&] {
      launch_slow_store(words_, i, stream_);
      EXPECT_EQ(words_[0], i);
    });
  }
}

FOR_BOTH_KINDS(Settings);
FOR_BOTH_KINDS(SimulatedSettings);
FOR_BOTH_KINDS(MeasuredSettings);
FOR_BOTH_KINDS(Environment);

}  // namespace
