// Drivers that are missing, stubs, old or short of a function. The simulator plays each.
#include <thread>

#include "tests/guest/failing_driver.h"
#include "tests/guest/registration.h"
#include "tests/support/scenes.h"

namespace {

cudaError_t count_devices() {
  int count = -1;
  const cudaError_t error = cudaGetDeviceCount(&count);
  EXPECT_EQ(count, error == cudaSuccess ? 1 : 0);
  return error;
}

TEST(Driver, ABadPathIsAnErrorWithNoFallback) {
  setenv("CUDART_LITE_DRIVER", "/no/such/libcuda.so.1", 1);
  EXPECT_FAILS(count_devices(), cudaErrorInsufficientDriver, "CUDART_LITE_DRIVER", "/no/such/libcuda.so.1");
  setenv("CUDART_LITE_DRIVER", "libm.so.6", 1);
  EXPECT_FAILS(count_devices(), cudaErrorInsufficientDriver, "libm.so.6 is not a CUDA driver");
}

TEST(Driver, HiddenGpusAreExplained) {
  setenv("CUDA_VISIBLE_DEVICES", "-1", 1);
  setenv("CUDART_LITE_SIMULATOR_DEVICES", "0", 1);
  EXPECT_FAILS(count_devices(), cudaErrorNoDevice, "no GPU", "CUDA_VISIBLE_DEVICES");
}

TEST(Driver, TheLogShowsWhatIsFoundAndLoaded) {
  const LogCapture log(cudartLiteLogInfo);
  fall();
  EXPECT_EQ(log.count("libcuda.so"), 1U);
  EXPECT_EQ(log.count("loaded an image"), 1U);
}

TEST(Driver, TheLogIsPrintedOnlyOnRequest) {
  const auto fail_once = [] { fall(), cudaSetDevice(-1), exit(0); };
  EXPECT_EXIT(fail_once(), testing::ExitedWithCode(0), "^$");
  setenv("CUDART_LITE_LOG", "error", 1);
  EXPECT_EXIT(fail_once(), testing::ExitedWithCode(0), "^cudart_lite error: cudaSetDevice: there is no device -1");
  setenv("CUDART_LITE_LOG", "1", 1);
  EXPECT_EXIT(fail_once(), testing::ExitedWithCode(0), "^cudart_lite info: found .*physics::fall");
}

// The driver logs them, and compute-sanitizer reports them as errors.
TEST(Driver, ACorrectProgramMakesNoCallThatFails) {
  const auto work = [] {
    int device = -1;
    cudaDeviceProp properties{};
    EXPECT_OK(cudaGetDevice(&device));
    EXPECT_OK(cudaGetDeviceProperties(&properties, device));
    {
      const cudart_lite::Scene scene;
      const auto inside = scene.enter();
      EXPECT_OK(scene.prepare());
      EXPECT_EQ(fall(), 1);
    }
    EXPECT_OK(set_gravity(2));
    EXPECT_EQ(fall(), 2);
  };
  ASSERT_OK(count_devices());
  ASSERT_EQ(calls_that_the_driver_refused(), 0U);
  work();
  std::jthread{work}.join();
  EXPECT_OK(cudaDeviceReset());
  EXPECT_EQ(calls_that_the_driver_refused(), 0U);
}

TEST(SimulatedDriver, AStubIsNamed) {
  SIMULATOR(Inject)("cuDriverGetVersion", 1, CUDA_ERROR_STUB_LIBRARY, true);
  EXPECT_FAILS(count_devices(), cudaErrorStubLibrary, "stub", "libcuda.so");
}

TEST(SimulatedDriver, OneBefore12IsTooOld) {
  setenv("CUDART_LITE_SIMULATOR_DRIVER_VERSION", "11080", 1);
  int version = 0;
  EXPECT_FAILS(count_devices(), cudaErrorInsufficientDriver, "CUDA 11.8 driver", "12.0 or later");
  EXPECT_OK(cudaDriverGetVersion(&version));
  EXPECT_EQ(version, 11080);
}

TEST(SimulatedDriver, AMissingFunctionFailsOnlyItsOwnCalls) {
  SIMULATOR(Hide)("cuMemGetInfo", true);
  size_t bytes = 0;
  EXPECT_FAILS(cudaMemGetInfo(&bytes, &bytes), cudaErrorCallRequiresNewerDriver, "cuMemGetInfo");
  EXPECT_EQ(fall(), 1);
}

// Calls whose driver functions changed their signatures between 12.0 and 13.0, and frames.
// It brings PTX that is old enough for all of them.
void use_driver_of_version(int version) {
  setenv("CUDART_LITE_SIMULATOR_DRIVER_VERSION", std::to_string(version).c_str(), 1);
  static const char kernel = 0;
  const Registration image(fatbin_of(store_ptx("7")), &kernel);
  const Stream stream;
  const DeviceInts out(2);
  cudaDeviceProp properties{};
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusActive;
  int reported = 0;
  EXPECT_OK(cudaDriverGetVersion(&reported));
  EXPECT_EQ(reported, version);
  EXPECT_OK(cudaGetDeviceProperties(&properties, 0));
  EXPECT_EQ(properties.major, 9);
  EXPECT_OK(cudaGetDevice(&reported));
  EXPECT_EQ(reported, 0);
  EXPECT_OK(cudaStreamIsCapturing(stream, &status));
  EXPECT_EQ(status, cudaStreamCaptureStatusNone);

  cudaEvent_t event = nullptr;
  float milliseconds = -1;
  EXPECT_OK(cudaEventCreate(&event));
  for (int step = 0; step < 4; ++step) (cudart_lite::Frame(nullptr), launch_store(&kernel, out.get()));
  EXPECT_OK(cudaEventRecord(event));
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_OK(cudaEventElapsedTime(&milliseconds, event, event));
  EXPECT_EQ(milliseconds, 0);
  EXPECT_OK(cudaEventDestroy(event));
  // Copying a launch's arguments takes a function of 12.4.
  EXPECT_EQ(frame_counters().plain == 4, version < 12040);

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  EXPECT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_OK(cudaMemcpyAsync(out.get() + 1, out.get(), sizeof(int), cudaMemcpyDeviceToDevice, stream));
  EXPECT_OK(cudaStreamEndCapture(stream, &graph));
  EXPECT_OK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  EXPECT_OK(cudaGraphLaunch(executable, stream));
  EXPECT_EQ(out.read(), std::vector(2, 7));
  EXPECT_OK(cudaGraphExecDestroy(executable));
  EXPECT_OK(cudaGraphDestroy(graph));
}

TEST(SimulatedDriver, Of12_0) { use_driver_of_version(12000); }
TEST(SimulatedDriver, Of12_4) { use_driver_of_version(12040); }
#if CUDA_VERSION >= 13000
TEST(SimulatedDriver, Of13_0) { use_driver_of_version(13000); }
#endif

}  // namespace
