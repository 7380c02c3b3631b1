// Work that an automatic frame has lost is told of once, and keeps nothing from being freed.
#include "cudart_lite/texture_references.h"
#include "tests/automatic/fixture.h"

namespace {

class SimulatedDoubleFree : public SimulatedAutomatic {
 protected:
  // `between` runs after the frees. Whether those are recorded depends on the clock, and so does the call that fails.
  void expect_one_error(const std::function<cudaError_t()>& between) {
    void* memory = nullptr;
    ASSERT_OK(cudaStreamCreateWithFlags(&other_, cudaStreamNonBlocking));
    ASSERT_OK(cudaMallocAsync(&memory, 256, stream_));
    ASSERT_OK(cudaDeviceSynchronize());
    for (int i = 0; i < 8; ++i) add(0), launch_add(words_ + 1, 0, other_);
    const cudaError_t results[] = {cudaFreeAsync(memory, stream_), cudaFreeAsync(memory, other_), between(),
                                   cudaDeviceSynchronize(), cudaDeviceSynchronize()};
    EXPECT_EQ(std::ranges::count(results, cudaErrorInvalidValue), 1);
    EXPECT_EQ(std::ranges::count(results, cudaSuccess), 4);
    cudaGetLastError();
    EXPECT_OK(cudaStreamDestroy(other_));
  }

