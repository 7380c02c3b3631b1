// Private instances: creating, entering, preparing, resetting and destroying scenes.
#include <mutex>
#include <thread>

#include "tests/support/scenes.h"

using cudart_lite::Scene;

namespace {

cudartLiteScene_t scene_now() {
  cudartLiteScene_t scene = nullptr;
  EXPECT_OK(cudartLiteSceneGetCurrent(&scene));
  return scene;
}

TEST(Scenes, HaveTheirOwnVariables) {
  const Scene earth("earth");
  const Scene moon("moon");
  ASSERT_OK(set_gravity(7));
  const int steps_outside = read_int(steps_symbol());
  {
    const auto on_earth = earth.enter();
    EXPECT_EQ(fall(), 1);
    EXPECT_OK(set_gravity(98));
    {
      const auto on_moon = moon.enter();
      EXPECT_OK(set_gravity(16));
      EXPECT_EQ(fall(), 16);
      EXPECT_EQ(read_int(steps_symbol()), 1);
      EXPECT_EQ(scene_now(), moon.handle());
    }
    EXPECT_EQ(fall(), 98);
    EXPECT_EQ(read_int(steps_symbol()), 2);
  }
  EXPECT_EQ(scene_now(), nullptr);
  EXPECT_EQ(read_int(steps_symbol()), steps_outside);
  EXPECT_EQ(fall(), 7);
}

TEST(Scenes, HaveTheirOwnManagedVariables) {
  host_score() = 500;
  const Scene scene;
  const auto inside = scene.enter();
  int* score = scene.variable<int>("score").address();
  ASSERT_NE(score, nullptr);
  *score = 40;
  fall();
  EXPECT_EQ(*score, 41);
  EXPECT_EQ(read_int(&host_score()), 41);
  EXPECT_EQ(host_score(), 500);
}

TEST(Scenes, HaveTheirOwnFunctionAttributes) {
  const auto shared_limit = [] {
    cudaFuncAttributes attributes{};
    EXPECT_OK(cudaFuncGetAttributes(&attributes, fall_kernel()));
    return attributes.maxDynamicSharedSizeBytes;
  };
  const int outside = shared_limit();
  const Scene scene;
  {
    const auto inside = scene.enter();
    EXPECT_OK(cudaFuncSetAttribute(fall_kernel(), cudaFuncAttributeMaxDynamicSharedMemorySize, 1000));
    EXPECT_EQ(shared_limit(), 1000);
  }
  EXPECT_EQ(shared_limit(), outside);
}

TEST(Scenes, GraphsHoldTheKernelsOfTheSceneTheyWereMadeIn) {
  const Scene scene;
  const Stream stream;
  const DeviceInts out;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  {
    const auto inside = scene.enter();
    EXPECT_OK(set_gravity(33));
    ASSERT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch_fall(out.get(), stream);
    ASSERT_OK(cudaStreamEndCapture(stream, &graph));
    cudaGraphNode_t node = nullptr;
    size_t count = 1;
    cudaKernelNodeParams parameters{};
    EXPECT_OK(cudaGraphGetNodes(graph, &node, &count));
    EXPECT_OK(cudaGraphKernelNodeGetParams(node, &parameters));
    EXPECT_EQ(parameters.func, fall_kernel());
  }
  ASSERT_OK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  EXPECT_OK(cudaGraphLaunch(executable, stream));
  EXPECT_EQ(out.first(), 33);
  EXPECT_OK(cudaGraphExecDestroy(executable));
  EXPECT_OK(cudaGraphDestroy(graph));
}

TEST(Scenes, LiveInTheHostsContextAndRestoreTheThreads) {
  ASSERT_OK(cudaFree(nullptr));
  CUcontext primary = context_now();
  CUcontext own = create_context();
  {
    const Scene scene;
    ASSERT_EQ(cuCtxPopCurrent(nullptr), CUDA_SUCCESS);
    EXPECT_EQ(info_of(scene).context, own);
    {
      const auto inside = scene.enter();
      EXPECT_OK(cudaSetDevice(0));
      EXPECT_EQ(context_now(), own);
      EXPECT_EQ(fall(), 1);

      ASSERT_EQ(cuCtxPushCurrent(primary), CUDA_SUCCESS);
      EXPECT_FAILS(set_gravity(2), cudaErrorIllegalState, "another context");
      ASSERT_EQ(cuCtxPopCurrent(nullptr), CUDA_SUCCESS);
    }
    EXPECT_EQ(context_now(), primary);
    EXPECT_EQ(cuCtxDestroy(own), CUDA_SUCCESS);
    EXPECT_FAILS(cudartLiteScenePush(scene.handle()), cudaErrorContextIsDestroyed, "destroyed");
  }
  EXPECT_OK(cudaGetLastError());
}

TEST(Scenes, AreSharedByThreads) {
  constexpr int kThreads = 4;
  const Scene scene;
  std::vector<std::jthread> threads(kThreads);
  std::mutex one_at_a_time;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      EXPECT_OK(cudartLiteScenePush(scene.handle()));  // the thread's end pops it
      const std::lock_guard lock(one_at_a_time);
      fall();
    });
  }
  threads.clear();
  const auto inside = scene.enter();
  EXPECT_EQ(read_int(steps_symbol()), kThreads);
}

