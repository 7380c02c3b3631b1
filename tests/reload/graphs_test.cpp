// A graph that outlives its image runs the old code, which goes with the last such graph.
#include <functional>
#include <utility>

#include "tests/support/scenes.h"

namespace {

// A kernel `stamp(int* out)` that stores `value`, and a variable `mark` that holds it.
std::string stamp_ptx(int value) {
  const std::string number = std::to_string(value);
  return ".version 7.8\n.target sm_75\n.address_size 64\n.visible .global .u32 mark = " + number +
         ";\n.visible .entry stamp(.param .u64 out) { .reg .u64 p; ld.param.u64 p, [out]; st.u32 [p], " + number +
         "; ret; }\n";
}

enum class Ending { kReload, kRemove, kReset, kDestroy };

class OutlivingGraph : public testing::TestWithParam<Ending> {
 protected:
  void SetUp() override {
    const std::string code = stamp_ptx(7);
    launch_add(out_.get(), 0);
    ASSERT_OK(cudaDeviceSynchronize());
    ASSERT_OK(cudartLiteSceneCreate(&scene_, nullptr));
    ASSERT_OK(cudartLiteSceneAddImage(scene_, "stamp", code.data(), code.size(), &image_));
    ASSERT_OK(cudartLiteSceneFindSymbol(scene_, cudartLiteSymbolKernel, "stamp", &stamp_));
    ASSERT_OK(cudartLiteSceneFindSymbol(scene_, cudartLiteSymbolVariable, "mark", &mark_));
    ASSERT_OK(cudartLiteScenePush(scene_));
    ASSERT_OK(cudaGraphCreate(&graph_, 0));
    libraries_ = is_simulated() ? SIMULATOR(Live)("libraries") : 0;
  }

  void TearDown() override {
    if (scene_ != nullptr) cudartLiteSceneDestroy(scene_);
  }

  // A node for `kernel`, which takes the output and perhaps a zero.
  cudaKernelNodeParams node_for(const void* kernel) {
    cudaKernelNodeParams params{};
    params.func = const_cast<void*>(kernel);
    params.gridDim = params.blockDim = dim3(1);
    params.kernelParams = arguments_;
    return params;
  }
  // The default scene's, which stores nothing new.
  cudaKernelNodeParams neutral_node() {
    EXPECT_OK(cudartLiteScenePop());
    const void* const function = driver_handles_of(add_kernel())[0];
    EXPECT_OK(cudartLiteScenePush(scene_));
    return node_for(function);
  }
  static cudaGraphNode_t add_node(cudaGraph_t graph, const cudaKernelNodeParams& params) {
    cudaGraphNode_t node = nullptr;
    EXPECT_OK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params));
    return node;
  }
  cudaGraph_t stamping_graph() {
    cudaGraph_t graph = nullptr;
    EXPECT_OK(cudaGraphCreate(&graph, 0));
    add_node(graph, node_for(stamp_));
    return graph;
  }
  void capture(const std::function<cudaError_t()>& work) {
    EXPECT_OK(cudaGraphDestroy(graph_));
    EXPECT_OK(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
    EXPECT_OK(work());
    EXPECT_OK(cudaStreamEndCapture(stream_, &graph_));
  }
  cudaError_t launch_stamp() { return cudaLaunchKernel(stamp_, 1, 1, arguments_, 0, stream_); }
  void instantiate() { ASSERT_OK(cudaGraphInstantiateWithFlags(&exec_, graph_, 0)); }
  void drop_graph() { ASSERT_OK(cudaGraphDestroy(std::exchange(graph_, nullptr))); }

  void end_image() {
    const std::string code = stamp_ptx(8);
    cudaError_t error = GetParam() == Ending::kReset ? cudaDeviceReset() : cudaSuccess;
    ASSERT_OK(cudartLiteScenePop());
    if (GetParam() == Ending::kReload) error = cudartLiteSceneReloadImage(scene_, image_, code.data(), code.size());
    if (GetParam() == Ending::kRemove) error = cudartLiteSceneRemoveImage(scene_, image_);
    if (GetParam() == Ending::kDestroy) error = cudartLiteSceneDestroy(std::exchange(scene_, nullptr));
    ASSERT_OK(error);
  }

  void expect_old_code_gone() const {
    if (!is_simulated()) return;
    EXPECT_EQ(SIMULATOR(Live)("libraries"), libraries_ - (GetParam() == Ending::kReload ? 0 : 1));
  }

  // Ends the image, and then runs `exec_`, or else `graph_`.
  void expect_old_code_to_run() {
    end_image();
    if (exec_ == nullptr) instantiate();
    if (graph_ != nullptr) drop_graph();
    ASSERT_OK(cudaGraphLaunch(exec_, stream_));
    EXPECT_EQ(out_.first(), 7);
    ASSERT_OK(cudaGraphLaunch(exec_, stream_));
    ASSERT_OK(cudaGraphExecDestroy(exec_));
    EXPECT_OK(cudaDeviceSynchronize());
    expect_old_code_gone();
  }

  const Stream stream_;
  const DeviceInts out_;
  int* address_ = out_.get();
  int zero_ = 0;
  void* arguments_[2] = {&address_, &zero_};
  cudartLiteScene_t scene_ = nullptr;
  cudartLiteImage_t image_ = 0;
  const void* stamp_ = nullptr;
  const void* mark_ = nullptr;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t exec_ = nullptr;
  size_t libraries_ = 0;
};

