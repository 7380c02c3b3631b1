// What the profiler shows of frames, which it must leave as they are.
#include "tests/profiling/trace.h"

#include <gmock/gmock.h>

#include <array>
#include <functional>
#include <thread>

#include "tests/guest/failing_new.h"
#include "tests/profiling/automatic.h"
#include "tests/profiling/plugin.h"

namespace {

using testing::HasSubstr;
using Counts = std::map<std::string, size_t>;
using Body = std::function<void()>;

class Tracing : public testing::Test {
 protected:
  static constexpr int kWarmSteps = 10;

  void TearDown() override { EXPECT_OK(cudaGetLastError()); }

  static void steps(int count, const Body& body, cudaStream_t stream = cudartLiteAllStreams) {
    for (int i = 0; i < count; ++i) {
      EXPECT_OK(cudartLiteFrameBegin(stream));
      body();
      EXPECT_OK(cudartLiteFrameEnd(stream));
    }
  }

  // Of one step once it is warm, which must count for the same with the profiler as without.
  static Trace trace_warm_step(const Body& body, cudaStream_t stream = cudartLiteAllStreams) {
    steps(kWarmSteps, body, stream);
    const auto counted = [&] {
      const cudartLiteFrameCounters before = frame_counters();
      steps(1, body, stream);
      return values_of(counted_since(before));
    };
    const auto unwatched = counted();
    EXPECT_OK(cudartLiteProfilerStart());
    EXPECT_EQ(counted(), unwatched);
    EXPECT_OK(cudartLiteProfilerStop());
    return Trace();
  }

  static std::vector<uint64_t> values_of(const cudartLiteFrameCounters& all) {
    return {all.replayed, all.patched,       all.rebuilt, all.plain,
            all.recorded, all.passedThrough, all.pieces,  all.graphsBuilt};
  }

  void add(int times, cudaStream_t stream) {
    for (int i = 0; i < times; ++i) launch_add(total_.get(), 1, stream);
  }
  void add(int times) { add(times, stream_); }