TEST(Scenes, CannotBeDestroyedWhileEntered) {
  cudartLiteScene_t scene = nullptr;
  ASSERT_OK(cudartLiteSceneCreate(&scene, nullptr));
  ASSERT_OK(cudartLiteScenePush(scene));
  EXPECT_FAILS(cudartLiteSceneDestroy(scene), cudaErrorIllegalState, "still entered");
  std::jthread([&] { EXPECT_FAILS(cudartLiteSceneDestroy(scene), cudaErrorIllegalState, "still entered"); }).join();
  EXPECT_EQ(fall(), 1);
  EXPECT_OK(cudartLiteScenePop());
  EXPECT_FAILS(cudartLiteScenePop(), cudaErrorIllegalState, "not inside a scene");
  EXPECT_OK(cudartLiteSceneDestroy(scene));
}

TEST(Scenes, DestructionWaitsForTheirWork) {
  const Stream stream(cudaStreamNonBlocking);
  int* out = nullptr;
  ASSERT_OK(cudaHostAlloc(reinterpret_cast<void**>(&out), sizeof *out, cudaHostAllocMapped));
  *out = 0;
  {
    const Scene scene;
    const auto inside = scene.enter();
    launch_fall(out, stream);
  }
  EXPECT_EQ(*out, 1);
  EXPECT_OK(cudaFreeHost(out));
}

TEST(Scenes, StaleAndNullHandlesAreErrors) {
  cudartLiteScene_t stale = Scene().handle();
  const Scene newer;
  for (cudartLiteScene_t handle : {stale, cudartLiteScene_t{}}) {
    cudartLiteSceneInfo info{};
    info.size = sizeof info;
    const void* symbol = nullptr;
    for (const cudaError_t result :
         {cudartLiteScenePush(handle), cudartLiteSceneDestroy(handle), cudartLiteScenePrepare(handle),
          cudartLiteSceneGetInfo(handle, &info), cudartLiteSceneSetLoadPolicy(handle, cudartLiteLoadAllow),
          cudartLiteSceneFindSymbol(handle, cudartLiteSymbolKernel, "add", &symbol),
          cudartLiteSceneAddImage(handle, "", "x", 1, nullptr), cudartLiteSceneRemoveImage(handle, 1),
          cudartLiteSceneReloadImage(handle, 1, "x", 1)}) {
      EXPECT_FAILS(result, cudaErrorInvalidResourceHandle, "the scene");
    }
  }
}

