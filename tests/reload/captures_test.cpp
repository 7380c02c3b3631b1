// What happens to one scene does not spoil a capture elsewhere.
#include <atomic>
#include <thread>

#include "tests/support/scenes.h"

namespace {

// Runs `act` on another thread during a capture, whose graph must then work.
template <class Act>
void during_capture(cudaStreamCaptureMode mode, unsigned stream_flags, Act act) {
  const Stream stream(stream_flags);
  const DeviceInts total;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t exec = nullptr;
  ASSERT_OK(cudaStreamBeginCapture(stream, mode));
  launch_add(total.get(), 3, stream);
  std::thread(act).join();
  launch_add(total.get(), 4, stream);
  ASSERT_OK(cudaStreamEndCapture(stream, &graph));
  ASSERT_OK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
  EXPECT_OK(cudaGraphLaunch(exec, stream));
  EXPECT_OK(cudaStreamSynchronize(stream));
  EXPECT_EQ(total.first(), 7);
  EXPECT_OK(cudaGraphExecDestroy(exec));
  EXPECT_OK(cudaGraphDestroy(graph));
}

cudaError_t reload_once(const cudart_lite::Scene& scene) {
  return reload_physics(scene.handle(), test_image("revision20.ptx"));
}

TEST(CaptureElsewhere, OutlastsEachEndOfAScenesCode) {
  const std::string code = test_image("revision10.fatbin");
  for (const auto mode :
       {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal, cudaStreamCaptureModeRelaxed}) {
    for (const unsigned flags : {cudaStreamDefault, cudaStreamNonBlocking}) {
      during_capture(mode, flags, [] {});
      const size_t libraries = is_simulated() ? SIMULATOR(Live)("libraries") : 0;
      cudartLiteScene_t scene = nullptr;
      cudartLiteImage_t image = 0;
      ASSERT_OK(cudartLiteSceneCreate(&scene, nullptr));
      ASSERT_OK(cudartLiteScenePrepare(scene));
      ASSERT_OK(cudartLiteSceneAddImage(scene, "extra", code.data(), code.size(), &image));
      const size_t loaded = is_simulated() ? SIMULATOR(Calls)("cuLibraryUnload") : 0;
      during_capture(mode, flags, [&] {
        EXPECT_FAILS(reload_physics(scene, code), cudaErrorStreamCaptureUnsupported, "a stream capture is open");
        EXPECT_OK(cudartLiteSceneRemoveImage(scene, image));
        EXPECT_OK(cudartLiteScenePush(scene));
        EXPECT_OK(cudaDeviceReset());
        EXPECT_OK(cudartLiteScenePop());
        EXPECT_OK(cudartLiteScenePrepare(scene));
        EXPECT_OK(cudartLiteSceneDestroy(scene));
        if (is_simulated()) {
          EXPECT_EQ(SIMULATOR(Calls)("cuLibraryUnload"), loaded);
        }
      });
      // The first scene to be prepared also loads the frames' own kernels.
      if (is_simulated()) {
        EXPECT_LE(SIMULATOR(Live)("libraries"), libraries + 1);
      }
    }
  }
}

TEST(CaptureElsewhere, IsSeenOnABlockingStreamEvenIfItBypassesTheLibrary) {
  const Stream stream;
  CUgraph graph = nullptr;
  {
    const cudart_lite::Scene scene;
    ASSERT_OK(scene.prepare());
    ASSERT_EQ(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL), CUDA_SUCCESS);
    EXPECT_FAILS(reload_once(scene), cudaErrorStreamCaptureUnsupported, "a stream capture is open");
  }
  ASSERT_EQ(cuStreamEndCapture(stream, &graph), CUDA_SUCCESS);
  EXPECT_OK(cudaGraphDestroy(graph));
}

TEST(CaptureElsewhere, EndsWithItsStreamOrContext) {
  const cudart_lite::Scene scene;
  ASSERT_OK(cudaStreamBeginCapture(Stream(), cudaStreamCaptureModeRelaxed));
  EXPECT_OK(reload_once(scene));

  {
    cudartLiteSceneOptions options{};
    options.flags = cudartLiteSceneOwnStream;
    const cudart_lite::Scene owner(options);
    const auto inside = owner.enter();
    ASSERT_OK(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeRelaxed));
  }
  EXPECT_OK(reload_once(scene));

  CUcontext context = create_context();
  cudaStream_t stream = nullptr;
  ASSERT_OK(cudaStreamCreate(&stream));
  ASSERT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  ASSERT_EQ(cuCtxDestroy(context), CUDA_SUCCESS);
  EXPECT_OK(reload_once(scene));
}

TEST(CaptureElsewhere, OnAPerThreadStreamEndsWithItsThread) {
  const cudart_lite::Scene scene;
  std::thread([] { EXPECT_OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeRelaxed)); }).join();
  EXPECT_OK(reload_once(scene));
}

TEST(CaptureElsewhere, MayBeginWhileScenesComeAndGo) {
  std::atomic<bool> done = false;
  const Stream stream(cudaStreamNonBlocking);
  std::thread churn([&] {
    for (int i = 0; i < 20; ++i) {
      const cudart_lite::Scene scene;
      EXPECT_OK(scene.prepare());
      const cudaError_t error = reload_once(scene);
      EXPECT_TRUE(error == cudaSuccess || error == cudaErrorStreamCaptureUnsupported) << cudartLiteGetErrorDetail();
    }
    done = true;
  });
  while (!done) {
    cudaGraph_t graph = nullptr;
    EXPECT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    std::this_thread::yield();
    EXPECT_OK(cudaStreamEndCapture(stream, &graph));
    EXPECT_OK(cudaGraphDestroy(graph));
    std::this_thread::yield();
  }
  churn.join();
}

}  // namespace