  const Stream stream_;
  const DeviceInts total_{64};
};

class SimulatedTracing : public Tracing {
 protected:
  void SetUp() override {
    ASSERT_NE(ORIGINAL(cuInit), nullptr);  // the archive opened the driver where SIMULATOR() does not look
    if (!is_simulated()) GTEST_SKIP() << "it needs the simulator's controls";
  }
};

TEST_F(Tracing, ShowsAFrameAndItsPieces) {
  const Trace trace = trace_warm_step([&] { add(20); }, stream_);
  const Trace::Events frames = trace.named("frame");
  const Trace::Events pieces = trace.with("sent", "replayed");
  const Trace::Events launches = trace.with("ph", "X");
  ASSERT_EQ(frames.size(), 1U);
  ASSERT_EQ(pieces.size(), 2U);
  ASSERT_EQ(launches.size(), 20U);
  EXPECT_FALSE(frames[0].is_unfinished);
  EXPECT_GE(pieces[0].start, frames[0].start);
  EXPECT_EQ(pieces[0]["kernels"], "16");
  EXPECT_EQ(trace.counts("piece", "add"), (Counts{{pieces[0]["piece"], 16}, {pieces[1]["piece"], 4}}));
  EXPECT_EQ(launches[0].start, pieces[0].start);
  EXPECT_EQ(launches[15].end, pieces[0].end);
  EXPECT_EQ(trace.counts("time"), (Counts{{"even share of the graph's", 20}}));
  EXPECT_THAT(Trace::text(cudartLiteProfileTable), HasSubstr("kernel (20 launches in frames have an even share"));
}

TEST_F(Tracing, ShowsEachAutomaticFrame) {
  ASSERT_OK(cudartLiteProfilerStart());
  const uint64_t count = run_automatic_frames(stream_, total_.get());
  const Trace trace;
  const Trace::Events frames = trace.named("frame");
  ASSERT_NE(count, 0U);
  EXPECT_EQ(frames.size(), count);
  for (const auto& frame : frames) EXPECT_FALSE(frame.is_unfinished);
  EXPECT_THAT(Trace::text(cudartLiteProfileTrace), HasSubstr("automatic frames on stream"));
}

TEST_F(Tracing, LeavesTheWarmingUpAsItIs) {
  const auto run = [&](cudaStream_t stream) {
    const cudartLiteFrameCounters before = frame_counters();
    int length = 0;
    steps(kWarmSteps, [&] { add(4, stream); });
    steps(2, [&] { launch_add(total_.get(), 0, stream), add(3, stream); });
    steps(15, [&] { add(++length, stream); });
    return counted_since(before);
  };
  steps(1, [&] { add(1); });
  const Stream first;
  const Stream second;
  const cudartLiteFrameCounters unwatched = run(first);
  ASSERT_OK(cudartLiteProfilerStart());
  const cudartLiteFrameCounters watched = run(second);
  EXPECT_EQ(values_of(watched), values_of(unwatched));
  const Trace trace;
  EXPECT_EQ(trace.named("add").size(), watched.recorded);
  EXPECT_EQ(trace.counts("piece").size(), watched.pieces);
  for (const char* how : {"replayed", "patched", "built", "chain", "plain"})
    EXPECT_NE(trace.counts("sent")[how], 0U) << how;
}

TEST_F(Tracing, MeasuresAGraphAndEachPlainCall) {
  constexpr int64_t kLong = 10'000'000;
  int* flag = nullptr;
  ASSERT_OK(cudaMallocHost(reinterpret_cast<void**>(&flag), sizeof(int)));
  const auto body = [&] {
    void* arguments[] = {&flag};
    add(1);
    EXPECT_OK(cudaLaunchKernel(wait_kernel(), 1, 1, arguments, 0, stream_));
  };
  const auto trace_slow_step = [&] {
    EXPECT_OK(cudaStreamSynchronize(stream_));
    EXPECT_OK(cudartLiteProfilerStart());
    *flag = 0;
    steps(1, body);
    const std::jthread release([&] {
      std::this_thread::sleep_for(std::chrono::nanoseconds(20 * kLong));
      std::atomic_ref<int>(*flag).store(1);
    });
    return Trace();
  };
  *flag = 1;
  steps(1, body);
  const Trace plain = trace_slow_step();
  const TraceEvent slow = plain.named("wait_for(int volatile*)").at(0);
  EXPECT_EQ(plain.counts("sent"), (Counts{{"plain", 1}}));
  EXPECT_EQ(plain.counts("time"), Counts{});
  EXPECT_GT(slow.end - slow.start, kLong);
  steps(kWarmSteps, body);
  const TraceEvent graph = trace_slow_step().with("sent", "replayed").at(0);
  EXPECT_GT(graph.end - graph.start, kLong);
}

TEST_F(Tracing, ShowsCopies) {
  constexpr size_t kLarge = 2 << 20;
  const DeviceInts large(kLarge);
  ASSERT_OK(cudartLiteScenePrepare(cudart_lite::Scene().handle()));
  const Trace trace = trace_warm_step([&] {
    EXPECT_OK(cudaMemsetAsync(total_.get() + 8, 0, 12, stream_));
    EXPECT_OK(cudaMemcpyAsync(total_.get() + 16, large.get(), 32, cudaMemcpyDefault, stream_));
    add(1);
    EXPECT_OK(cudaMemcpyAsync(large.get(), large.get() + kLarge / 2, kLarge, cudaMemcpyDefault, stream_));
  });
  EXPECT_EQ(trace.counts("count", "merged copies and fills"), (Counts{{"2", 1}}));
  EXPECT_EQ(trace.counts("bytes", "merged copies and fills"), (Counts{{"44", 1}}));
  EXPECT_EQ(trace.counts("bytes", "copy on device"), (Counts{{std::to_string(kLarge), 1}}));
  EXPECT_EQ(trace.with("ph", "X").size(), 1U);
}

TEST_F(Tracing, ShowsSplitsAndWhatPassedThrough) {
  int* managed = nullptr;
  ASSERT_OK(cudaMallocManaged(reinterpret_cast<void**>(&managed), sizeof(int)));
  const Trace trace = trace_warm_step([&] {
    add(2);
    EXPECT_OK(cudaStreamSynchronize(stream_));
    EXPECT_OK(cudaMemsetAsync(managed, 0, sizeof(int), stream_));
    add(3);
    EXPECT_OK(cudaDeviceSynchronize());  // nothing follows, so it is no split
  });
  EXPECT_EQ(trace.counts("call", "split"), (Counts{{"cudaStreamSynchronize", 1}}));
  EXPECT_THAT(trace.named("split").at(0)["cause"], HasSubstr("may wait"));
  EXPECT_EQ(trace.counts("call", "passed through"), (Counts{{"cudaMemsetAsync", 1}}));
  EXPECT_THAT(trace.named("passed through").at(0)["cause"], HasSubstr("managed"));
  EXPECT_LT(trace.named("split").at(0).start, trace.named("passed through").at(0).start);
}

TEST_F(Tracing, ShowsRoundsAsGraphsWithBranches) {
  constexpr int kRounds = 8;
  const std::array<Stream, 2> sides;
  std::array<cudaEvent_t, 3> events{};
  for (cudaEvent_t& event : events) ASSERT_OK(cudaEventCreate(&event));
  const Trace trace = trace_warm_step([&] {
    for (int round = 0; round < kRounds; ++round) {
      EXPECT_OK(cudaEventRecord(events[2], stream_));
      for (int side = 0; side < 2; ++side) {
        EXPECT_OK(cudaStreamWaitEvent(sides[side], events[2]));
        add(3, sides[side]);
        EXPECT_OK(cudaEventRecord(events[side], sides[side]));
      }
      for (int side = 0; side < 2; ++side) EXPECT_OK(cudaStreamWaitEvent(stream_, events[side]));
      add(1);
    }
  });
  EXPECT_NE(trace.with("branches", "true").size(), 0U);
  EXPECT_EQ(trace.named("add").size(), 7U * kRounds);
  EXPECT_EQ(trace.counts("tid", "add").size(), 3U);
}

TEST_F(Tracing, ShowsLaunchesByHandleAndThroughTheDriverApi) {
  const cudart_lite::Scene moon("moon");
  const auto inside = moon.enter();
  int* total = total_.get();
  int amount = 1;
  void* arguments[] = {&total, &amount};
  const std::vector<const void*> handles = driver_handles_of(add_kernel());
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  ASSERT_EQ(cuModuleLoadData(&module, test_image("revision10.fatbin").data()), CUDA_SUCCESS);
  ASSERT_EQ(cuModuleGetFunction(&function, module, "_ZN7physics4fallEPi"), CUDA_SUCCESS);
  const Body body = [&] {
    for (const void* handle : handles) EXPECT_OK(cudaLaunchKernel(handle, 1, 1, arguments, 0, stream_));
    EXPECT_EQ(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream_, arguments, nullptr), CUDA_SUCCESS);
  };
  const auto expect_all = [&](const Trace& trace) {
    EXPECT_EQ(trace.counts("scene", "add"), (Counts{{"moon", handles.size()}}));
    EXPECT_EQ(trace.counts("scene", "physics::fall(int*)"), (Counts{{"default", 1}}));
  };
  ASSERT_OK(cudartLiteProfilerStart());
  steps(1, body);
  ASSERT_OK(cudartLiteProfilerStop());
  expect_all(Trace());
  EXPECT_EQ(Trace().counts("call", "passed through")["cuLaunchKernel"], 1U);
  const Trace warm = trace_warm_step(body);
  expect_all(warm);
  EXPECT_EQ(warm.counts("sent"), (Counts{{"replayed", 1}}));
}

