// Device memory that is counted to a scene: budgets, allocators and leaks.
#include "tests/support/scenes.h"

using cudart_lite::Scene;

namespace {

Scene scene_with_budget(size_t bytes) {
  cudartLiteSceneOptions options{};
  options.name = "frugal";
  options.memoryBudget = bytes;
  return Scene(options);
}

TEST(SceneMemory, IsCountedWhereverItIsFreed) {
  const Scene scene;
  const Stream stream;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindFloat);
  void* plain = nullptr;
  void* managed = nullptr;
  void* ordered = nullptr;
  void* pitched = nullptr;
  cudaArray_t array = nullptr;
  size_t pitch = 0;
  {
    const auto inside = scene.enter();
    EXPECT_OK(cudaMalloc(&plain, 1000));
    EXPECT_OK(cudaMallocManaged(&managed, 200));
    EXPECT_OK(cudaMallocAsync(&ordered, 30, stream));
    EXPECT_OK(cudaMallocPitch(&pitched, &pitch, 10, 4));
    EXPECT_OK(cudaMallocArray(&array, &format, 8, 8));
  }
  const DeviceInts outside;
  const size_t total = 1230 + 4 * pitch + 256;
  EXPECT_EQ(info_of(scene).memoryInUse, total);
  EXPECT_EQ(info_of(scene).allocations, 5U);
  for (void* pointer : {plain, managed, pitched}) EXPECT_OK(cudaFree(pointer));
  EXPECT_OK(cudaFreeAsync(ordered, stream));
  EXPECT_OK(cudaFreeArray(array));
  EXPECT_EQ(info_of(scene).memoryInUse, 0U);
  EXPECT_EQ(info_of(scene).memoryPeak, total);
}

TEST(SceneMemory, StaysWithinTheBudget) {
  const Scene scene = scene_with_budget(1000);
  const auto inside = scene.enter();
  void* first = nullptr;
  void* second = nullptr;
  ASSERT_OK(cudaMalloc(&first, 600));
  EXPECT_FAILS(cudaMalloc(&second, 401), cudaErrorMemoryAllocation, "frugal", "600 of 1000");
  EXPECT_FAILS(cudaMallocManaged(&second, 401), cudaErrorMemoryAllocation, "budget");
  EXPECT_FAILS(cudaMalloc(&second, SIZE_MAX), cudaErrorMemoryAllocation, "budget");
  EXPECT_OK(cudaMalloc(&second, 400));
  EXPECT_OK(cudaFree(first));
  EXPECT_OK(cudaFree(second));
}

// Hands out one block.
struct Arena {
  DeviceInts block{64};
  size_t lent = 0;

  static cudaError_t allocate(void** pointer, size_t bytes, void* self) {
    Arena& arena = *static_cast<Arena*>(self);
    if (arena.lent != 0) return cudaErrorMemoryAllocation;
    arena.lent = bytes;
    *pointer = arena.block.get() + 16;
    return cudaSuccess;
  }
  static cudaError_t deallocate(void*, size_t bytes, void* self) {
    static_cast<Arena*>(self)->lent -= bytes;
    return cudaSuccess;
  }
};

TEST(SceneMemory, CanComeFromTheHostsAllocator) {
  Arena arena;
  cudartLiteSceneOptions options{};
  options.allocate = Arena::allocate;
  options.userData = &arena;
  EXPECT_FAILS(Scene(options).error(), cudaErrorInvalidValue, "both");
  options.deallocate = Arena::deallocate;
  const Scene scene(options);
  const auto inside = scene.enter();
  {
    const DeviceInts total(2);
    void* more = nullptr;
    launch_add(total.get(), 3);
    EXPECT_EQ(arena.block.read()[16], 3);
    EXPECT_FAILS(cudaMalloc(&more, 4), cudaErrorMemoryAllocation, "allocator");
    EXPECT_EQ(info_of(scene).memoryInUse, 8U);
  }
  EXPECT_EQ(arena.lent, 0U);
  EXPECT_EQ(info_of(scene).memoryInUse, 0U);
}

TEST(SceneMemory, LeaksAreReportedAndStayUsable) {
  const LogCapture warnings(cudartLiteLogWarning);
  void* leaked = nullptr;
  {
    const Scene scene("sloppy");
    const auto inside = scene.enter();
    const DeviceInts freed;
    ASSERT_OK(cudaMalloc(&leaked, 123));
  }
  EXPECT_EQ(warnings.count("\"sloppy\" leaked 123 bytes"), 1U);
  EXPECT_OK(cudaMemset(leaked, 0, 123));
  EXPECT_OK(cudaFree(leaked));
}

}  // namespace
