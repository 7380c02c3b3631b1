// Saving and restoring a scene.
#include <thread>

#include "tests/guest/failing_new.h"
#include "tests/own_stream/fixture.h"
#include "tests/snapshots/hidden_state.h"
#include "tests/snapshots/memory.h"
#include "tests/support/hidden_unpackers.h"

namespace {

// The tests run inside the scene.
class Snapshots : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(ORIGINAL(cuInit), nullptr);
    ASSERT_OK(inside_);
  }

  static int count() {
    const DeviceInts out;
    launch_count(out.get());
    return out.first();
  }

  static char* filled(size_t bytes, unsigned seed) {
    char* const memory = allocate(bytes);
    write_bytes(memory, pattern(bytes, seed));
    return memory;
  }

  const cudart_lite::Scene scene_{"arena"};
  const cudart_lite::Scene::Entry inside_ = scene_.enter();
  cudart_lite::Snapshot snapshot_;
};

class SimulatedSnapshots : public Snapshots {};

TEST_F(Snapshots, HoldVariablesOfEverySortAndLeaveOtherScenesAlone) {
  const cudart_lite::Scene other;
  ASSERT_OK(set_gravity(7));
  ASSERT_EQ(fall(), 7);
  ASSERT_EQ(count(), 1);
  ASSERT_OK(snapshot_.save(scene_));
  for (int round = 1; round <= 2; ++round) {
    ASSERT_OK(set_gravity(9));
    ASSERT_EQ(fall(), 9);
    ASSERT_EQ(count(), 2);
    const auto elsewhere = other.enter();
    ASSERT_OK(snapshot_.restore(scene_));
    EXPECT_EQ(count(), round);
    const auto back = scene_.enter();
    EXPECT_EQ(read_int(gravity_symbol()), 7);
    EXPECT_EQ(read_int(steps_symbol()), 1);
    ASSERT_OK(cudaDeviceSynchronize());
    EXPECT_EQ(*scene_.variable<int>("score").address(), 1);
  }
}

TEST_F(Snapshots, TakeBackWhatAnImageDidThatHadNotBeenUsedAtTheSave) {
  ASSERT_OK(snapshot_.save(scene_));
  ASSERT_EQ(count(), 1);
  ASSERT_OK(snapshot_.restore(scene_));
  EXPECT_EQ(count(), 1);
}