TEST_F(Tracing, KnowsScenesWhicheverThreadSendsAndAcrossAReload) {
  ASSERT_OK(cudartLiteProfilerStart());
  for (const char* name : {"moon", "mars"}) {
    const cudart_lite::Scene scene(name);
    steps(kWarmSteps, [&] {
      std::jthread([&] {
        const auto inside = scene.enter();
        for (int i = 0; i < 2; ++i) launch_fall(total_.get(), stream_);
      }).join();
    });
    const auto inside = scene.enter();
    steps(1, [&] {
      launch_fall(total_.get(), stream_);
      EXPECT_OK(reload_physics(scene.handle(), test_image("revision20.ptx")));
      for (int i = 0; i < 2; ++i) launch_fall(total_.get(), stream_);
    });
  }
  EXPECT_EQ(Trace().counts("scene", "physics::fall(int*)"), (Counts{{"moon", 23}, {"mars", 23}}));
}

TEST_F(Tracing, HasJustTheLaunchesBetweenStartAndStopOfAFrameThatStaysOpen) {
  steps(1, [&] {
    add(5);
    EXPECT_OK(cudartLiteProfilerStart());
    add(3);
    EXPECT_EQ(Trace().named("add").size(), 3U);
    add(4);
    EXPECT_OK(cudartLiteProfilerStop());
    add(6);
  });
  EXPECT_EQ(Trace().named("add").size(), 7U);
  EXPECT_EQ(total_.first(), 18);
}

