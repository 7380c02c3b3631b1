// Fails each driver call and each host allocation in turn, through the whole life of a scene and its frames.
#include "tests/guest/failing_driver.h"
#include "tests/guest/failing_new.h"
#include "tests/guest/registration.h"
#include "tests/support/scenes.h"

namespace {

struct Fault {
  void (*arm)(size_t nth);
  bool (*cancel)();  // returns whether it had not happened yet
};

// Makes each call again if it fails. Between calls it allocates nothing.
class Retrying {
 public:
  int errors() const { return errors_; }

 protected:
  template <class Call>
  void retry(Call call) {
    if (call() == cudaSuccess) return;
    ++errors_;
    EXPECT_STRNE(cudartLiteGetErrorDetail(), "");
    cudaGetLastError();
    EXPECT_OK(call());
  }

  int errors_ = 0;
};

class SceneLife : public Retrying {
 public:
  // Returns whether it computed what it should have.
  bool live() {
    errors_ = 0;
    set_up();
    for (int step = 1; step <= 5; ++step) run_frame(step);
    retry([&] { return cudartLiteSceneReloadImage(scene_, physics_, revision_.data(), revision_.size()); });
    retry([&] { return launch_fall(data_ + 1, stream_), cudaGetLastError(); });
    int results[3] = {};
    retry([&] { return cudaMemcpy(results, data_, sizeof results, cudaMemcpyDeviceToHost); });
    tear_down();
    return results[0] == 5 && results[1] == 5 * 20 && results[2] == 7;
  }

 private:
  void set_up() {
    const void* store = nullptr;
    retry([&] { return cudartLiteSceneCreate(&scene_, nullptr); });
    retry([&] { return cudartLiteScenePrepare(scene_); });
    retry([&] { return cudartLiteScenePush(scene_); });
    retry([&] { return cudaStreamCreate(&stream_); });
    retry([&] { return cudaMalloc(reinterpret_cast<void**>(&data_), 3 * sizeof(int)); });
    retry([&] { return cudartLiteSceneAddImage(scene_, "extra", extra_.data(), extra_.size(), &added_); });
    retry([&] { return cudartLiteSceneFindSymbol(scene_, cudartLiteSymbolKernel, "store", &store); });
    retry([&] { return launch_store(static_cast<const char*>(store), data_ + 2); });
  }

  // Work that a failed submission held may be lost, so the retry is of the whole frame, which must still end.
  void run_frame(int step) {
    retry([&] {
      if (const cudaError_t error = cudartLiteFrameBegin(stream_); error != cudaSuccess) return error;
      cudaMemsetAsync(data_, 0, sizeof(int), stream_);
      cudaMemcpyToSymbolAsync(gravity_symbol(), &step, sizeof step, 0, cudaMemcpyHostToDevice, stream_);
      launch_add(data_, step, stream_);
      cudartLiteFrameEnd(stream_);
      cudaStreamSynchronize(stream_);
      return cudaGetLastError();
    });
  }

  void tear_down() {
    retry([&] { return cudartLiteSceneRemoveImage(scene_, added_); });
    retry([&] { return cudaFree(data_); });
    retry([&] { return cudaStreamDestroy(stream_); });
    retry([&] { return cudartLiteScenePop(); });
    retry([&] { return cudartLiteSceneDestroy(scene_); });
  }

  const std::string extra_ = store_ptx("7");
  const std::string revision_ = test_image("revision20.ptx");
  const cudartLiteImage_t physics_ = image_holding(cudart_lite::Scene().handle(), fall_kernel());
  cudartLiteScene_t scene_ = nullptr;
  cudartLiteImage_t added_ = 0;
  cudaStream_t stream_ = nullptr;
  int* data_ = nullptr;
};

// Changes between stream 0 and blocking streams, and has a graph outlive a reload.
class OwnStreamLife : public Retrying {
 public:
  bool live() {
    errors_ = 0;
    set_up();
    retry([&] { return cudaMemset(data_, 0, 3 * sizeof(int)); });
    for (cudaStream_t stream : {created_, hosts_, cudaStreamPerThread}) {
      retry([&] { return launch_add(data_, 1, stream), cudaGetLastError(); });
      retry([&] { return cudaMemcpyAsync(data_ + 1, data_, sizeof(int), cudaMemcpyDeviceToDevice, nullptr); });
    }
    outlive_a_reload();
    int results[3] = {};
    retry([&] { return cudaDeviceSynchronize(); });
    retry([&] { return cudaMemcpy(results, data_, sizeof results, cudaMemcpyDeviceToHost); });
    tear_down();
    return results[0] == 3 && results[1] == 3 && results[2] == 1;
  }

 private:
  void set_up() {
    cudartLiteSceneOptions options{};
    options.size = sizeof options;
    options.flags = cudartLiteSceneOwnStream;
    retry([&] { return cudaStreamCreate(&hosts_); });
    retry([&] { return cudartLiteSceneCreate(&scene_, &options); });
    retry([&] { return cudartLiteScenePush(scene_); });
    retry([&] { return cudaStreamCreate(&created_); });
    retry([&] { return cudaMalloc(reinterpret_cast<void**>(&data_), 3 * sizeof(int)); });
  }