TEST_F(Snapshots, HoldLinearMemoryOfEveryKindAndSize) {
  std::vector<std::pair<void*, size_t>> all;
  for (const size_t bytes : {1, 6, 1000, 1025, 4096, 16385, 300'001}) {
    void* memory = nullptr;
    size_t pitch = 0;
    all.emplace_back(allocate(bytes), bytes);
    ASSERT_OK(cudaMallocManaged(&memory, bytes));
    all.emplace_back(memory, bytes);
    ASSERT_OK(cudaMallocAsync(&memory, bytes, nullptr));
    all.emplace_back(memory, bytes);
    ASSERT_OK(cudaMallocPitch(&memory, &pitch, bytes, 2));
    all.emplace_back(memory, pitch + bytes);
  }
  for (int i = 0; i < 250; ++i) all.emplace_back(allocate(64), 64);
  if (!is_simulated()) {
    for (const size_t bytes : {5'000'003, (64 << 20) - 1, 64 << 20}) all.emplace_back(allocate(bytes), bytes);
  }
  for (size_t i = 0; i < all.size(); ++i) write_bytes(all[i].first, pattern(all[i].second, i));
  ASSERT_OK(snapshot_.save(scene_));
  for (const auto& [memory, bytes] : all) ASSERT_OK(cudaMemset(memory, 0, bytes));
  ASSERT_OK(snapshot_.restore(scene_));
  for (size_t i = 0; i < all.size(); ++i)
    EXPECT_TRUE(read_bytes(all[i].first, all[i].second) == pattern(all[i].second, i)) << "allocation " << i;
  EXPECT_GE(snapshot_.size(), info_of(scene_).memoryInUse);
  EXPECT_LE(snapshot_.size(), info_of(scene_).memoryInUse + 16384);
}

// Its texels are four bytes each.
struct ArrayView {
  Bytes transfer(Bytes bytes, cudaMemcpyKind kind) const {
    cudaExtent extent{};
    EXPECT_OK(cudaArrayGetInfo(nullptr, &extent, nullptr, array));
    cudaMemcpy3DParms copy{};
    copy.kind = kind;
    copy.extent = {extent.width, std::max<size_t>(extent.height, 1), std::max<size_t>(extent.depth, 1)};
    bytes.resize(4 * extent.width * copy.extent.height * copy.extent.depth);
    const cudaPitchedPtr host{bytes.data(), 4 * extent.width, 0, copy.extent.height};
    (kind == cudaMemcpyHostToDevice ? copy.srcPtr : copy.dstPtr) = host;
    (kind == cudaMemcpyHostToDevice ? copy.dstArray : copy.srcArray) = array;
    EXPECT_OK(cudaMemcpy3D(&copy));
    return bytes;
  }

  cudaArray_t array;
};

TEST_F(Snapshots, HoldArraysOfEveryShapeAndEachLevel) {
  const cudaChannelFormatDesc format{32, 0, 0, 0, cudaChannelFormatKindUnsigned};
  const std::pair<cudaExtent, unsigned> shapes[] = {{{37, 0, 0}, 0},
                                                    {{9, 5, 0}, cudaArraySurfaceLoadStore},
                                                    {{7, 6, 5}, 0},
                                                    {{9, 0, 3}, cudaArrayLayered},
                                                    {{9, 4, 3}, cudaArrayLayered},
                                                    {{8, 8, 6}, cudaArrayCubemap}};
  std::vector<ArrayView> views;
  // The arrays then lie in a later block of the snapshot.
  ASSERT_OK(snapshot_.save(scene_));
  for (const auto& [extent, flags] : shapes) {
    cudaMipmappedArray_t mipmap = nullptr;
    ASSERT_OK(cudaMalloc3DArray(&views.emplace_back().array, &format, extent, flags));
    ASSERT_OK(cudaMallocMipmappedArray(&mipmap, &format, extent, 3, flags));
    for (unsigned level = 0; level < 3; ++level)
      ASSERT_OK(cudaGetMipmappedArrayLevel(&views.emplace_back().array, mipmap, level));
  }
  std::vector<Bytes> written;
  written.reserve(views.size());
  for (const ArrayView& view : views)
    written.push_back(view.transfer(pattern(2000, written.size()), cudaMemcpyHostToDevice));
  ASSERT_OK(snapshot_.save(scene_));
  for (const ArrayView& view : views) view.transfer({}, cudaMemcpyHostToDevice);
  ASSERT_OK(snapshot_.restore(scene_));
  for (size_t i = 0; i < views.size(); ++i) EXPECT_EQ(views[i].transfer({}, cudaMemcpyDeviceToHost), written[i]) << i;
}

TEST_F(Snapshots, LeaveAloneWhatIsLeftOutOrAllocatedLater) {
  char* const mesh = filled(50'000, 1);
  char* const state = filled(100, 2);
  ASSERT_OK(cudartLiteSceneSetAllocationSaved(scene_.handle(), mesh, 0));
  EXPECT_FAILS(cudartLiteSceneSetAllocationSaved(scene_.handle(), mesh + 1, 0), cudaErrorInvalidValue, "arena");
  const auto listed = allocations_of(scene_);
  ASSERT_EQ(listed.size(), 2U);
  EXPECT_EQ(std::tuple(listed[0].handle, listed[0].bytes, listed[0].saved), std::tuple(mesh, 50'000U, 0));
  EXPECT_EQ(std::tuple(listed[1].handle, listed[1].kind, listed[1].saved),
            std::tuple(state, cudartLiteAllocationDevice, 1));
  ASSERT_OK(snapshot_.save(scene_));
  EXPECT_LT(snapshot_.size(), 50'000U);
  char* const later = filled(100, 3);
  write_bytes(mesh, pattern(100, 4));
  ASSERT_OK(snapshot_.restore(scene_));
  EXPECT_EQ(read_bytes(later, 100), pattern(100, 3));
  EXPECT_EQ(read_bytes(mesh, 100), pattern(100, 4));
  ASSERT_OK(cudaFree(mesh));
  EXPECT_OK(snapshot_.restore(scene_));
}

TEST_F(Snapshots, LeaveAloneWhatAPoolHasLentToAnotherScene) {
  char* const pool = filled(8192, 1);
  Bump bump{pool};
  const cudart_lite::Scene level = bump.make_scene();
  allocate_in(level, 101);
  ASSERT_OK(snapshot_.save(scene_));
  bump.next = pool + 3001;
  allocate_in(level, 2003);
  const Bytes later = pattern(8192, 2);
  write_bytes(pool, later);
  cudart_lite::Snapshot of_level;
  ASSERT_OK(of_level.save(level));

  ASSERT_OK(snapshot_.restore(scene_));
  Bytes expected = pattern(8192, 1);
  std::copy_n(later.begin(), 101, expected.begin());
  std::copy_n(later.begin() + 3001, 2003, expected.begin() + 3001);
  EXPECT_EQ(read_bytes(pool, 8192), expected);
  ASSERT_OK(cudaMemset(pool + 3001, 0, 2003));
  ASSERT_OK(of_level.restore(level));
  EXPECT_EQ(read_bytes(pool, 8192), expected);
}

TEST_F(Snapshots, LeaveAloneSuchPiecesOfTheScenesOwnPool) {
  Bump bump{};
  const cudart_lite::Scene level = bump.make_scene();
  const auto inside = level.enter();
  ASSERT_OK(cudaMallocAsync(reinterpret_cast<void**>(&bump.next), 4096, nullptr));
  char* const pool = allocate(100);
  ASSERT_OK(cudartLiteSceneSetAllocationSaved(level.handle(), allocate(200), 0));
  write_bytes(pool, pattern(4096, 1));
  ASSERT_OK(snapshot_.save(level));
  allocate(300);
  const Bytes later = pattern(4096, 2);
  write_bytes(pool, later);

  ASSERT_OK(snapshot_.restore(level));
  Bytes expected = pattern(4096, 1);
  std::copy_n(later.begin() + 100, 500, expected.begin() + 100);
  EXPECT_EQ(read_bytes(pool, 4096), expected);
}

TEST_F(Snapshots, RefuseByNameAndChangeNothing) {
  char* const kept = filled(100, 1);
  char* const freed = filled(300, 2);
  const auto spoil_and_try = [&](const cudart_lite::Scene& scene) {
    write_bytes(kept, pattern(100, 3));
    const cudaError_t result = snapshot_.restore(scene);
    EXPECT_EQ(read_bytes(kept, 100), pattern(100, 3));
    return result;
  };
  EXPECT_FAILS(spoil_and_try(scene_), cudaErrorInvalidResourceHandle, "null");
  ASSERT_OK(snapshot_.save(scene_));
  EXPECT_FAILS(spoil_and_try(cudart_lite::Scene("pond")), cudaErrorInvalidValue, "another scene", "pond");
  ASSERT_OK(cudaFree(freed));
  filled(300, 2);  // a GPU gives the same address again
  EXPECT_FAILS(spoil_and_try(scene_), cudaErrorIllegalState, "300 bytes", "freed");
  ASSERT_OK(snapshot_.save(scene_));
  ASSERT_OK(reload_physics(scene_.handle(), test_image("revision10.fatbin")));
  EXPECT_FAILS(spoil_and_try(scene_), cudaErrorIllegalState, "reloaded");
  ASSERT_OK(snapshot_.save(scene_));
  ASSERT_OK(cudaDeviceReset());
  EXPECT_FAILS(spoil_and_try(scene_), cudaErrorIllegalState, "reset");
}

TEST_F(Snapshots, RefuseBadHandlesAndCaptures) {
  cudartLiteSnapshot_t handle = nullptr;
  size_t bytes = 0;
  EXPECT_FAILS(cudartLiteSceneSave(scene_.handle(), nullptr, nullptr), cudaErrorInvalidValue, "snapshot");
  EXPECT_FAILS(cudartLiteSceneSave(nullptr, &handle, nullptr), cudaErrorInvalidResourceHandle, "scene");
  EXPECT_FAILS(cudartLiteSceneSave(scene_.handle(), &handle, cudartLiteAllStreams), cudaErrorInvalidResourceHandle,
               "one stream");
  const Stream stream;
  cudaGraph_t graph = nullptr;
  ASSERT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_FAILS(cudartLiteSceneSave(scene_.handle(), &handle, stream), cudaErrorStreamCaptureUnsupported, "captured");
  EXPECT_EQ(handle, nullptr);
  EXPECT_OK(cudartLiteSceneSave(scene_.handle(), &handle, Stream(cudaStreamNonBlocking)));
  ASSERT_OK(cudaStreamEndCapture(stream, &graph));
  EXPECT_OK(cudaGraphDestroy(graph));
  ASSERT_OK(cudartLiteSnapshotDestroy(handle));
  EXPECT_FAILS(cudartLiteSnapshotDestroy(handle), cudaErrorInvalidResourceHandle, "destroyed");
  EXPECT_FAILS(cudartLiteSnapshotGetSize(handle, &bytes), cudaErrorInvalidResourceHandle, "destroyed");
  EXPECT_FAILS(cudartLiteSceneSave(scene_.handle(), &handle, nullptr), cudaErrorInvalidResourceHandle, "destroyed");
}

TEST_F(Snapshots, RefuseCodeThatHidesItsVariables) {
  const std::string code = test_image("compressed.fatbin");
  ASSERT_OK(cudartLiteSceneAddImage(scene_.handle(), "packed", code.data(), code.size(), nullptr));
  {
    const HiddenUnpackers hidden;
    EXPECT_FAILS(snapshot_.save(scene_), cudaErrorNotSupported, "packed", "--no-compress");
    EXPECT_FALSE(snapshot_);
  }
  EXPECT_OK(snapshot_.save(scene_));
}

TEST_F(Snapshots, OutliveTheirSceneAndContext) {
  CUcontext context = create_context();
  {
    const cudart_lite::Scene brief;
    allocate_in(brief, 100);
    ASSERT_OK(snapshot_.save(brief));
  }
  ASSERT_EQ(cuCtxDestroy(context), CUDA_SUCCESS);
  char* const memory = filled(100, 1);
  ASSERT_OK(snapshot_.save(scene_));
  ASSERT_OK(cudaMemset(memory, 0, 100));
  ASSERT_OK(snapshot_.restore(scene_));
  EXPECT_EQ(read_bytes(memory, 100), pattern(100, 1));
}

TEST_F(Snapshots, WaitForNothingAndKeepTheirOrderAcrossStreams) {
  const Stream first(cudaStreamNonBlocking);
  const Stream second(cudaStreamNonBlocking);
  const DeviceInts total;
  int* flag = nullptr;
  ASSERT_OK(cudaMallocHost(reinterpret_cast<void**>(&flag), sizeof *flag));
  *flag = 0;
  ASSERT_OK(scene_.prepare());
  void* arguments[] = {&flag};
  ASSERT_OK(cudaLaunchKernel(wait_kernel(), 1, 1, arguments, 0, first));
  launch_add(total.get(), 5, first);
  EXPECT_OK(snapshot_.save(scene_, first));
  allocate(100'000);
  EXPECT_OK(snapshot_.save(scene_, first));
  EXPECT_OK(snapshot_.restore(scene_, second));
  launch_add(total.get(), 1, second);
  __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
  ASSERT_OK(cudaStreamSynchronize(second));
  EXPECT_EQ(total.first(), 6);
}

TEST_F(Snapshots, KeepTheirPlaceInAFrame) {
  const Stream stream(cudaStreamNonBlocking);
  const DeviceInts total;
  int expected = 0;
  for (cudaStream_t framed : {cudaStream_t{stream}, cudartLiteAllStreams}) {
    for (int step = 0; step < 6; ++step) {
      cudart_lite::Frame frame(framed);
      for (int i = 0; i < 3; ++i) launch_add(total.get(), 1, stream);
      ASSERT_OK(snapshot_.save(scene_, stream));
      for (int i = 0; i < 3; ++i) launch_add(total.get(), 100, stream);
      ASSERT_OK(snapshot_.restore(scene_, stream));
      launch_add(total.get(), 10, stream);
      ASSERT_OK(frame.end());
      ASSERT_OK(cudaStreamSynchronize(stream));
      ASSERT_EQ(total.first(), expected += 13);
    }
  }
}

TEST_F(Snapshots, TakeStreamZeroForTheScenesOwn) {
  const cudart_lite::Scene own = scene_with_own_stream();
  const Stream blocking;
  ASSERT_OK(own.prepare());
  ASSERT_OK(scene_.prepare());
  int* const total = reinterpret_cast<int*>(allocate_in(own, sizeof(int)));
  ASSERT_OK(cudaMemset(total, 0, sizeof(int)));
  const auto add_inside = [&](int amount) {
    const auto inside = own.enter();
    launch_add(total, amount);
  };
  {
    // The legacy stream would wait for it.
    Gate gate;
    gate.hold(blocking);
    add_inside(1);
    ASSERT_OK(snapshot_.save(own));
    add_inside(10);
    ASSERT_OK(snapshot_.restore(own));
    add_inside(100);
    ASSERT_OK(cudaStreamSynchronize(own.stream()));
  }
  EXPECT_EQ(read_bytes(total, 1), Bytes{101});
  ASSERT_OK(snapshot_.restore(own, blocking));
  add_inside(1);
  EXPECT_EQ(read_bytes(total, 1), Bytes{2});
}

TEST_F(Snapshots, AllocateNothingTheSecondTime) {
  for (int i = 0; i < 300; ++i) allocate(256);
  ASSERT_OK(scene_.prepare());
  ASSERT_OK(snapshot_.save(scene_));
  const size_t size = snapshot_.size();
  fail_allocation(1);
  const cudaError_t results[] = {snapshot_.save(scene_), snapshot_.restore(scene_), snapshot_.save(scene_)};
  EXPECT_TRUE(cancel_allocation_failure());
  for (const cudaError_t result : results) EXPECT_OK(result);
  EXPECT_EQ(snapshot_.size(), size);
}

TEST_F(Snapshots, SurviveThreadsThatAllocateAndFreeMeanwhile) {
  char* const steady = filled(5000, 1);
  const std::jthread other([&](const std::stop_token& stop) {
    const auto inside = scene_.enter();
    while (!stop.stop_requested()) EXPECT_OK(cudaFree(allocate(3000)));
  });
  for (int round = 0; round < 40; ++round) {
    ASSERT_OK(snapshot_.save(scene_));
    const cudaError_t result = snapshot_.restore(scene_);
    EXPECT_TRUE(result == cudaSuccess || failed(result, cudaErrorIllegalState, {"freed"}));
  }
  EXPECT_EQ(read_bytes(steady, 5000), pattern(5000, 1));
}

TEST_F(SimulatedSnapshots, StayGoodWhenASaveRunsOutOfMemory) {
  char* const memory = filled(100, 1);
  ASSERT_OK(snapshot_.save(scene_));
  allocate(100'000);
  const auto is_still_good = [&] {
    ASSERT_OK(snapshot_.restore(scene_));
    EXPECT_EQ(read_bytes(memory, 100), pattern(100, 1));
    write_bytes(memory, pattern(100, 2));
  };
  write_bytes(memory, pattern(100, 2));
  SIMULATOR(Inject)("cuMemAlloc", 1, CUDA_ERROR_OUT_OF_MEMORY, true);
  EXPECT_FAILS(snapshot_.save(scene_), cudaErrorMemoryAllocation, "snapshot");
  SIMULATOR(ClearInjections)();
  is_still_good();
  for (int i = 0; i < 100; ++i) allocate(10);
  size_t nth = 1;
  for (;; ++nth) {
    fail_allocation(nth);
    const cudaError_t result = snapshot_.save(scene_);
    if (cancel_allocation_failure()) break;
    EXPECT_FAILS(result, cudaErrorMemoryAllocation, "memory");
    is_still_good();
  }
  EXPECT_GT(nth, 1U);
}

TEST_F(SimulatedSnapshots, RefuseToRestoreHalfASave) {
  for (int i = 0; i < 300; ++i) allocate(16);
  ASSERT_OK(scene_.prepare());
  ASSERT_OK(snapshot_.save(scene_));
  SIMULATOR(Inject)("cuLaunchKernel", 2, CUDA_ERROR_UNKNOWN, false);
  EXPECT_EQ(snapshot_.save(scene_), cudaErrorUnknown);
  EXPECT_FAILS(snapshot_.restore(scene_), cudaErrorIllegalState, "halfway");
  ASSERT_OK(snapshot_.save(scene_));
  EXPECT_OK(snapshot_.restore(scene_));
}

}  // namespace
