// The ranges that an NVTX tool is given.
#include <functional>
#include <sstream>
#include <thread>

#include "tests/profiling/automatic.h"
#include "tests/profiling/plugin.h"

namespace {

std::function<void()> while_tool_starts = [] {};

class Nvtx : public testing::Test {
 protected:
  void SetUp() override {
#if !__has_include(<nvtx3/nvToolsExt.h>)
    GTEST_SKIP() << "the toolkit has no NVTX";
#endif
    setenv("NVTX_INJECTION64_PATH", tool_.c_str(), 1);
  }

  // Null until the library has loaded it.
  void* loaded_tool() const { return dlopen(tool_.c_str(), RTLD_NOW | RTLD_NOLOAD); }

  std::string log() const {
    void* const tool = loaded_tool();
    return tool != nullptr ? reinterpret_cast<const char* (*)()>(dlsym(tool, "nvtx_tool_log"))() : "no tool";
  }

  static std::string lines(std::initializer_list<std::string> calls) {
    std::string text;
    for (const std::string& call : calls) text += "cudart_lite: " + call + "\n";
    return text;
  }

  static std::string frame_on(cudaStream_t stream) {
    std::ostringstream text;
    text << "frame on stream " << static_cast<void*>(stream);
    return text.str();
  }

  const std::string tool_ = built_file("libnvtx_tool.so");
};

TEST_F(Nvtx, ScenesNestAndFramesNeedNot) {
  const cudart_lite::Scene moon("moon");
  const cudart_lite::Scene mars("mars");
  const Stream stream;
  EXPECT_OK(cudartLiteScenePush(moon.handle()));
  EXPECT_OK(cudartLiteFrameBegin(stream));
  EXPECT_OK(cudartLiteScenePush(mars.handle()));
  EXPECT_OK(cudartLiteFrameBegin(cudartLiteAllStreams));
  EXPECT_OK(cudartLiteFrameEnd(stream));
  EXPECT_OK(cudartLiteScenePop());
  EXPECT_OK(cudartLiteScenePop());
  EXPECT_OK(cudartLiteFrameEnd(cudartLiteAllStreams));
  EXPECT_EQ(log(),
            lines({"push scene moon", "start " + frame_on(stream), "push scene mars", "start frame on all streams",
                   "end " + frame_on(stream), "pop", "pop", "end frame on all streams"}));
}

TEST_F(Nvtx, CallsThatFailGiveNoRange) {
  EXPECT_OK(cudartLiteFrameBegin(nullptr));
  EXPECT_FAILS(cudartLiteFrameBegin(nullptr), cudaErrorIllegalState);
  EXPECT_OK(cudartLiteFrameEnd(nullptr));
  EXPECT_FAILS(cudartLiteFrameEnd(nullptr), cudaErrorIllegalState);
  EXPECT_NE(cudartLiteScenePush(nullptr), cudaSuccess);
  EXPECT_FAILS(cudartLiteScenePop(), cudaErrorIllegalState);
  EXPECT_EQ(log(), lines({"start " + frame_on(cudaStreamLegacy), "end " + frame_on(cudaStreamLegacy)}));
}

TEST_F(Nvtx, EachAutomaticFrameHasARange) {
  const Stream stream;
  const DeviceInts total;
  const uint64_t frames = run_automatic_frames(stream, total.get());
  ASSERT_NE(frames, 0U);
  std::string expected;
  for (uint64_t i = 0; i < frames; ++i)
    expected += lines({"start automatic " + frame_on(stream), "end automatic " + frame_on(stream)});
  EXPECT_EQ(log(), expected);
}

TEST_F(Nvtx, AThreadsEndEndsItsRanges) {
  const cudart_lite::Scene moon("moon");
  std::jthread([&] {
    EXPECT_OK(cudartLiteScenePush(moon.handle()));
    EXPECT_OK(cudartLiteFrameBegin(cudartLiteAllStreams));
  }).join();
  EXPECT_EQ(log(), lines({"push scene moon", "start frame on all streams", "end frame on all streams", "pop"}));
}

// Such a thread may hold the loader's lock.
TEST_F(Nvtx, NoThreadWaitsForAnotherToLoadTheTool) {
  const cudart_lite::Scene moon("moon");
  while_tool_starts = [&] { std::jthread([&] { EXPECT_OK(moon.enter().error()); }).join(); };
  EXPECT_OK(moon.enter().error());
  EXPECT_EQ(log(), lines({"push scene moon", "pop"}));
}

TEST_F(Nvtx, NothingElseLoadsTheTool) {
  fall();
  EXPECT_EQ(loaded_tool(), nullptr);
}

TEST_F(Nvtx, AToolThatIsMissingIsNoError) {
  setenv("NVTX_INJECTION64_PATH", "/no/such/tool.so", 1);
  const cudart_lite::Scene moon("moon");
  const auto inside = moon.enter();
  cudart_lite::Frame frame(nullptr);
  EXPECT_OK(inside.error());
  EXPECT_OK(frame.end());
}

TEST_F(Nvtx, APluginsUnloadEndsItsRange) {
  const Stream stream;
  const DeviceInts total;
  run_frames_plugin(stream, total.get());
  std::string expected;
  for (int i = 0; i < 6; ++i) expected += lines({"start " + frame_on(stream), "end " + frame_on(stream)});
  EXPECT_EQ(log(), expected);
}

}  // namespace

#ifdef _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED __attribute__((visibility("default")))
#endif
extern "C" EXPORTED void on_nvtx_tool_start() { while_tool_starts(); }
