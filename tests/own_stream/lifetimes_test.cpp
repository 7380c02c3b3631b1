// When a scene's stream comes and goes.
#include <thread>

#include "tests/own_stream/fixture.h"

namespace {

TEST(Lifetimes, OnlyAFlaggedSceneHasOneAndOnlyTheSceneDestroysIt) {
  const cudart_lite::Scene scene = scene_with_own_stream();
  EXPECT_EQ(cudart_lite::Scene().stream(), nullptr);
  EXPECT_NE(scene.stream(), nullptr);
  EXPECT_EQ(info_of(scene).stream, scene.stream());
  EXPECT_FAILS(cudaStreamDestroy(scene.stream()), cudaErrorInvalidResourceHandle, "stream 0 of scene");
  const auto inside = scene.enter();
  EXPECT_FAILS(cudaStreamDestroy(nullptr), cudaErrorInvalidResourceHandle, "default stream");
  EXPECT_EQ(fall(), 1);
}

TEST(Lifetimes, ResettingTheSceneKeepsIt) {
  const cudart_lite::Scene scene = scene_with_own_stream();
  cudaStream_t before = scene.stream();
  const auto inside = scene.enter();
  EXPECT_OK(set_gravity(4));
  EXPECT_OK(cudaDeviceReset());
  EXPECT_EQ(scene.stream(), before);
  EXPECT_EQ(fall(), 1);
}

TEST(Lifetimes, ResettingThePrimaryContextGivesANewOne) {
  const cudart_lite::Scene scene = scene_with_own_stream();
  for (const bool host_asks_first : {true, false}) {
    {
      const auto inside = scene.enter();
      cudaStream_t lost = nullptr;
      ASSERT_OK(cudaStreamCreate(&lost));
      EXPECT_OK(cudaLaunchHostFunc(
          lost, [](void*) {}, nullptr));
    }
    ASSERT_OK(cudaSetDevice(0));
    ASSERT_OK(cudaDeviceReset());
    if (host_asks_first) {
      EXPECT_OK(cudaStreamQuery(scene.stream()));
    }
    const auto inside = scene.enter();
    EXPECT_EQ(fall(), 1);
    EXPECT_OK(cudaDeviceSynchronize());
  }
}

TEST(Lifetimes, ItEndsWithTheHostsContext) {
  CUcontext context = create_context();
  const cudart_lite::Scene scene = scene_with_own_stream(context);
  EXPECT_NE(scene.stream(), nullptr);
  ASSERT_EQ(cuCtxDestroy(context), CUDA_SUCCESS);
  EXPECT_EQ(info_of(scene).stream, nullptr);
}

TEST(Lifetimes, InAnotherContextStreamZeroIsThatContexts) {
  const cudart_lite::Scene scene = scene_with_own_stream();
  const auto inside = scene.enter();
  CUcontext context = create_context();
  {
    const DeviceInts ints;
    cudart_lite::Frame frame(nullptr);
    EXPECT_OK(cudaMemset(ints.get(), 1, ints.bytes()));
    EXPECT_OK(frame.end());
    EXPECT_EQ(ints.first(), 0x01010101);
  }
  ASSERT_EQ(cuCtxDestroy(context), CUDA_SUCCESS);
}

TEST(Lifetimes, TheHostMayDestroyItsStreamUnseenAfterTheSceneIsLeft) {
  const cudart_lite::Scene scene = scene_with_own_stream();
  const DeviceInts total;
  CUstream hosts = nullptr;
  ASSERT_EQ(cuStreamCreate(&hosts, CU_STREAM_DEFAULT), CUDA_SUCCESS);
  {
    const auto inside = scene.enter();
    launch_add(total.get(), 1, hosts);
  }
  ASSERT_EQ(cuStreamDestroy(hosts), CUDA_SUCCESS);
  const auto inside = scene.enter();
  EXPECT_EQ(total.first(), 1);
  EXPECT_OK(cudaDeviceSynchronize());
}

TEST(Lifetimes, TheSameHoldsOnceAThreadHasEndedInside) {
  const cudart_lite::Scene scene = scene_with_own_stream();
  const DeviceInts total;
  CUstream hosts = nullptr;
  ASSERT_EQ(cuStreamCreate(&hosts, CU_STREAM_DEFAULT), CUDA_SUCCESS);
  std::thread([&] {
    EXPECT_OK(cudartLiteScenePush(scene.handle()));
    launch_add(total.get(), 1, hosts);
  }).join();
  ASSERT_EQ(cuStreamDestroy(hosts), CUDA_SUCCESS);
  const auto inside = scene.enter();
  EXPECT_EQ(total.first(), 1);
  EXPECT_OK(cudaDeviceSynchronize());
}

TEST(Lifetimes, DestroyingAStreamCostsNothingForScenesThatNeverUsedIt) {
  using Clock = std::chrono::steady_clock;
  const auto shortest_destruction = [] {
    Clock::duration shortest = Clock::duration::max();
    for (int i = 0; i < 50; ++i) {
      std::optional<Stream> stream(std::in_place);
      const Clock::time_point start = Clock::now();
      stream.reset();
      shortest = std::min(shortest, Clock::now() - start);
    }
    return shortest.count();
  };
  const cudart_lite::Scene scene = scene_with_own_stream();
  const auto alone = shortest_destruction();
  const std::vector<cudart_lite::Scene> others(20'000);
  EXPECT_LT(shortest_destruction(), 20 * alone);
}

TEST(Lifetimes, NothingOutlivesTheScene) {
  const DeviceInts total;
  if (!is_simulated()) GTEST_SKIP() << "it needs the simulator's controls";
  const auto live = [] { return SIMULATOR(Live)("streams") + SIMULATOR(Live)("events"); };
  const size_t before = live();
  {
    const cudart_lite::Scene scene = scene_with_own_stream();
    const auto inside = scene.enter();
    const cudart_lite::Frame frame(nullptr);
    launch_add(total.get(), 1, Stream());
    for (int i = 0; i < 20; ++i) launch_add(total.get(), 1);
    EXPECT_OK(cudaDeviceSynchronize());
  }
  for (const char* function : {"cuStreamCreate", "cuEventCreate"}) {
    SIMULATOR(Inject)(function, 1, CUDA_ERROR_OUT_OF_MEMORY, false);
    EXPECT_FAILS(scene_with_own_stream().error(), cudaErrorMemoryAllocation);
  }
  EXPECT_EQ(live(), before);
  EXPECT_EQ(total.first(), 21);
}

}  // namespace