  void outlive_a_reload() {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t exec = nullptr;
    retry([&] { return cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeRelaxed); });
    retry([&] { return launch_fall(data_ + 2), cudaGetLastError(); });
    retry([&] { return cudaStreamEndCapture(nullptr, &graph); });
    retry([&] { return cudaGraphInstantiateWithFlags(&exec, graph, 0); });
    retry([&] { return cudaGraphDestroy(graph); });
    retry([&] { return cudartLiteSceneReloadImage(scene_, physics_, revision_.data(), revision_.size()); });
    retry([&] { return cudaGraphLaunch(exec, hosts_); });
    retry([&] { return cudaGraphExecDestroy(exec); });
  }

  void tear_down() {
    retry([&] { return cudaFree(data_); });
    retry([&] { return cudaStreamDestroy(created_); });
    retry([&] { return cudartLiteScenePop(); });
    retry([&] { return cudaStreamDestroy(hosts_); });
    retry([&] { return cudartLiteSceneDestroy(scene_); });
  }

  const std::string revision_ = test_image("revision20.ptx");
  const cudartLiteImage_t physics_ = image_holding(cudart_lite::Scene().handle(), fall_kernel());
  cudartLiteScene_t scene_ = nullptr;
  cudaStream_t hosts_ = nullptr;
  cudaStream_t created_ = nullptr;
  int* data_ = nullptr;
};

size_t driver_objects() { return SIMULATOR(Live)(nullptr) + SIMULATOR(Live)("allocations"); }

// The pool of pinned memory for uploads never shrinks, and its growth is no leak.
void fill_staging_pool() {
  const Stream stream;
  for (int step = 0; step < 6; ++step) {
    const cudart_lite::Frame frame(stream);
    EXPECT_OK(cudaMemcpyToSymbolAsync(bias_symbol(), &step, sizeof step, 0, cudaMemcpyHostToDevice, stream));
  }
  EXPECT_OK(cudaDeviceSynchronize());
}

// Calls `check(nth)` after the life in which the nth step failed, and with 0 after one in which none did.
template <class Life = SceneLife, class Check>
void fail_each_in_turn(const Fault& fault, Check check) {
  Life life;
  fill_staging_pool();
  ASSERT_TRUE(life.live());
  check(0);
  int reported = 0;
  for (size_t nth = 1;; ++nth) {
    fault.arm(nth);
    const bool right = life.live();
    if (fault.cancel()) break;
    ASSERT_TRUE(right) << "fault " << nth << ": " << cudartLiteGetErrorDetail();
    ASSERT_FALSE(testing::Test::HasFailure()) << "fault " << nth;
    check(nth);
    reported += life.errors();
  }
  // The rest were faults that the library could work around, such as a graph that could not be built.
  EXPECT_GT(reported, 50);
}

void expect_recovery(const Fault& fault) {
  CUcontext context = nullptr;
  fail_each_in_turn(fault, [&](size_t nth) {
    if (nth == 0)
      context = context_now();
    else
      EXPECT_EQ(context_now(), context) << "fault " << nth;
  });
}

// Only the simulator can count what the driver holds, so this runs there on every machine.
void expect_no_leak(const Fault& fault) {
  size_t before = 0;
  fail_each_in_turn(fault, [&](size_t nth) {
    const size_t after = driver_objects();
    if (nth != 0) {
      EXPECT_LE(after, before) << "fault " << nth;
    }
    before = after;
  });
  EXPECT_GT(before, 0U) << "the simulator counts nothing, not even the context";
}

constexpr Fault kDriverCall{fail_driver_call, cancel_driver_failure};
constexpr Fault kAllocation{fail_allocation, cancel_allocation_failure};

TEST(Failures, EachDriverCallInTurn) { expect_recovery(kDriverCall); }
TEST(Failures, EachHostAllocationInTurn) { expect_recovery(kAllocation); }
TEST(Failures, EachDriverCallWithAnOwnStream) {
  fail_each_in_turn<OwnStreamLife>(kDriverCall, [](size_t) {});
}
TEST(Failures, EachHostAllocationWithAnOwnStream) {
  fail_each_in_turn<OwnStreamLife>(kAllocation, [](size_t) {});
}
TEST(SimulatedFailures, NoDriverCallLeaks) { expect_no_leak(kDriverCall); }
TEST(SimulatedFailures, NoHostAllocationLeaks) { expect_no_leak(kAllocation); }

TEST(SimulatedFailures, StartingUpCanBeRetried) {
  int count = 0;
  for (const char* function : {"cuDriverGetVersion", "cuGetProcAddress", "cuInit", "cuDeviceGetCount", "cuDeviceGet"}) {
    SIMULATOR(Inject)(function, 1, CUDA_ERROR_OUT_OF_MEMORY, false);
    EXPECT_NE(cudaGetDeviceCount(&count), cudaSuccess) << function;
  }
  SIMULATOR(Inject)("cuDevicePrimaryCtxRetain", 1, CUDA_ERROR_OUT_OF_MEMORY, false);
  EXPECT_FAILS(cudaFree(nullptr), cudaErrorMemoryAllocation, "cuDevicePrimaryCtxRetain");
  EXPECT_EQ(fall(), 1);
}

}  // namespace
