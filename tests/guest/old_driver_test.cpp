// Drivers that are older than the toolkit. This program holds nothing from nvcc, which they could not load.
#include "tests/guest/registration.h"
#include "tests/support/scenes.h"

namespace {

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

#if CUDA_VERSION >= 13000
// A cubin's header alone, with the version that the entry claims.
std::string cubin_of(uint32_t architecture, uint32_t minor_version) {
  std::string fatbin = fatbin_of("", 1, minor_version);
  constexpr size_t kEntry = 16;
  fatbin[kEntry] = static_cast<char>(cudart_lite_impl::FatbinKind::kCubin);
  fatbin[kEntry + 28] = static_cast<char>(architecture);
  return fatbin;
}

TEST(SimulatedDriver, TooOldForTheImagesFailsTheFirstCall) {
  setenv("CUDART_LITE_SIMULATOR_DRIVER_VERSION", "12090", 1);
  static const char kernels[3] = {};
  const Registration old_ptx(fatbin_of(store_ptx("7")), &kernels[0]);
  const Registration old_cubin(cubin_of(90, 7), &kernels[1]);
  int value = -1;
  void* memory = nullptr;
  for (const std::string& fatbin : {fatbin_of(store_ptx("8", "9.0"), 9, 0), cubin_of(90, 8), cubin_of(120, 8)}) {
    const Registration image(fatbin, &kernels[2]);
    EXPECT_EQ(cudaGetLastError(), cudaErrorInsufficientDriver);
    EXPECT_FAILS(cudaGetDeviceCount(&value), cudaErrorInsufficientDriver, "from CUDA 13", "CUDA 12.9 driver");
    EXPECT_EQ(value, 0);
    EXPECT_EQ(cudaMalloc(&memory, 4), cudaErrorInsufficientDriver);
    EXPECT_EQ(cudaSetDevice(0), cudaErrorInsufficientDriver);
    EXPECT_EQ(launch_store(&kernels[0], nullptr), cudaErrorInsufficientDriver);
    EXPECT_OK(cudaDriverGetVersion(&value));
    EXPECT_EQ(value, 12090);
  }
  EXPECT_EQ(cuDeviceGetCount(&value), CUDA_ERROR_NOT_INITIALIZED);
  cudaGetLastError();

  const DeviceInts out;
  const Registration late(cubin_of(90, 8), &kernels[2]);
  EXPECT_OK(launch_store(&kernels[0], out.get()));
  EXPECT_EQ(out.first(), 7);
}
#endif

}  // namespace