  static constexpr int kRounds = 8;
  cudaStream_t other_ = nullptr;  // has the second free
};

TEST_F(SimulatedDoubleFree, IsToldThoughCodeIsLoadedFirst) {
  for (int round = 0; round < kRounds; ++round) {
    const cudart_lite::Scene scene;
    expect_one_error([&] { return cudartLiteScenePrepare(scene.handle()); });
  }
}

TEST_F(SimulatedDoubleFree, IsToldThoughAFailedCallCleansUpFirst) {
  constexpr char kCode[] = ".version 7.8\n.target sm_75\n.address_size 64\n.visible .global .texref texels;\n";
  const cudart_lite::Scene scene;
  cudartLiteImage_t image = {};
  ASSERT_OK(cudartLiteSceneAddImage(scene.handle(), "texels", kCode, sizeof kCode, &image));
  const DeviceInts data(64);
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {data.get(), {32, 0, 0, 0, cudaChannelFormatKindSigned}, data.bytes()};
  cudaTextureDesc sampling = {};
  ASSERT_OK(cudartLiteSceneBindTexture(scene.handle(), "texels", &resource, &sampling));
  sampling.readMode = cudaReadModeNormalizedFloat;
  for (int round = 0; round < kRounds; ++round) {
    expect_one_error([&] {
      // It puts the old binding back.
      EXPECT_EQ(cudartLiteSceneBindTexture(scene.handle(), "texels", &resource, &sampling),
                cudaErrorInvalidNormSetting);
      return cudaSuccess;
    });
  }
}

TEST_F(SimulatedDoubleFree, IsToldThoughTheProfilerStartsAndStopsFirst) {
  for (int round = 0; round < kRounds; ++round) {
    expect_one_error([] {
      EXPECT_OK(cudartLiteProfilerStart());
      return cudartLiteProfilerStop();
    });
  }
}

TEST_F(SimulatedDoubleFree, IsToldThoughAnExplicitFrameTakesItsStream) {
  for (int round = 0; round < kRounds; ++round) {
    expect_one_error([&] {
      for (cudaStream_t stream : {stream_, other_}) {
        EXPECT_OK(cudartLiteFrameBegin(stream));
        EXPECT_OK(cudartLiteFrameEnd(stream));
      }
      return cudaSuccess;
    });
  }
}

TEST_F(SimulatedDoubleFree, KeepsNothingElseFromBeingFreed) {
  for (int round = 0; round < kRounds; ++round) {
    cudaStream_t bystander = nullptr;
    void* memory = nullptr;
    void* pinned = nullptr;
    cudartLiteScene_t scene = nullptr;
    ASSERT_OK(cudaStreamCreate(&bystander));
    ASSERT_OK(cudaMalloc(&memory, 64));
    ASSERT_OK(cudaMallocHost(&pinned, 64));
    ASSERT_OK(cudartLiteSceneCreate(&scene, nullptr));
    expect_one_error([&] {
      EXPECT_OK(cudaStreamDestroy(bystander));
      EXPECT_OK(cudaFree(memory));
      EXPECT_OK(cudaFreeHost(pinned));
      EXPECT_OK(cudartLiteSceneDestroy(scene));
      return cudaSuccess;
    });
  }
}

TEST_F(SimulatedDoubleFree, KeepsNothingOfTheDriverApisFromBeingFreed) {
  constexpr char kCode[] = ".version 7.8\n.target sm_75\n.address_size 64\n.visible .entry idle() { ret; }\n";
  for (int round = 0; round < kRounds; ++round) {
    CUstream bystander = nullptr;
    CUdeviceptr memory = 0;
    CUmodule module = nullptr;
    CUcontext primary = nullptr;
    ASSERT_EQ(cuStreamCreate(&bystander, 0), CUDA_SUCCESS);
    ASSERT_EQ(cuMemAlloc(&memory, 64), CUDA_SUCCESS);
    ASSERT_EQ(cuModuleLoadData(&module, kCode), CUDA_SUCCESS);
    ASSERT_EQ(cuDevicePrimaryCtxRetain(&primary, 0), CUDA_SUCCESS);
    expect_one_error([&] {
      EXPECT_EQ(cuStreamDestroy(bystander), CUDA_SUCCESS);
      EXPECT_EQ(cuMemFree(memory), CUDA_SUCCESS);
      EXPECT_EQ(cuModuleUnload(module), CUDA_SUCCESS);
      EXPECT_EQ(cuDevicePrimaryCtxRelease(0), CUDA_SUCCESS);
      return cudaSuccess;
    });
  }
}

TEST_F(SimulatedDoubleFree, KeepsNoPoolOrTextureOfTheDriverApisFromBeingDestroyed) {
  const DeviceInts texels(64);
  CUmemPoolProps properties = {};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUDA_RESOURCE_DESC resource = {};
  resource.resType = CU_RESOURCE_TYPE_LINEAR;
  resource.res.linear = {reinterpret_cast<CUdeviceptr>(texels.get()), CU_AD_FORMAT_SIGNED_INT32, 1, texels.bytes()};
  const CUDA_TEXTURE_DESC sampling = {};
  for (int round = 0; round < kRounds; ++round) {
    CUmemoryPool pool = nullptr;
    CUtexObject texture = 0;
    ASSERT_EQ(cuMemPoolCreate(&pool, &properties), CUDA_SUCCESS);
    ASSERT_EQ(cuTexObjectCreate(&texture, &resource, &sampling, nullptr), CUDA_SUCCESS);
    expect_one_error([&] {
      EXPECT_EQ(cuMemPoolDestroy(pool), CUDA_SUCCESS);
      EXPECT_EQ(cuTexObjectDestroy(texture), CUDA_SUCCESS);
      return cudaSuccess;
    });
  }
}

TEST_F(SimulatedDoubleFree, FailsNoWaitOnceTheDriverApiHasResetItsContext) {
  skips_clean_up_ = true;
  for (int round = 0; round < kRounds; ++round) {
    void* memory = nullptr;
    ASSERT_OK(cudaStreamCreateWithFlags(&other_, cudaStreamNonBlocking));
    ASSERT_OK(cudaMallocAsync(&memory, 256, stream_));
    ASSERT_OK(cudaDeviceSynchronize());
    for (int i = 0; i < 8; ++i) add(0), launch_add(words_ + 1, 0, other_);
    for (cudaStream_t stream : {stream_, other_}) (void)cudaFreeAsync(memory, stream);
    if (round % 2 == 1) {
      for (cudaStream_t stream : {stream_, other_}) EXPECT_OK(cudaStreamDestroy(stream));
    }
    ASSERT_EQ(cuDevicePrimaryCtxReset(0), CUDA_SUCCESS);
    cudaGetLastError();
    start();
    ASSERT_OK(cudaDeviceSynchronize());
    records();
  }
}

TEST_F(SimulatedDoubleFree, IsToldThoughItsStreamIsDestroyed) {
  for (int round = 0; round < kRounds; ++round) {
    expect_one_error([&] {
      // So that the second free is the one that fails.
      EXPECT_OK(cudaLaunchHostFunc(
          stream_, [](void*) {}, nullptr));
      const cudaError_t error = cudaStreamDestroy(other_);
      return error == cudaSuccess ? cudaStreamCreate(&other_) : error;
    });
  }
}

}  // namespace
