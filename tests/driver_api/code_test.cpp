// Launches through the driver API in frames, wherever their code comes from and whatever happens to it.
#include <cstring>
#include <thread>

#include "tests/driver_api/engine.h"

namespace {

TEST_F(Engine, LaunchesAreReplayed) {
  EXPECT_EQ(run_four(), kFourOfFirst);
  EXPECT_TRUE(four_were_replayed());
}

TEST_F(Engine, PackedArgumentsAreCopiedWithoutTheirGaps) {
  struct {
    unsigned char salt;
    CUdeviceptr total;
    unsigned amount;
  } packed{};
  size_t size = offsetof(decltype(packed), amount) + sizeof packed.amount;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_END};
  int junk = 0;
  const auto body = [&] {
    EXPECT_CU(cuMemsetD32Async(total_, 0, 1, stream_));
    for (unsigned i = 1; i <= 4; ++i) {
      memset(&packed, ++junk, sizeof packed);
      packed.salt = 1;
      packed.total = total_;
      packed.amount = i - 1;
      EXPECT_CU(cuLaunchKernel(advance_, 1, 1, 1, 1, 1, 1, 0, stream_, nullptr, extra));
    }
  };
  const cudartLiteFrameCounters counted = warm_step(body);
  EXPECT_EQ(counted.recorded, 5U);
  EXPECT_EQ(counted.replayed, 1U);
  EXPECT_EQ(take_total(), kFourOfFirst);
}

TEST_F(Engine, ExtendedAndCooperativeLaunchesAreRecorded) {
  unsigned char salt = 0;
  unsigned amount = 1;
  void* arguments[] = {&salt, &total_, &amount};
  CUlaunchAttribute priority{};
  priority.id = CU_LAUNCH_ATTRIBUTE_PRIORITY;
  const CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, stream_, &priority, 1};
  const cudartLiteFrameCounters counted = warm_step([&] {
    EXPECT_CU(cuMemsetD32Async(total_, 0, 1, stream_));
    EXPECT_CU(cuLaunchKernelEx(&config, advance_, arguments, nullptr));
    EXPECT_CU(cuLaunchCooperativeKernel(advance_, 1, 1, 1, 1, 1, 1, 0, stream_, arguments));
  });
  EXPECT_EQ(counted.recorded, 3U);
  EXPECT_EQ(take_total(), 4U);
}

TEST_F(Engine, AnotherModuleMayTakeAnUnloadedOnesPlace) {
  for (int round = 0; round < 3; ++round) {
    for (const int number : {2, 1}) {
      step([&] {
        EXPECT_CU(advance(9));
        EXPECT_CU(cuModuleUnload(module_));
        load(number);
      });
      EXPECT_EQ(take_total(), 9U);
      EXPECT_EQ(run_four(), number == 1 ? kFourOfFirst : kFourOfSecond);
      EXPECT_TRUE(four_were_replayed());
    }
  }
}

TEST_F(Engine, CodeThatWasLoadedPastTheArchiveIsNotRecorded) {
  EXPECT_CU(ORIGINAL(cuModuleLoadData)(&module_, engine_code(2).data()));
  EXPECT_CU(cuModuleGetFunction(&advance_, module_, "advance"));
  EXPECT_EQ(run_four(), kFourOfSecond);
  EXPECT_EQ(last_step_.passedThrough, 4U);
}