TEST_F(Tracing, FramesNeedNotNestOrEnd) {
  const Stream other;
  ASSERT_OK(cudartLiteProfilerStart());
  ASSERT_OK(cudartLiteFrameBegin(stream_));
  ASSERT_OK(cudartLiteFrameBegin(other));
  ASSERT_OK(cudartLiteFrameEnd(stream_));
  const Trace::Events frames = Trace().named("frame");
  ASSERT_EQ(frames.size(), 2U);
  EXPECT_FALSE(frames[0].is_unfinished);
  EXPECT_TRUE(frames[1].is_unfinished);
  EXPECT_OK(cudartLiteFrameEnd(other));
}

TEST_F(Tracing, SpansOfThreadsOnOneStreamDoNotCross) {
  constexpr int kLaunches = 1500;
  ASSERT_OK(cudartLiteProfilerStart());
  {
    const std::jthread plain([&] { add(kLaunches, nullptr); });
    const std::jthread spelled_out([&] { add(kLaunches, cudaStreamLegacy); });
    steps(
        kLaunches / 5, [&] { add(5, nullptr); }, nullptr);
  }
  const Trace trace;
  // Had they crossed, some would have been cut to nothing.
  EXPECT_EQ(trace.with("dur", "0.000").size(), 0U);
  const Counts tracks = trace.counts("tid", "add");
  ASSERT_EQ(tracks.size(), 1U);
  EXPECT_EQ(tracks.begin()->second, 3U * kLaunches);
}

TEST_F(Tracing, EachThreadsOwnStreamHasATrack) {
  ASSERT_OK(cudartLiteProfilerStart());
  const auto run = [&] {
    steps(
        kWarmSteps, [&] { add(3, cudaStreamPerThread); }, cudaStreamPerThread);
  };
  for (int i = 0; i < 2; ++i) std::jthread(run).join();
  EXPECT_EQ(Trace().counts("tid", "add").size(), 2U);
  steps(1, [&] {
    add(3, cudaStreamPerThread);
    std::jthread([] { EXPECT_OK(cudaDeviceSynchronize()); }).join();
  });
  EXPECT_EQ(Trace().named("add").size(), 6U * kWarmSteps + 3);
}

