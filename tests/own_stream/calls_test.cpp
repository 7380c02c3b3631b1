// Each call that names or implies stream 0 works on the scene's. It is also built for the per-thread twins.
#include <functional>
#include <numeric>

#include "tests/own_stream/fixture.h"

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define CALLS TwinCalls
#else
#define CALLS Calls
#endif

namespace {

using Bytes = std::array<unsigned char, 16>;
constexpr size_t kBytes = sizeof(Bytes);
constexpr cudaMemcpyKind kAny = cudaMemcpyDefault;

struct Call {
  const char* text;
  std::function<cudaError_t()> make;
};
#define CALL(...)                             \
  Call {                                      \
#__VA_ARGS__, [&] { return __VA_ARGS__; } \
  }

class CALLS : public TwoScenes {
 protected:
  void SetUp() override {
    TwoScenes::SetUp();
    std::iota(pattern_.begin(), pattern_.end(), 1);
    const cudaChannelFormatDesc format{8, 0, 0, 0, cudaChannelFormatKindUnsigned};
    for (cudaArray_t* each : {&array_, &other_array_}) ASSERT_OK(cudaMallocArray(each, &format, kBytes, 1));
    ASSERT_OK(cudaMemcpy(from_.get(), pattern_.data(), kBytes, kAny));
    ASSERT_OK(cudaDeviceSynchronize());
  }
  void TearDown() override {
    for (cudaArray_t each : {array_, other_array_}) EXPECT_OK(cudaFreeArray(each));
    TwoScenes::TearDown();
  }

  // `check` makes a call inside the scene. Work on the legacy or the per-thread stream would wait for the gate.
  // The first round has none, since the driver may load code of its own.
  void sweep(const std::vector<Call>& calls, const std::function<void(const Call&)>& check) {
    for (const Call& call : calls) {
      SCOPED_TRACE(call.text);
      check_in_scene(call, check);
      Gate gate;
      hold_neighbour(gate);
      gate.hold(cudaStreamPerThread);
      check_in_scene(call, check);
      EXPECT_OK(cudartLiteFrameBegin(scene_.stream()));
      check_in_scene(call, check);
      EXPECT_OK(cudartLiteFrameEnd(scene_.stream()));
    }
  }

  void check_in_scene(const Call& call, const std::function<void(const Call&)>& check) {
    const auto inside = scene_.enter();
    check(call);
    EXPECT_OK(cudaDeviceSynchronize());
  }

  // Each call must put `wanted` where `read` finds it, after what `clear` does.
  void sweep_writers(const Bytes& wanted, const Call& clear, const std::vector<Call>& calls, const Call& read) {
    sweep(calls, [&](const Call& call) {
      seen_ = {};
      for (const Call* each : {&clear, &call, &read}) EXPECT_OK(each->make());
      EXPECT_EQ(seen_, wanted);
    });
  }
  void sweep_device_writers(const Bytes& wanted, const std::vector<Call>& calls) {
    sweep_writers(wanted, CALL(cudaMemsetAsync(to(), 0, kBytes)), calls,
                  CALL(cudaMemcpy(seen_.data(), to(), kBytes, kAny)));
  }

  cudaMemcpy3DParms box(void* destination) const {
    cudaMemcpy3DParms copy{};
    copy.srcPtr = {from(), kBytes, kBytes, 1};
    copy.dstPtr = {destination, kBytes, kBytes, 1};
    copy.extent = {kBytes, 1, 1};
    copy.kind = kAny;
    return copy;
  }

  int* to() const { return to_.get(); }
  int* from() const { return from_.get(); }

