// Allocations that lie within other allocations, and those that never run.
#include "tests/snapshots/memory.h"

namespace {

constexpr size_t kPool = 1 << 20;

bool is_allocated(const void* pointer) {
  cudaPointerAttributes attributes{};
  EXPECT_OK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type == cudaMemoryTypeDevice;
}

TEST(Ledger, KeepsAPoolCountedWhileItsFirstBytesAreHandedOut) {
  cudartLiteSceneOptions options{};
  options.memoryBudget = kPool;
  const cudart_lite::Scene world(options);
  const auto inside = world.enter();
  char* const pool = allocate(kPool);
  Bump bump{pool};
  const cudart_lite::Scene level = bump.make_scene();
  ASSERT_EQ(allocate_in(level, 256), pool);
  void* more = nullptr;
  EXPECT_FAILS(cudaMalloc(&more, 1), cudaErrorMemoryAllocation, "budget");

  ASSERT_OK(cudaFree(pool));
  EXPECT_EQ(bump.frees, 1);
  EXPECT_EQ(info_of(level).memoryInUse, 0U);
  EXPECT_EQ(info_of(world).memoryInUse, kPool);
  ASSERT_OK(cudaFree(pool));
  EXPECT_EQ(info_of(world).memoryInUse, 0U);
  EXPECT_FALSE(is_allocated(pool));
}

TEST(Ledger, FreesAPoolInWhichADeadSceneLeftPieces) {
  const cudart_lite::Scene world;
  for (const bool is_counted : {false, true}) {
    char* const pool = is_counted ? allocate_in(world, kPool) : allocate(kPool);
    Bump bump{pool};
    {
      const cudart_lite::Scene level = bump.make_scene();
      for (int i = 0; i < 3; ++i) allocate_in(level, 256);
    }
    EXPECT_OK(cudaFree(pool + 256));
    EXPECT_EQ(bump.frees, 1);
    EXPECT_OK(cudaFree(pool));
    EXPECT_FALSE(is_allocated(pool));
    EXPECT_EQ(cudaFree(pool + 512), cudaErrorInvalidValue);
    EXPECT_EQ(bump.frees, 1);
    EXPECT_EQ(info_of(world).allocations, 0U);
  }
}

TEST(Ledger, ForgetsThePiecesOfAPoolThatIsFreed) {
  char* const pool = allocate(kPool);
  Bump bump{pool + 64};
  const cudart_lite::Scene level = bump.make_scene();
  allocate_in(level, 256);
  ASSERT_OK(cudaFree(pool));
  EXPECT_EQ(info_of(level).allocations, 0U);
}

TEST(Ledger, ForgetsThePiecesOfAPinnedPoolThatIsFreed) {
  const auto pieces_after = [](void* pool, auto free) {
    Bump bump{static_cast<char*>(pool)};
    const cudart_lite::Scene level = bump.make_scene();
    for (int i = 0; i < 2; ++i) allocate_in(level, 256);
    EXPECT_EQ(static_cast<int>(free(pool)), 0);
    return info_of(level).allocations;
  };
  void* pool = nullptr;
  ASSERT_OK(cudaMallocHost(&pool, kPool));
  EXPECT_EQ(pieces_after(pool, cudaFreeHost), 0U);
  ASSERT_OK(cudaMallocHost(&pool, kPool));
  EXPECT_EQ(pieces_after(pool, cuMemFreeHost), 0U);
  alignas(4096) static char own[4096];
  ASSERT_OK(cudaHostRegister(own, sizeof own, cudaHostRegisterMapped));
  EXPECT_EQ(pieces_after(own, cudaHostUnregister), 0U);
  ASSERT_OK(cudaHostRegister(own, sizeof own, cudaHostRegisterMapped));
  EXPECT_EQ(pieces_after(own, cuMemHostUnregister), 0U);
}

TEST(Ledger, ForgetsThePiecesOfAPoolThatIsAPieceItself) {
  Bump outer{allocate(kPool)};
  const cudart_lite::Scene world = outer.make_scene();
  char* const pool = allocate_in(world, 4096);
  Bump inner{pool + 256};
  const cudart_lite::Scene level = inner.make_scene();
  allocate_in(level, 256);
  allocate_in(world, 256);
  cudart_lite::Snapshot snapshot;
  ASSERT_OK(snapshot.save(level));
  ASSERT_OK(cudaFree(pool));
  EXPECT_EQ(info_of(level).allocations, 0U);
  EXPECT_EQ(info_of(world).allocations, 1U);
  EXPECT_EQ(inner.frees, 0);
  EXPECT_FAILS(snapshot.restore(level), cudaErrorIllegalState, "freed");
}

TEST(Ledger, FreesSuchAPoolInWhichADeadSceneLeftPieces) {
  Bump outer{allocate(kPool) + 512};
  const cudart_lite::Scene world = outer.make_scene();
  char* const pool = allocate_in(world, 4096);
  Bump inner{pool};
  allocate_in(inner.make_scene(), 256);
  ASSERT_OK(cudaFree(pool));
  EXPECT_EQ(outer.frees, 1);
  EXPECT_EQ(inner.frees, 0);
}

TEST(Ledger, CountsAnAddressOnceWhenAnArenaStartsAgain) {
  char* const pool = allocate(kPool);
  Bump bump{pool};
  const cudart_lite::Scene level = bump.make_scene();
  allocate_in(level, 256);
  bump.next = pool;
  allocate_in(level, 100);
  EXPECT_EQ(info_of(level).memoryInUse, 100U);
}

// The allocator takes each piece from another scene.
TEST(Ledger, CountsWhatAnAllocatorTakesInAnotherScene) {
  cudartLiteSceneOptions options{};
  options.memoryBudget = 4096;
  cudart_lite::Scene world(options);
  options = {};
  options.userData = &world;
  options.allocate = [](void** pointer, size_t bytes, void* outer) {
    const auto inside = static_cast<cudart_lite::Scene*>(outer)->enter();
    return cudaMalloc(pointer, bytes);
  };
  options.deallocate = [](void* pointer, size_t, void*) { return cudaFree(pointer); };
  char* piece = nullptr;
  {
    const cudart_lite::Scene level(options);
    const auto inside = level.enter();
    piece = allocate(4096);
    void* more = nullptr;
    EXPECT_FAILS(cudaMalloc(&more, 1), cudaErrorMemoryAllocation, "allocator");
  }
  EXPECT_EQ(info_of(world).memoryInUse, 4096U);
  ASSERT_OK(cudaFree(piece));
  EXPECT_EQ(info_of(world).memoryInUse, 0U);
  EXPECT_FALSE(is_allocated(piece));
}

TEST(Ledger, DoesNotChargeACapturedAllocation) {
  cudartLiteSceneOptions options{};
  options.memoryBudget = 16;
  const cudart_lite::Scene scene(options);
  const auto inside = scene.enter();
  const Stream stream;
  void* memory = nullptr;
  cudaGraph_t graph = nullptr;
  ASSERT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_OK(cudaMallocAsync(&memory, 4096, stream));
  EXPECT_EQ(info_of(scene).memoryInUse, 0U);
  EXPECT_OK(cudaFreeAsync(memory, stream));
  ASSERT_OK(cudaStreamEndCapture(stream, &graph));
  EXPECT_OK(cudaGraphDestroy(graph));
}

TEST(Ledger, FreesTheBudgetWhenTheHostResetsTheContext) {
  cudartLiteSceneOptions options{};
  options.memoryBudget = 4096;
  const cudart_lite::Scene scene(options);
  for (int round = 0; round < 2; ++round) {
    ASSERT_NE(allocate_in(scene, 4096), nullptr);
    ASSERT_EQ(cuDevicePrimaryCtxReset(0), CUDA_SUCCESS);
  }
  EXPECT_EQ(info_of(scene).memoryInUse, 0U);
}

TEST(Ledger, SeesFreesThroughTheDriverArchive) {
  const cudart_lite::Scene scene;
  const auto inside = scene.enter();
  ASSERT_EQ(cuMemFree(reinterpret_cast<CUdeviceptr>(allocate(64))), CUDA_SUCCESS);
  void* ordered = nullptr;
  ASSERT_OK(cudaMallocAsync(&ordered, 64, nullptr));
  ASSERT_EQ(cuMemFreeAsync(reinterpret_cast<CUdeviceptr>(ordered), nullptr), CUDA_SUCCESS);
  EXPECT_EQ(info_of(scene).allocations, 0U);
}

}  // namespace
