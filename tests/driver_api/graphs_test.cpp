// An engine's graphs keep the code that it has taken from a scene.
#include "tests/driver_api/engine.h"

namespace {

TEST_F(Engine, GraphsOutliveTheScenesModule) {
  const std::string code = engine_code(2);
  const size_t libraries = is_simulated() ? SIMULATOR(Live)("libraries") : 0;
  unsigned char salt = 0;
  unsigned amount = 1;
  void* arguments[] = {&salt, &total_, &amount};
  CUDA_KERNEL_NODE_PARAMS own{};
  own.func = advance_;
  own.gridDimX = own.gridDimY = own.gridDimZ = own.blockDimX = own.blockDimY = own.blockDimZ = 1;
  own.kernelParams = arguments;

  enum Way { kCaptured, kCapturedInto, kAdded, kSet, kPatched };
  for (const Way way : {kCaptured, kCapturedInto, kAdded, kSet, kPatched}) {
    CUgraph graph = nullptr;
    CUgraphNode node = nullptr;
    CUgraphExec exec = nullptr;
    {
      const cudart_lite::Scene scene;
      cudartLiteImage_t image = 0;
      CUmodule module = nullptr;
      CUDA_KERNEL_NODE_PARAMS scenes = own;
      ASSERT_OK(cudartLiteSceneAddImage(scene.handle(), "engine", code.data(), code.size(), &image));
      ASSERT_OK(cudartLiteSceneGetModule(scene.handle(), image, &module));
      EXPECT_CU(cuModuleGetFunction(&scenes.func, module, "advance"));
      if (way == kCaptured) {
        EXPECT_CU(cuStreamBeginCapture(stream_, CU_STREAM_CAPTURE_MODE_GLOBAL));
        EXPECT_CU(cuLaunchKernel(scenes.func, 1, 1, 1, 1, 1, 1, 0, stream_, arguments, nullptr));
        EXPECT_CU(cuStreamEndCapture(stream_, &graph));
#if CUDA_VERSION >= 12030
      } else if (way == kCapturedInto) {
        EXPECT_CU(cuGraphCreate(&graph, 0));
        EXPECT_CU(cuStreamBeginCaptureToGraph(stream_, graph, nullptr, nullptr, 0, CU_STREAM_CAPTURE_MODE_GLOBAL));
        EXPECT_CU(cuLaunchKernel(scenes.func, 1, 1, 1, 1, 1, 1, 0, stream_, arguments, nullptr));
        EXPECT_CU(cuStreamEndCapture(stream_, nullptr));
#endif
      } else {
        EXPECT_CU(cuGraphCreate(&graph, 0));
        EXPECT_CU(cuGraphAddKernelNode(&node, graph, nullptr, 0, way == kSet || way == kPatched ? &own : &scenes));
      }
      if (way == kSet) {
        EXPECT_CU(cuGraphKernelNodeSetParams(node, &scenes));
      }
      if (way == kPatched) {
        EXPECT_CU(cuGraphInstantiateWithFlags(&exec, graph, 0));
        EXPECT_CU(cuGraphExecKernelNodeSetParams(exec, node, &scenes));
      }
    }
    if (exec == nullptr) {
      EXPECT_CU(cuGraphInstantiateWithFlags(&exec, graph, 0));
    }
    EXPECT_CU(cuGraphDestroy(graph));
    for (int i = 0; i < 2; ++i) EXPECT_CU(cuGraphLaunch(exec, stream_));
    EXPECT_EQ(take_total(), 1U * 5 + 1) << way;
    EXPECT_CU(cuGraphExecDestroy(exec));
    EXPECT_EQ(is_simulated() ? SIMULATOR(Live)("libraries") : 0, libraries) << way;
  }
}

}  // namespace