TEST_P(OutlivingGraph, Captured) {
  capture([&] { return launch_stamp(); });
  expect_old_code_to_run();
}

TEST_P(OutlivingGraph, Instantiated) {
  capture([&] { return launch_stamp(); });
  instantiate();
  drop_graph();
  expect_old_code_to_run();
}

TEST_P(OutlivingGraph, BuiltByHand) {
  add_node(graph_, node_for(stamp_));
  expect_old_code_to_run();
}

TEST_P(OutlivingGraph, BuiltFromTheScenesModule) {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  ASSERT_OK(cudaDeviceReset());  // so that the scene has not looked the kernel up itself
  ASSERT_OK(cudartLiteSceneGetModule(scene_, image_, &module));
  ASSERT_EQ(cuModuleGetFunction(&function, module, "stamp"), CUDA_SUCCESS);
  add_node(graph_, node_for(function));
  expect_old_code_to_run();
}

TEST_P(OutlivingGraph, Cloned) {
  cudaGraph_t original = stamping_graph();
  drop_graph();
  ASSERT_OK(cudaGraphClone(&graph_, original));
  ASSERT_OK(cudaGraphDestroy(original));
  expect_old_code_to_run();
}

TEST_P(OutlivingGraph, AsAChild) {
  cudaGraph_t child = stamping_graph();
  cudaGraphNode_t node = nullptr;
  ASSERT_OK(cudaGraphAddChildGraphNode(&node, graph_, nullptr, 0, child));
  ASSERT_OK(cudaGraphDestroy(child));
  expect_old_code_to_run();
}

TEST_P(OutlivingGraph, AddedToAnEmbeddedChild) {
  cudaGraph_t child = nullptr;
  cudaGraphNode_t node = nullptr;
  ASSERT_OK(cudaGraphCreate(&child, 0));
  ASSERT_OK(cudaGraphAddChildGraphNode(&node, graph_, nullptr, 0, child));
  ASSERT_OK(cudaGraphDestroy(child));
  ASSERT_OK(cudaGraphChildGraphNodeGetGraph(node, &child));
  add_node(child, node_for(stamp_));
  expect_old_code_to_run();
}

#if CUDART_VERSION >= 13000
TEST_P(OutlivingGraph, InAConditionalBody) {
  cudaGraphNodeParams params{};
  params.type = cudaGraphNodeTypeConditional;
  cudaGraphNode_t node = nullptr;
  ASSERT_OK(cudaGraphConditionalHandleCreate(&params.conditional.handle, graph_, 1, cudaGraphCondAssignDefault));
  params.conditional.type = cudaGraphCondTypeIf;
  params.conditional.size = 1;
  ASSERT_OK(cudaGraphAddNode(&node, graph_, nullptr, nullptr, 0, &params));
  add_node(params.conditional.phGraph_out[0], node_for(stamp_));
  expect_old_code_to_run();
}
#endif