TEST_F(Tracing, LeavesACaptureAlone) {
  const Stream captured(cudaStreamNonBlocking);
  cudaGraph_t graph = nullptr;
  size_t nodes = 0;
  add(1);
  ASSERT_OK(cudartLiteProfilerStart());
  ASSERT_OK(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
  steps(100, [&] { add(2), add(1, captured); });
  EXPECT_EQ(Trace().named("add").size(), 200U);
  ASSERT_OK(cudaStreamEndCapture(captured, &graph));
  EXPECT_OK(cudaGraphGetNodes(graph, nullptr, &nodes));
  EXPECT_EQ(nodes, 100U);
  EXPECT_OK(cudaGraphDestroy(graph));
}

TEST_F(Tracing, AWarmFrameAllocatesNothingOnceItHasStopped) {
  const Body body = [&] { add(20); };
  trace_warm_step(body);
  const size_t before = allocations_so_far();
  steps(3, body);
  EXPECT_EQ(allocations_so_far(), before);
}

TEST_F(Tracing, RunningOutOfMemoryCostsOnlyTheTiming) {
  const Body body = [&] { add(20); };
  steps(kWarmSteps, body);
  size_t nth = 0;
  for (bool has_failed = true; has_failed;) {
    ASSERT_OK(cudartLiteProfilerStart());
    const uint64_t replayed = frame_counters().replayed;
    fail_allocation(++nth);
    steps(1, body);
    EXPECT_OK(cudartLiteProfilerStop());
    (void)cudartLiteProfilerWrite(cudartLiteProfileTrace, "/dev/null");
    has_failed = !cancel_allocation_failure();
    cudaGetLastError();
    EXPECT_EQ(frame_counters().replayed, replayed + 1);
    EXPECT_LE(Trace().named("add").size(), 20U);
  }
  EXPECT_GT(nth, 10U);
  EXPECT_EQ(total_.first(), 20 * (kWarmSteps + static_cast<int>(nth)));
}

TEST_F(SimulatedTracing, AFailedEventCostsOnlyTheTiming) {
  const Body body = [&] { add(3); };
  steps(kWarmSteps, body);
  const size_t events = SIMULATOR(Live)("events");
  int expected = total_.first();
  for (const char* call : {"cuEventCreate", "cuEventRecord"}) {
    for (int nth = 1; nth <= 4; ++nth) {
      ASSERT_OK(cudartLiteProfilerStart());
      SIMULATOR(Inject)(call, nth, CUDA_ERROR_OUT_OF_MEMORY, false);
      steps(1, body);
      add(1);
      EXPECT_EQ(Trace().named("add").size(), nth <= 2 ? 1U : 3U);
      EXPECT_EQ(total_.first(), expected += 4);
    }
  }
  ASSERT_OK(cudartLiteProfilerStart());
  EXPECT_EQ(SIMULATOR(Live)("events"), events);
}

TEST_F(SimulatedTracing, WorkThatIsSentAgainCountsOnce) {
  const Body body = [&] { add(3); };
  steps(kWarmSteps, body);
  ASSERT_OK(cudartLiteProfilerStart());
  SIMULATOR(Inject)("cuGraphLaunch", 1, CUDA_ERROR_OUT_OF_MEMORY, true);
  SIMULATOR(Inject)("cuLaunchKernel", 2, CUDA_ERROR_OUT_OF_MEMORY, false);
  steps(1, body);
  EXPECT_EQ(SIMULATOR(ClearInjections)(), 0U);
  EXPECT_EQ(Trace().named("add").size(), 3U);
}

TEST_F(Tracing, APluginsUnloadWritesItsOpenFrame) {
  const size_t events = is_simulated() ? SIMULATOR(Live)("events") : 0;
  setenv("CUDART_LITE_TRACE", Trace::temporary_path().c_str(), 1);
  run_frames_plugin(stream_, total_.get());
  const Trace trace(Trace::take_file());
  EXPECT_EQ(trace.named("add_one(int*)").size(), 30U);
  EXPECT_EQ(trace.named("frame").size(), 6U);
  EXPECT_EQ(total_.first(), 30);
  EXPECT_EQ(is_simulated() ? SIMULATOR(Live)("events") : 0, events);
}

// Five launches, in a frame that it leaves open.
void leave_work_recorded() {
  int* total = nullptr;
  EXPECT_OK(cudaMalloc(reinterpret_cast<void**>(&total), sizeof(int)));
  EXPECT_OK(cudartLiteFrameBegin(nullptr));
  for (int i = 0; i < 5; ++i) launch_add(total, 1);
}

TEST(TraceLifetimes, OutlivesAResetAndAContextsEnd) {
  ASSERT_OK(cudartLiteProfilerStart());
  leave_work_recorded();
  EXPECT_OK(cudaDeviceReset());
  EXPECT_OK(cudartLiteFrameEnd(nullptr));
  CUcontext context = create_context();
  leave_work_recorded();
  EXPECT_EQ(cuCtxDestroy(context), CUDA_SUCCESS);
  EXPECT_OK(cudartLiteFrameEnd(nullptr));
  EXPECT_EQ(Trace().named("add").size(), 10U);
}

TEST(TraceLifetimes, TheExitWritesAnOpenFrame) {
  setenv("CUDART_LITE_TRACE", Trace::temporary_path().c_str(), 1);
  EXPECT_EXIT((leave_work_recorded(), exit(0)), testing::ExitedWithCode(0), "^$");
  const Trace trace(Trace::take_file());
  EXPECT_EQ(trace.named("add").size(), 5U);
  EXPECT_TRUE(trace.named("frame").at(0).is_unfinished);
}

}  // namespace
