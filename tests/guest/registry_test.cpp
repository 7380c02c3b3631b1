// Registration, lazy loading, and the older launch calls.
#include <chrono>
#include <list>
#include <optional>
#include <thread>

#include "tests/guest/failing_new.h"
#include "tests/guest/plugin.h"
#include "tests/guest/registration.h"
#include "tests/support/scenes.h"

extern "C" {
cudaError_t cudaConfigureCall(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream);
cudaError_t cudaSetupArgument(const void* argument, size_t size, size_t offset);
cudaError_t cudaLaunch(const void* kernel);
cudaError_t __cudaGetProcAddress();
cudaError_t __cudaRegisterHostVar();
cudaError_t __cudaRegisterUnifiedTable();
}

namespace {

int stored_by(const char* host_address) {
  const DeviceInts out;
  EXPECT_OK(launch_store(host_address, out.get()));
  return out.first();
}

TEST(Registry, AnAddressWorksWhileAnyOfItsImagesIsThere) {
  static const char kernel = 0;
  std::optional<Registration> images[3];
  for (int i = 0; i < 3; ++i) images[i].emplace(fatbin_of(store_ptx(std::to_string(i + 1))), &kernel);
  EXPECT_EQ(stored_by(&kernel), 1);
  images[0].reset();
  EXPECT_EQ(stored_by(&kernel), 2);
  images[2].reset();
  EXPECT_EQ(stored_by(&kernel), 2);
  images[1].reset();
  cudaFunction_t function = nullptr;
  EXPECT_FAILS(cudaGetFuncBySymbol(&function, &kernel), cudaErrorInvalidDeviceFunction, "registered");
  images[0].emplace(fatbin_of(store_ptx("4")), &kernel);
  EXPECT_EQ(stored_by(&kernel), 4);
}

TEST(Registry, UndocumentedHooksSayThatTheyAreNotSupported) {
  for (const auto hook : {__cudaGetProcAddress, __cudaRegisterHostVar, __cudaRegisterUnifiedTable}) {
    EXPECT_FAILS(hook(), cudaErrorNotSupported, "undocumented");
  }
}

TEST(SimulatedRegistry, CallsNoDriverAndThenLoadsOneImage) {
  static const char kernels[5000] = {};
  std::list<Registration> images;
  for (const char& kernel : kernels)
    images.emplace_back(fatbin_of(store_ptx(std::to_string(&kernel - kernels))), &kernel);
  const Plugin plugin(1);
  EXPECT_EQ(SIMULATOR(Calls)(nullptr), 0U);
  EXPECT_EQ(stored_by(&kernels[4321]), 4321);
  EXPECT_EQ(SIMULATOR(Calls)("cuLibraryLoadData"), 1U);
  while (!images.empty()) images.pop_back();
  EXPECT_EQ(SIMULATOR(Live)("libraries"), 0U);
}

// Some leave between the driver's refusal and its explanation, which reads the image again.
TEST(SimulatedRegistry, ImagesThatCannotLoadMayLeaveWhileTheyArePrepared) {
  const cudart_lite::Scene scene;
  ASSERT_OK(scene.prepare());
  SIMULATOR(Inject)("cuLibraryLoadData", 1, CUDA_ERROR_UNSUPPORTED_PTX_VERSION, true);
  const std::jthread plugins([](const std::stop_token& stop) {
    static const char kernel = 0;
    const std::string fatbin = fatbin_of(store_ptx("7"));
    while (!stop.stop_requested()) const Registration image(fatbin, &kernel);
  });
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  while (std::chrono::steady_clock::now() < end) {
    if (scene.prepare() != cudaSuccess) {
      ASSERT_NE(strstr(cudartLiteGetErrorDetail(), "its PTX is version 7.8"), nullptr) << cudartLiteGetErrorDetail();
    }
  }
}

TEST(Launches, AllocateNothingOnceWarm) {
  const cudart_lite::Scene scene;
  const Stream stream;
  const DeviceInts total;
  const auto step = [&](int amount) {
    launch_add(total.get(), amount, stream);
    {
      const cudart_lite::Frame frame(stream);
      cudaMemcpyToSymbolAsync(bias_symbol(), &amount, sizeof amount, 0, cudaMemcpyHostToDevice, stream);
      for (int i = 0; i < 99; ++i) launch_add(total.get(), amount, stream);
    }
    cudaStreamSynchronize(stream);
  };
  const auto expect_no_allocations = [&] {
    for (int i = 0; i < 12; ++i) step(i);
    const size_t before = allocations_so_far();
    step(12);
    EXPECT_EQ(allocations_so_far(), before);
  };
  expect_no_allocations();
  const auto inside = scene.enter();
  expect_no_allocations();
  EXPECT_EQ(total.first(), 15600);
}

TEST(Launches, InRoundsAllocateNothingOnceWarm) {
  const Stream root;
  const Stream side;
  const DeviceInts total;
  cudaEvent_t event = nullptr;
  ASSERT_OK(cudaEventCreate(&event));
  const auto add_and_hand_over = [&](int amount, cudaStream_t from, cudaStream_t to) {
    launch_add(total.get(), amount, from);
    cudaEventRecord(event, from);
    cudaStreamWaitEvent(to, event);
  };
  size_t before = 0;
  for (int step = 0; step <= 12; ++step) {
    before = allocations_so_far();
    const cudart_lite::Frame frame(cudartLiteAllStreams);
    for (int round = 0; round < 200; ++round) add_and_hand_over(step, root, side), add_and_hand_over(1, side, root);
  }
  EXPECT_EQ(allocations_so_far(), before);
  EXPECT_EQ(total.first(), 200 * (78 + 13));
  EXPECT_OK(cudaEventDestroy(event));
}

TEST(Launches, WorkThroughCudaConfigureCall) {
  const DeviceInts total;
  int* const pointer = total.get();
  const auto set_up = [&](unsigned threads, int amount) {
    EXPECT_OK(cudaConfigureCall(1, threads, 0, nullptr));
    EXPECT_OK(cudaSetupArgument(&pointer, sizeof pointer, 0));
    EXPECT_OK(cudaSetupArgument(&amount, sizeof amount, sizeof pointer));
  };
  // Nested, as when one launch's argument is computed by another.
  for (unsigned depth = 1; depth <= 6; ++depth) set_up(depth, 100);
  int expected = 0;
  for (int depth = 6; depth >= 1; --depth) {
    EXPECT_OK(cudaLaunch(add_kernel()));
    EXPECT_EQ(total.first(), expected += 100 * depth);
  }
  EXPECT_FAILS(cudaLaunch(add_kernel()), cudaErrorMissingConfiguration, "cudaConfigureCall");
  EXPECT_FAILS(cudaSetupArgument(&pointer, 8, 0), cudaErrorMissingConfiguration, "cudaConfigureCall");
  EXPECT_OK(cudaConfigureCall(1, 1, 0, nullptr));
  EXPECT_FAILS(cudaSetupArgument(&pointer, 8, SIZE_MAX), cudaErrorInvalidValue, "at most");
  EXPECT_FAILS(cudaLaunch(add_kernel()), cudaErrorInvalidValue, "add");
}

TEST(Registry, NamesAreFoundAsImagesComeAndGo) {
  const cudart_lite::Scene plain, extended;
  const std::string code = test_image("revision20.ptx");
  ASSERT_OK(cudartLiteSceneAddImage(extended.handle(), "added", code.data(), code.size(), nullptr));
  static const char kernels[2] = {};
  for (const char& kernel : kernels) {
    for (const auto* scene : {&plain, &extended})
      EXPECT_FAILS(scene->kernel<>("store").error(), cudaErrorSymbolNotFound);
    const Registration registration(fatbin_of(store_ptx("1")), &kernel);
    for (const auto* scene : {&plain, &extended}) EXPECT_EQ(scene->kernel<>("store").handle(), &kernel);
  }
  EXPECT_EQ(plain.kernel<>("physics::fall").handle(), fall_kernel());
  EXPECT_FAILS(extended.kernel<>("physics::fall").error(), cudaErrorInvalidValue, "any of 2");
}

}  // namespace