#if CUDA_VERSION >= 12000
TEST_F(Engine, ALibrarysKernelsAndFunctionsAreRecorded) {
  for (const int number : {1, 2}) {
    CUlibrary library = nullptr;
    CUkernel kernel = nullptr;
    EXPECT_CU(cuLibraryLoadData(&library, engine_code(number).data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    EXPECT_CU(cuLibraryGetKernel(&kernel, library, "advance"));
    advance_ = reinterpret_cast<CUfunction>(kernel);
    for (int way = 0; way < 3; ++way) {
      if (way == 1) {
        EXPECT_CU(cuKernelGetFunction(&advance_, kernel));
      } else if (way == 2) {
        EXPECT_CU(cuLibraryGetModule(&module_, library));
        EXPECT_CU(cuModuleGetFunction(&advance_, module_, "advance"));
      }
      EXPECT_EQ(run_four(), number == 1 ? kFourOfFirst : kFourOfSecond);
      EXPECT_TRUE(four_were_replayed()) << way;
    }
    EXPECT_CU(cuLibraryUnload(library));
  }
}

TEST_F(Engine, AKernelIsRecordedInEachContext) {
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  EXPECT_CU(cuLibraryLoadData(&library, engine_code(2).data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  EXPECT_CU(cuLibraryGetKernel(&kernel, library, "advance"));
  for (int context = 0; context < 2; ++context) {
    start();
    advance_ = reinterpret_cast<CUfunction>(kernel);
    EXPECT_EQ(run_four(), kFourOfSecond);
    EXPECT_TRUE(four_were_replayed());
  }
}

TEST_F(Engine, AnotherKernelMayTakeADeadContextsFunctionsAddress) {
  CUlibrary library = nullptr;
  CUkernel kernels[2] = {};
  EXPECT_CU(cuLibraryLoadData(&library, engine_code(2).data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  EXPECT_CU(cuLibraryGetKernel(&kernels[0], library, "advance"));
  EXPECT_CU(cuLibraryGetKernel(&kernels[1], library, "retreat"));
  for (int round = 0; round < 4; ++round) {
    EXPECT_CU(cuCtxDestroy(context_));
    start();
    for (const int which : {round % 2, 1 - round % 2}) {
      advance_ = reinterpret_cast<CUfunction>(kernels[which]);
      EXPECT_EQ(run_four(), which == 0 ? kFourOfSecond : 0U - 10) << round;
      EXPECT_TRUE(four_were_replayed());
    }
  }
}

TEST_F(Engine, ALaunchInAnotherContextProvesNothingInThisOne) {
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  CUfunction function = nullptr;
  EXPECT_CU(cuLibraryLoadData(&library, engine_code(2).data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  EXPECT_CU(cuLibraryGetKernel(&kernel, library, "advance"));
  EXPECT_CU(cuKernelGetFunction(&function, kernel));
  EXPECT_CU(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 65536));
  const auto launch = [kernel](CUstream stream, CUdeviceptr total) {
    unsigned amount = 0;
    void* arguments[] = {&amount, &total, &amount};
    return cuLaunchKernel(reinterpret_cast<CUfunction>(kernel), 1, 1, 1, 1, 1, 1, 65536, stream, arguments, nullptr);
  };
  CUstream other_stream = stream_;
  const CUdeviceptr other_total = total_;
  start();
  EXPECT_CU(cuKernelGetFunction(&function, kernel));
  step([&] {
    EXPECT_CU(launch(other_stream, other_total));
    EXPECT_EQ(launch(stream_, total_), CUDA_ERROR_INVALID_VALUE);
  });
}
#endif

TEST_F(SimulatedEngine, ANullArgumentGetsTheDriversAnswer) {
  run_four();
  void* arguments[] = {&total_, &total_, nullptr};
  step([&] {
    EXPECT_EQ(cuLaunchKernel(advance_, 1, 1, 1, 1, 1, 1, 0, stream_, arguments, nullptr), CUDA_ERROR_INVALID_VALUE);
  });
}

TEST_F(Engine, ALaunchThatIsNotRecordedLeavesOtherStreamsAlone) {
  CUstream other = nullptr;
  CUlaunchAttribute attribute{};
  attribute.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT;
  EXPECT_CU(cuStreamCreate(&other, CU_STREAM_DEFAULT));
  EXPECT_CU(cuEventCreate(&attribute.value.programmaticEvent.event, CU_EVENT_DISABLE_TIMING));
  const CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, other, &attribute, 1};
  CUdeviceptr elsewhere = 0;
  EXPECT_CU(cuMemAlloc(&elsewhere, sizeof(unsigned)));
  void* arguments[] = {&elsewhere, &elsewhere, &elsewhere};
  EXPECT_EQ(run_four([&] { EXPECT_CU(cuLaunchKernelEx(&config, advance_, arguments, nullptr)); }), kFourOfFirst);
  EXPECT_TRUE(four_were_replayed());
}

TEST_F(Engine, BoundReferencesKeepLaunchesOutOfGraphs) {
  const std::string code =
      ".version 7.0\n.target sm_52\n.address_size 64\n.global .texref heights;\n"
      ".visible .entry sample(.param .u64 out) { .reg .u64 p; .reg .u32 a, b, c, d; ld.param.u64 p, [out]; mov.u32 a, "
      "0;\n"
      "tex.1d.v4.u32.s32 {a, b, c, d}, [heights, {a}]; st.u32 [p], a; ret; }\n";
  CUfunction sample = nullptr;
  CUtexref heights = nullptr;
  CUdeviceptr data = 0;
  EXPECT_CU(cuModuleLoadData(&module_, code.c_str()));
  EXPECT_CU(cuModuleGetFunction(&sample, module_, "sample"));
  EXPECT_CU(cuModuleGetTexRef(&heights, module_, "heights"));
  EXPECT_CU(cuMemAlloc(&data, 256));
  EXPECT_CU(cuTexRefSetFormat(heights, CU_AD_FORMAT_UNSIGNED_INT32, 1));
  EXPECT_CU(cuTexRefSetFlags(heights, CU_TRSF_READ_AS_INTEGER));
  EXPECT_CU(cuTexRefSetAddress(nullptr, heights, data, 256));
  void* arguments[] = {&total_};
  const cudartLiteFrameCounters counted = warm_step([&] {
    EXPECT_CU(cuMemsetD32Async(data, 77, 64, stream_));
    EXPECT_CU(cuLaunchKernel(sample, 1, 1, 1, 1, 1, 1, 0, stream_, arguments, nullptr));
  });
  EXPECT_EQ(counted.passedThrough, 1U);
  EXPECT_EQ(take_total(), 77U);
}

#if CUDA_VERSION >= 12040
TEST_F(Engine, EnumeratedFunctionsAreRecorded) {
  EXPECT_CU(cuModuleLoadData(&module_, engine_code(2).data()));
  CUfunction functions[3] = {};
  EXPECT_CU(cuModuleEnumerateFunctions(functions, 3, module_));
  for (CUfunction function : functions) {
    const char* name = "";
    EXPECT_CU(cuFuncGetName(&name, function));
    if (strcmp(name, "advance") == 0) advance_ = function;
  }
  EXPECT_EQ(run_four(), kFourOfSecond);
  EXPECT_TRUE(four_were_replayed());
}
#endif

TEST_F(Engine, AnotherContextsFunctionIsRefused) {
  run_four();
  CUfunction foreign = advance_;
  start();
  advance_ = foreign;
  const CUresult expected = advance(1);
  EXPECT_NE(expected, CUDA_SUCCESS);
  step([&] { EXPECT_EQ(advance(1), expected); });
}

TEST_F(Engine, ContextsAndStreamsMayGoAndComeBack) {
  for (int round = 0; round < 3; ++round) {
    EXPECT_EQ(run_four(), kFourOfFirst);
    step([&] {
      EXPECT_CU(advance(1));
      EXPECT_CU(cuStreamDestroy(stream_));
      EXPECT_CU(cuStreamCreate(&stream_, CU_STREAM_DEFAULT));
      EXPECT_CU(cuCtxSynchronize());
      EXPECT_CU(advance(2));
    });
    EXPECT_EQ(take_total(), 5U);
    step([&] {
      EXPECT_CU(advance(1));
      EXPECT_CU(cuCtxDestroy(context_));
    });
    start();
  }
}

TEST_F(Engine, SettingsThatStayKeepTheGraphs) {
  const auto set = [&] {
    EXPECT_CU(cuFuncSetAttribute(advance_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1000));
    EXPECT_CU(cuFuncSetCacheConfig(advance_, CU_FUNC_CACHE_PREFER_L1));
  };
  EXPECT_EQ(run_four(set), kFourOfFirst);
  EXPECT_TRUE(four_were_replayed());
}

TEST_F(Engine, CacheConfigsThatStayInBothApisKeepTheGraphs) {
  auto* const add = static_cast<CUfunction>(const_cast<void*>(driver_handles_of(add_kernel())[0]));
  int amount = 1;
  void* arguments[] = {&total_, &amount};
  const cudartLiteFrameCounters counted = warm_step([&] {
    EXPECT_OK(cudaFuncSetCacheConfig(wait_kernel(), cudaFuncCachePreferL1));
    EXPECT_CU(cuFuncSetCacheConfig(add, CU_FUNC_CACHE_PREFER_SHARED));
    for (int i = 0; i < 4; ++i) EXPECT_CU(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, stream_, arguments, nullptr));
  });
  EXPECT_EQ(counted.replayed, 1U);
  EXPECT_EQ(take_total(), 4 * (kWarmSteps + 1U));
}

TEST_F(Engine, ANarrowedAttributeRefusesWhatWasRecordedBefore) {
  unsigned char salt = 0;
  unsigned amount = 1;
  void* arguments[] = {&salt, &total_, &amount};
  const auto launch = [&] { return cuLaunchKernel(advance_, 1, 1, 1, 1, 1, 1, 2000, stream_, arguments, nullptr); };
  EXPECT_EQ(warm_step([&] { EXPECT_CU(launch()); }).recorded, 1U);
  step([&] {
    EXPECT_CU(launch());
    EXPECT_CU(cuFuncSetAttribute(advance_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1000));
    EXPECT_EQ(launch(), CUDA_ERROR_INVALID_VALUE);
  });
}

TEST_F(SimulatedEngine, GraphsFollowChangedSettings) {
  run_four();
  EXPECT_CU(cuFuncSetAttribute(advance_, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 25));
  run_four();
  EXPECT_CU(cuFuncSetCacheConfig(advance_, CU_FUNC_CACHE_PREFER_SHARED));
  run_four();
  cudartLiteSimulatorKernelSettings settings{};
  ASSERT_TRUE(SIMULATOR(LastKernel)("advance", &settings));
  EXPECT_TRUE(settings.in_graph);
  EXPECT_EQ(settings.carve_out, 25);
  EXPECT_EQ(settings.cache_config, CU_FUNC_CACHE_PREFER_SHARED);
}

TEST_F(Engine, ACaptureGetsItsLaunchesAndSurvivesTheFirstFrame) {
  CUgraph graph = nullptr;
  size_t nodes = 0;
  CUstream captured = nullptr;
  EXPECT_CU(cuStreamCreate(&captured, CU_STREAM_NON_BLOCKING));
  for (int round = 0; round < 2; ++round) {
    EXPECT_CU(cuStreamBeginCapture(captured, CU_STREAM_CAPTURE_MODE_GLOBAL));
    step([&] {
      for (int i = 0; i < 3; ++i) EXPECT_CU(advance(1, captured));
    });
    EXPECT_CU(cuStreamEndCapture(captured, &graph));
    EXPECT_CU(cuGraphGetNodes(graph, nullptr, &nodes));
    EXPECT_EQ(nodes, 3U);
    EXPECT_EQ(take_total(), 0U);
  }
}

// The first launch that runs may wait for the GPU, and so for work that other streams have recorded.
TEST_F(Engine, ACapturedLaunchIsNotAKernelsFirstRun) {
  CUgraph graph = nullptr;
  CUstream other = nullptr;
  EXPECT_CU(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
  step([&] {
    EXPECT_CU(cuStreamBeginCapture(other, CU_STREAM_CAPTURE_MODE_GLOBAL));
    EXPECT_CU(advance(1, other));
    EXPECT_CU(cuStreamEndCapture(other, &graph));
    EXPECT_CU(cuMemsetD32Async(total_, 0, 1, stream_));
    const cudartLiteFrameCounters before = frame_counters();
    EXPECT_CU(advance(0, other));
    EXPECT_EQ(counted_since(before).passedThrough, 1U);
    EXPECT_EQ(counted_since(before).pieces, 1U);
  });
}

TEST_F(Engine, AScenesModuleIsRecordedUntilItIsReloaded) {
  const cudart_lite::Scene scene;
  cudartLiteImage_t image = 0;
  const std::string first = engine_code(1), second = engine_code(2);
  ASSERT_OK(cudartLiteSceneAddImage(scene.handle(), "engine", first.data(), first.size(), &image));
  for (const unsigned expected : {kFourOfFirst, kFourOfSecond}) {
    ASSERT_OK(cudartLiteSceneGetModule(scene.handle(), image, &module_));
    EXPECT_CU(cuModuleGetFunction(&advance_, module_, "advance"));
    EXPECT_EQ(run_four(), expected);
    EXPECT_TRUE(four_were_replayed());
    ASSERT_OK(cudartLiteSceneReloadImage(scene.handle(), image, second.data(), second.size()));
  }
  EXPECT_FAILS(cudartLiteSceneGetModule(scene.handle(), image + 1, &module_), cudaErrorInvalidResourceHandle,
               "no image");
  EXPECT_FAILS(cudartLiteSceneGetModule(scene.handle(), image, nullptr), cudaErrorInvalidValue, "module is null");
}

TEST_F(Engine, EachScenesModuleHasThatScenesVariables) {
  const cudart_lite::Scene scenes[2];
  int value = 40;
  for (const cudart_lite::Scene& scene : scenes) {
    CUdeviceptr gravity = 0;
    ASSERT_OK(cudartLiteSceneGetModule(scene.handle(), image_holding(scene.handle(), fall_kernel()), &module_));
    EXPECT_CU(cuModuleGetGlobal(&gravity, nullptr, module_, "_ZN7physics7gravityE"));
    EXPECT_CU(cuMemcpyHtoD(gravity, &++value, sizeof value));
  }
  value = 40;
  for (const cudart_lite::Scene& scene : scenes) {
    const auto inside = scene.enter();
    EXPECT_EQ(fall(), ++value);
  }
}

TEST_F(Engine, TheRuntimesHandlesAreRecordedAndFollowItsSettings) {
  int amount = 1;
  void* arguments[] = {&total_, &amount};
  for (const void* handle : driver_handles_of(add_kernel())) {
    const auto function = static_cast<CUfunction>(const_cast<void*>(handle));
    const auto launch = [&] { return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 2000, stream_, arguments, nullptr); };
    EXPECT_OK(cudaFuncSetAttribute(add_kernel(), cudaFuncAttributeMaxDynamicSharedMemorySize, 4000));
    EXPECT_EQ(warm_step([&] { EXPECT_CU(launch()); }).recorded, 1U);
    EXPECT_EQ(take_total(), kWarmSteps + 1U);
    EXPECT_OK(cudaFuncSetAttribute(add_kernel(), cudaFuncAttributeMaxDynamicSharedMemorySize, 1000));
    step([&] { EXPECT_EQ(launch(), CUDA_ERROR_INVALID_VALUE); });
  }
}

TEST_F(Engine, WorkerThreadsAreRecordedWhileCodeComesAndGoes) {
  constexpr unsigned kLaunches = 20;
  const auto work = [&](CUdeviceptr total, CUstream stream) {
    unsigned char salt = 0;
    unsigned amount = 1;
    void* arguments[] = {&salt, &total, &amount};
    EXPECT_CU(cuCtxPushCurrent(context_));
    EXPECT_CU(cuMemsetD32Async(total, 0, 1, stream));
    for (unsigned i = 0; i < kLaunches; ++i)
      EXPECT_CU(cuLaunchKernel(advance_, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
    EXPECT_CU(cuCtxPopCurrent(nullptr));
  };
  CUdeviceptr totals = 0;
  CUstream streams[4];
  EXPECT_CU(cuMemAlloc(&totals, sizeof(unsigned[4])));
  for (CUstream& stream : streams) EXPECT_CU(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
  unsigned expected = 0;
  for (unsigned i = 0; i < kLaunches; ++i) expected = expected * 3 + 1;
  const std::string code = engine_code(2);
  for (int frame = 0; frame < 12; ++frame) {
    const bool loads = frame % 2 == 0;
    const cudartLiteFrameCounters counted = step([&] {
      std::vector<std::jthread> workers;
      workers.reserve(4);
      for (size_t i = 0; i < 4; ++i) workers.emplace_back(work, totals + i * sizeof(unsigned), streams[i]);
      if (!loads) return;
      CUfunction unused = nullptr;
      EXPECT_CU(cuModuleLoadData(&module_, code.data()));
      EXPECT_CU(cuModuleGetFunction(&unused, module_, "advance"));
      EXPECT_CU(cuModuleUnload(module_));
    });
    std::vector<unsigned> seen(4);
    EXPECT_CU(cuMemcpyDtoH(seen.data(), totals, sizeof(unsigned[4])));
    EXPECT_EQ(seen, std::vector(4, expected));
    EXPECT_TRUE(loads || counted.recorded == 4 * (kLaunches + 1)) << counted.recorded;
  }
}

}  // namespace