  const DeviceInts to_{8}, from_{8};
  cudaArray_t array_ = nullptr, other_array_ = nullptr;
  Bytes pattern_{}, seen_{};
  const Bytes zeros_{};
};

TEST_F(CALLS, Copies) {
  const cudaMemcpy3DParms copy = box(to());
  const cudaMemcpy3DPeerParms peer{nullptr, {}, copy.srcPtr, 0, nullptr, {}, copy.dstPtr, 0, copy.extent};
  ASSERT_OK(cudaMemcpyToArray(array_, 0, 0, from(), kBytes, kAny));
  ASSERT_OK(cudaDeviceSynchronize());
  sweep_device_writers(pattern_, {
                                     CALL(cudaMemcpy(to(), from(), kBytes, cudaMemcpyDeviceToDevice)),
                                     CALL(cudaMemcpy(to(), pattern_.data(), kBytes, cudaMemcpyHostToDevice)),
                                     CALL(cudaMemcpyAsync(to(), from(), kBytes, kAny)),
                                     CALL(cudaMemcpy2D(to(), 4, from(), 4, 4, 4, kAny)),
                                     CALL(cudaMemcpy2D(to(), kBytes + 1, from(), kBytes + 3, kBytes, 1, kAny)),
                                     CALL(cudaMemcpy2DAsync(to(), 4, from(), 4, 4, 4, kAny)),
                                     CALL(cudaMemcpy3D(&copy)),
                                     CALL(cudaMemcpy3DAsync(&copy)),
                                     CALL(cudaMemcpy3DPeerAsync(&peer)),
                                     CALL(cudaMemcpyPeerAsync(to(), 0, from(), 0, kBytes)),
                                     CALL(cudaMemcpyFromArray(to(), array_, 0, 0, kBytes, kAny)),
                                     CALL(cudaMemcpyFromArrayAsync(to(), array_, 0, 0, kBytes, kAny)),
                                     CALL(cudaMemcpy2DFromArray(to(), kBytes, array_, 0, 0, kBytes, 1, kAny)),
                                     CALL(cudaMemcpy2DFromArrayAsync(to(), kBytes, array_, 0, 0, kBytes, 1, kAny)),
                                 });
}

TEST_F(CALLS, CopiesToArrays) {
  ASSERT_OK(cudaMemcpyToArray(other_array_, 0, 0, from(), kBytes, kAny));
  ASSERT_OK(cudaDeviceSynchronize());
  sweep_writers(pattern_, CALL(cudaMemcpyToArray(array_, 0, 0, zeros_.data(), kBytes, kAny)),
                {
                    CALL(cudaMemcpyToArray(array_, 0, 0, from(), kBytes, kAny)),
                    CALL(cudaMemcpyToArrayAsync(array_, 0, 0, from(), kBytes, kAny)),
                    CALL(cudaMemcpy2DToArray(array_, 0, 0, from(), kBytes, kBytes, 1, kAny)),
                    CALL(cudaMemcpy2DToArrayAsync(array_, 0, 0, from(), kBytes, kBytes, 1, kAny)),
                    CALL(cudaMemcpy2DArrayToArray(array_, 0, 0, other_array_, 0, 0, kBytes, 1)),
                },
                CALL(cudaMemcpyFromArray(seen_.data(), array_, 0, 0, kBytes, kAny)));
}

TEST_F(CALLS, CopiesOfSymbols) {
  static_assert(kBiases * sizeof(int) == kBytes);
  sweep_writers(pattern_, CALL(cudaMemcpyToSymbol(bias_symbol(), zeros_.data(), kBytes)),
                {
                    CALL(cudaMemcpyToSymbol(bias_symbol(), pattern_.data(), kBytes)),
                    CALL(cudaMemcpyToSymbolAsync(bias_symbol(), from(), kBytes, 0, kAny)),
                },
                CALL(cudaMemcpyFromSymbol(seen_.data(), bias_symbol(), kBytes)));
  sweep_device_writers(pattern_, {CALL(cudaMemcpyFromSymbolAsync(to(), bias_symbol(), kBytes, 0, kAny))});
}

TEST_F(CALLS, Fills) {
  Bytes sevens;
  sevens.fill(7);
  const cudaPitchedPtr volume{to(), 4, 4, 2};
  sweep_device_writers(sevens, {
                                   CALL(cudaMemset(to(), 7, kBytes)),
                                   CALL(cudaMemsetAsync(to(), 7, kBytes)),
                                   CALL(cudaMemset2D(to(), 4, 7, 4, 4)),
                                   CALL(cudaMemset2DAsync(to(), 4, 7, 4, 4)),
                                   CALL(cudaMemset3D(volume, 7, {4, 2, 2})),
                                   CALL(cudaMemset3DAsync(volume, 7, {4, 2, 2})),
                               });
}

TEST_F(CALLS, Launches) {
  int* total = to();
  int amount = 5;
  void* arguments[] = {&total, &amount};
  const size_t sizes[] = {sizeof total, sizeof amount};
  const cudaLaunchConfig_t config{1, 1, 0, nullptr, nullptr, 0};
  const cudartLiteLaunchShape shape{{1, 1, 1}, {1, 1, 1}, 0};
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t exec = nullptr;
  {
    const auto inside = scene_.enter();
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    ASSERT_OK(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
    launch_add(total, amount);
    EXPECT_OK(cudaStreamIsCapturing(nullptr, &status));
    EXPECT_EQ(status, cudaStreamCaptureStatusActive);
    ASSERT_OK(cudaStreamEndCapture(nullptr, &graph));
    ASSERT_OK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
  }
  sweep_device_writers({5}, {
                                CALL(launch_add(total, amount), cudaGetLastError()),
                                CALL(cudaLaunchKernel(add_kernel(), 1, 1, arguments, 0, nullptr)),
                                CALL(cudaLaunchKernelExC(&config, add_kernel(), arguments)),
                                CALL(cudartLiteLaunchKernel(add_kernel(), &shape, arguments, sizes, 2, nullptr)),
                                CALL(cudaGraphUpload(exec, nullptr), cudaGraphLaunch(exec, nullptr)),
                            });
  EXPECT_OK(cudaGraphExecDestroy(exec));
  EXPECT_OK(cudaGraphDestroy(graph));
}

TEST_F(CALLS, CallsThatMoveNoData) {
  cudaEvent_t event = nullptr;
  void* managed = nullptr;
  void* pooled = nullptr;
  ASSERT_OK(cudaEventCreate(&event));
  ASSERT_OK(cudaMallocManaged(&managed, kBytes));
  const auto count = [](void* calls) { ++*static_cast<int*>(calls); };
  const auto count_on_0 = [](cudaStream_t stream, cudaError_t, void* calls) {
    *static_cast<int*>(calls) += stream == nullptr ? 1 : 0;
  };
  sweep(
      {
        CALL(cudaEventRecord(event), cudaEventSynchronize(event)), CALL(cudaEventRecordWithFlags(event, nullptr, 0)),
            CALL(cudaStreamWaitEvent(nullptr, event)), CALL(cudaStreamSynchronize(nullptr)),
            CALL(cudaStreamQuery(nullptr)), CALL(cudaLaunchHostFunc(nullptr, count, &words_[0])),
            CALL(cudaStreamAddCallback(nullptr, count_on_0, &words_[1], 0)),
            CALL(cudaMallocAsync(&pooled, kBytes, nullptr), cudaFreeAsync(pooled, nullptr)),
            CALL(cudaStreamAttachMemAsync(nullptr, managed, 0, cudaMemAttachGlobal)),
#if CUDART_VERSION >= 13000
            CALL(cudaMemPrefetchAsync(managed, kBytes, {cudaMemLocationTypeDevice, 0}, 0, nullptr)),
#else
            CALL(cudaMemPrefetchAsync(managed, kBytes, 0, nullptr)),
#endif
      },
      [](const Call& call) { EXPECT_OK(call.make()); });
  EXPECT_EQ(words_[0], 3);
  EXPECT_EQ(words_[1], 3);
  EXPECT_OK(cudaFree(managed));
  EXPECT_OK(cudaEventDestroy(event));
}

TEST_F(CALLS, BlockingCallsOnHostMemoryAreDoneOnReturn) {
  const auto inside = scene_.enter();
  launch_add(to(), 3);
  EXPECT_OK(cudaMemcpy(words_, to(), sizeof(int), kAny));
  EXPECT_EQ(words_[0], 3);
  EXPECT_OK(cudaMemset(words_, 1, sizeof(int)));
  EXPECT_EQ(words_[0], 0x01010101);
  EXPECT_OK(cudaMemcpy(to(), words_, sizeof(int), kAny));
  words_[0] = 0;
  EXPECT_EQ(to_.first(), 0x01010101);

  int pageable = 0;
  EXPECT_OK(cudaLaunchHostFunc(
      nullptr, [](void* value) { *static_cast<int*>(value) = 9; }, &pageable));
  EXPECT_OK(cudaMemcpy(to(), &pageable, sizeof(int), kAny));
  EXPECT_EQ(to_.first(), 9);
}

TEST_F(CALLS, BlockingCallsOnDeviceMemoryDoNotWait) {
  const auto inside = scene_.enter();
  const auto work = [&] {
    EXPECT_OK(cudaMemset(from(), 1, kBytes));
    EXPECT_OK(cudaMemcpy(to(), from(), kBytes, kAny));
    EXPECT_OK(cudaMemcpyToArray(array_, 0, 0, from(), kBytes, kAny));
  };
  work();
  Gate gate;
  gate.hold(nullptr);
  work();
  gate.open();
  EXPECT_EQ(to_.first(), 0x01010101);
}

TEST_F(CALLS, BlockingPeerCopiesKeepTheirPlace) {
  const cudaMemcpy3DParms copy = box(to());
  const cudaMemcpy3DPeerParms peer{nullptr, {}, copy.srcPtr, 0, nullptr, {}, copy.dstPtr, 0, copy.extent};
  const auto inside = scene_.enter();
  for (const Call& call : {CALL(cudaMemcpyPeer(to(), 0, from(), 0, kBytes)), CALL(cudaMemcpy3DPeer(&peer))}) {
    launch_add(from(), 1);
    EXPECT_OK(call.make());
    EXPECT_EQ(to_.read()[0], from_.first()) << call.text;
  }
}

TEST_F(CALLS, WaitingForThePerThreadStreamWaitsForStreamZero) {
  const auto inside = scene_.enter();
  launch_add(words_, 1);
  EXPECT_OK(cudaStreamSynchronize(cudaStreamPerThread));
  EXPECT_EQ(words_[0], 1);
}

#if CUDART_VERSION >= 12000
TEST_F(CALLS, OnlyStreamZeroChangesItsMeaning) {
  const auto id_of = [](cudaStream_t stream) {
    unsigned long long id = 0;
    EXPECT_OK(cudaStreamGetId(stream, &id));
    return id;
  };
  const auto outside = std::array{id_of(nullptr), id_of(cudaStreamLegacy), id_of(cudaStreamPerThread)};
  const auto inside = scene_.enter();
  EXPECT_EQ(id_of(nullptr), id_of(scene_.stream()));
  EXPECT_EQ(id_of(cudaStreamLegacy), outside[1]);
  EXPECT_EQ(id_of(cudaStreamPerThread), outside[2]);
  {
    const auto nested = neighbour_.enter();
    EXPECT_EQ(id_of(nullptr), id_of(neighbour_.stream()));
  }
  {
    const cudart_lite::Scene plain;
    const auto nested = plain.enter();
    EXPECT_EQ(id_of(nullptr), outside[0]);
  }
  EXPECT_EQ(id_of(nullptr), id_of(scene_.stream()));
}
#endif

}  // namespace