#if CUDART_VERSION >= 12030
// As a conditional node's body is usually filled.
TEST_P(OutlivingGraph, CapturedIntoAndNotHandedBack) {
  ASSERT_OK(cudaStreamBeginCaptureToGraph(stream_, graph_, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
  ASSERT_OK(launch_stamp());
  ASSERT_OK(cudaStreamEndCapture(stream_, nullptr));
  expect_old_code_to_run();
}
#endif

TEST_P(OutlivingGraph, WithANodeThatWasSet) {
  const cudaKernelNodeParams params = node_for(stamp_);
  ASSERT_OK(cudaGraphKernelNodeSetParams(add_node(graph_, neutral_node()), &params));
  expect_old_code_to_run();
}

TEST_P(OutlivingGraph, WithANodeThatWasPatched) {
  const cudaKernelNodeParams params = node_for(stamp_);
  cudaGraphNode_t node = add_node(graph_, neutral_node());
  instantiate();
  ASSERT_OK(cudaGraphExecKernelNodeSetParams(exec_, node, &params));
  expect_old_code_to_run();
}

#if CUDART_VERSION >= 12000
TEST_P(OutlivingGraph, Updated) {
  add_node(graph_, neutral_node());
  instantiate();
  cudaGraph_t next = stamping_graph();
  cudaGraphExecUpdateResultInfo result{};
  ASSERT_OK(cudaGraphExecUpdate(exec_, next, &result));
  ASSERT_OK(cudaGraphDestroy(next));
  expect_old_code_to_run();
}
#endif

TEST_P(OutlivingGraph, WithACopyOfAVariable) {
  cudaGraphNode_t node = nullptr;
  ASSERT_OK(cudaGraphAddMemcpyNodeFromSymbol(&node, graph_, nullptr, 0, out_.get(), mark_, sizeof(int), 0,
                                             cudaMemcpyDeviceToDevice));
  expect_old_code_to_run();
}

TEST_P(OutlivingGraph, WithACapturedCopyOfAVariable) {
  capture(
      [&] { return cudaMemcpyFromSymbolAsync(out_.get(), mark_, sizeof(int), 0, cudaMemcpyDeviceToDevice, stream_); });
  expect_old_code_to_run();
}

TEST_P(OutlivingGraph, WithACopyOfAVariableFromTheScenesModule) {
  CUmodule module = nullptr;
  CUdeviceptr mark = 0;
  ASSERT_OK(cudaDeviceReset());  // so that the scene has not looked the variable up itself
  ASSERT_OK(cudartLiteSceneGetModule(scene_, image_, &module));
  ASSERT_EQ(cuModuleGetGlobal(&mark, nullptr, module, "mark"), CUDA_SUCCESS);
  capture([&] {
    return cudaMemcpyAsync(out_.get(), reinterpret_cast<void*>(mark), sizeof(int), cudaMemcpyDeviceToDevice, stream_);
  });
  expect_old_code_to_run();
}

TEST_P(OutlivingGraph, KeepsNoCodeThatItDoesNotName) {
  add_node(graph_, neutral_node());
  ASSERT_OK(cudaGraphDestroyNode(add_node(graph_, node_for(stamp_))));
  end_image();
  expect_old_code_gone();
  drop_graph();
}

TEST_P(OutlivingGraph, StillBeingCaptured) {
  const std::string code = stamp_ptx(8);
  if (GetParam() == Ending::kReload) {
    capture([&] {
      EXPECT_FAILS(cudartLiteSceneReloadImage(scene_, image_, code.data(), code.size()),
                   cudaErrorStreamCaptureUnsupported, "capture");
      return launch_stamp();
    });
    return expect_old_code_to_run();
  }
  capture([&] {
    const cudaError_t error = launch_stamp();
    end_image();
    return error;
  });
  instantiate();
  drop_graph();
  ASSERT_OK(cudaGraphLaunch(exec_, stream_));
  EXPECT_EQ(out_.first(), 7);
  ASSERT_OK(cudaGraphExecDestroy(exec_));
  expect_old_code_gone();
}

INSTANTIATE_TEST_SUITE_P(Each, OutlivingGraph,
                         testing::Values(Ending::kReload, Ending::kRemove, Ending::kReset, Ending::kDestroy));

}  // namespace