TEST(Scenes, CheckTheirOptions) {
  const auto create = [](auto change) {
    cudartLiteSceneOptions options{};
    options.size = sizeof options;
    change(options);
    cudartLiteScene_t scene = nullptr;
    const cudaError_t error = cudartLiteSceneCreate(&scene, &options);
    return error == cudaSuccess ? cudartLiteSceneDestroy(scene) : error;
  };
  EXPECT_FAILS(cudartLiteSceneCreate(nullptr, nullptr), cudaErrorInvalidValue, "null");
  EXPECT_FAILS(create([](auto& options) { options.size = 0; }), cudaErrorInvalidValue, "sizeof");
  EXPECT_FAILS(create([](auto& options) { options.flags = 64; }), cudaErrorInvalidValue, "flags");
  EXPECT_FAILS(create([](auto& options) { options.flags = cudartLiteSceneOnDevice, options.device = 99; }),
               cudaErrorInvalidDevice, "99");
  // A caller that was built against a shorter struct.
  EXPECT_OK(create([](auto& options) { options.size = offsetof(cudartLiteSceneOptions, device), options.flags = 64; }));
}

TEST(Scenes, LoadOnlyWhatIsUsed) {
  const Scene scene("lazy");
  EXPECT_STREQ(info_of(scene).name, "lazy");
  const auto inside = scene.enter();
  EXPECT_EQ(info_of(scene).loadedImages, 0U);
  fall();
  EXPECT_EQ(info_of(scene).loadedImages, 1U);
  EXPECT_OK(scene.prepare());
  EXPECT_EQ(info_of(scene).loadedImages, 2U);
}

TEST(Scenes, ReportOrRefuseLateLoads) {
  const Scene scene("strict");
  const auto inside = scene.enter();
  const DeviceInts total;
  const void* chosen = fall_kernel();
  ASSERT_OK(cudartLiteScenePrepareKernels(scene.handle(), &chosen, 1));
  ASSERT_OK(cudartLiteSceneSetLoadPolicy(scene.handle(), cudartLiteLoadRefuse));
  EXPECT_OK(set_gravity(3));
  EXPECT_EQ(fall(), 3);
  launch_add(total.get(), 1);
  EXPECT_FAILS(cudaGetLastError(), cudaErrorNotPermitted, "strict", "add");

  const LogCapture warnings(cudartLiteLogWarning);
  ASSERT_OK(cudartLiteSceneSetLoadPolicy(scene.handle(), cudartLiteLoadReport));
  launch_add(total.get(), 10);
  launch_add(total.get(), 100);
  EXPECT_EQ(total.first(), 110);
  EXPECT_EQ(warnings.count("loading add late"), 1U);
  EXPECT_EQ(info_of(scene).lateLoads, 2U);
}

TEST(Scenes, NeedNoLoadAfterPrepare) {
  const Scene scene;
  ASSERT_OK(scene.prepare());
  ASSERT_OK(cudartLiteSceneSetLoadPolicy(scene.handle(), cudartLiteLoadRefuse));
  const auto inside = scene.enter();
  const DeviceInts data(kMixInts);
  for (int variant = 0; variant < 3; ++variant) launch_mix(variant, 1, 32, nullptr, data.get(), 0);
  EXPECT_EQ(fall(), 1);
  EXPECT_EQ(info_of(scene).lateLoads, 0U);
}

TEST(Scenes, ResetOnlyTheirOwnModules) {
  const DeviceInts hosts;
  launch_add(hosts.get(), 5);
  ASSERT_OK(set_gravity(4));
  const Scene scene;
  {
    const auto inside = scene.enter();
    EXPECT_OK(set_gravity(9));
    EXPECT_OK(cudaDeviceReset());
    EXPECT_EQ(info_of(scene).loadedImages, 0U);
    EXPECT_EQ(fall(), 1);
  }
  EXPECT_EQ(hosts.first(), 5);
  EXPECT_EQ(fall(), 4);
}

TEST(Scenes, OutliveAResetOfTheirPrimaryContext) {
  ASSERT_OK(cudaSetDevice(0));  // only a current context is reset
  const Scene scene;
  {
    const auto inside = scene.enter();
    EXPECT_OK(set_gravity(9));
  }
  ASSERT_OK(cudaDeviceReset());
  const auto inside = scene.enter();
  ASSERT_OK(inside);
  EXPECT_EQ(fall(), 1);
}

}  // namespace
