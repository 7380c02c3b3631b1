// Frames that no call begins or ends. How soon held work starts is for the benchmarks; here it only has to.
#include <sys/wait.h>

#include "tests/automatic/fixture.h"
#include "tests/support/death_tests.h"

namespace {

TEST_F(ColdAutomatic, AreOffByDefaultAndHaveNoThread) {
  start();
  EXPECT_FALSE(records());
  EXPECT_TRUE(has_no_timer_thread());
  EXPECT_EQ(cudartLiteFrameFlush(cudartLiteAllStreams), cudaErrorIllegalState);
  cudaGetLastError();
}

TEST_F(ColdAutomatic, FollowTheVariableHoweverItIsTyped) {
  setenv("CUDART_LITE_FRAMES", " Auto ", 1);
  start();
  EXPECT_TRUE(records());
  EXPECT_TRUE(report_says("Automatic frames: on"));
}

TEST_F(ColdAutomatic, LetTheProgramOverruleTheVariable) {
  setenv("CUDART_LITE_FRAMES", "auto", 1);
  ASSERT_OK(cudartLiteSetAutomaticFrames(0));
  start();
  EXPECT_FALSE(records());
  EXPECT_TRUE(comes_true(has_no_timer_thread));
}

#ifndef _WIN32
void bind_to_one_core() {
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
}

TEST_F(ColdAutomatic, StayOffInARealTimeProcessOnOneCore) {
  bind_to_one_core();
  const sched_param lowest{.sched_priority = 1};
  if (sched_setscheduler(0, SCHED_FIFO, &lowest) != 0) GTEST_SKIP() << "it needs the right to real-time scheduling";
  restart_for_death_tests();  // a new process, which starts with both
  EXPECT_EXIT(
      {
        cudartLiteSetAutomaticFrames(1);
        _exit(report_says("off, since a real-time thread") ? 0 : 1);
      },
      testing::ExitedWithCode(0), "");
}

TEST_F(ColdAutomatic, AreNotReportedOffWhenARealTimeThreadAsksAgain) {
  bind_to_one_core();
  const sched_param lowest{.sched_priority = 1};
  const sched_param usual{};
  if (sched_setscheduler(0, SCHED_FIFO, &lowest) != 0) GTEST_SKIP() << "it needs the right to real-time scheduling";
  ASSERT_EQ(sched_setscheduler(0, SCHED_OTHER, &usual), 0);
  restart_for_death_tests();  // a new process, which starts on that core
  EXPECT_EXIT(
      {
        cudartLiteSetAutomaticFrames(1);
        sched_setscheduler(0, SCHED_FIFO, &lowest);
        cudartLiteSetAutomaticFrames(1);
        sched_setscheduler(0, SCHED_OTHER, &usual);
        _exit(report_says("Automatic frames: on") ? 0 : 1);
      },
      testing::ExitedWithCode(0), "");
}

TEST_F(ColdAutomatic, DoNotShareTheCoreThatTheirStarterIsBoundTo) {
  cpu_set_t all;
  ASSERT_EQ(sched_getaffinity(0, sizeof all, &all), 0);
  if (CPU_COUNT(&all) == 1) GTEST_SKIP() << "it needs two cores";
  bind_to_one_core();
  ASSERT_OK(cudartLiteSetAutomaticFrames(1));
  ASSERT_TRUE(comes_true([] { return !has_no_timer_thread(); }));
  cpu_set_t timers;
  ASSERT_EQ(sched_getaffinity(std::stoi(timer_thread().filename()), sizeof timers, &timers), 0);
  EXPECT_TRUE(CPU_EQUAL(&timers, &all));
}
#endif

TEST_F(ColdAutomatic, OffTurnsAllFramesOff) {
  setenv("CUDART_LITE_FRAMES", "off", 1);
  ASSERT_OK(cudartLiteSetAutomaticFrames(1));
  start();
  EXPECT_FALSE(records());
  for (cudaStream_t frame : {stream_, cudartLiteAllStreams}) {
    ASSERT_OK(cudartLiteFrameBegin(frame));
    EXPECT_FALSE(records());
    EXPECT_OK(cudartLiteFrameEnd(frame));
  }
  EXPECT_TRUE(report_says("off, since CUDART_LITE_FRAMES"));
}

TEST_F(ColdAutomatic, TakeAnEmptyVariableAsUnset) {
  setenv("CUDART_LITE_FRAMES", "", 1);
  start();
  EXPECT_FALSE(records());
  ASSERT_OK(cudartLiteFrameBegin(stream_));
  EXPECT_TRUE(records());
  EXPECT_OK(cudartLiteFrameEnd(stream_));
}

TEST_F(ColdAutomatic, StayOffWhileLaunchesBlock) {
  setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
  ASSERT_OK(cudartLiteSetAutomaticFrames(1));
  start();
  EXPECT_FALSE(records());
  EXPECT_TRUE(report_says("off, since CUDA_LAUNCH_BLOCKING"));
}

TEST_F(ColdAutomatic, CreateNoContext) {
  ASSERT_OK(cudartLiteSetAutomaticFrames(1));
  EXPECT_OK(cudartLiteFrameFlush(cudartLiteAllStreams));
  std::this_thread::sleep_for(5ms);
  EXPECT_FALSE(primary_context_is_active());
}

TEST_F(Automatic, GiveARepeatedStepGraphs) {
  int steps = 0;
  EXPECT_TRUE(comes_true([&] {
    const cudartLiteFrameCounters before = frame_counters();
    add(1, 12);
    EXPECT_EQ(word(), 12 * ++steps);
    const cudartLiteFrameCounters counted = counted_since(before);
    return counted.replayed != 0 && counted.plain == 0;
  }));
}

TEST_F(Automatic, StartWorkThatNoCallFollows) {
  for (int round = 1; round <= 30; ++round) {
    // Some rounds find the timer asleep.
    std::this_thread::sleep_for(round % 3 * 2ms);
    add(1, 3);
    ASSERT_TRUE(word_becomes(3 * round));
  }
}

// No step has begun with these kernels, and none of them has to wait for the timer to wake.
TEST_F(Automatic, PassOnWhatIsNewWhileTheirThreadSleeps) {
  for (int stage = 0; stage < kStages; ++stage) launch_stage(stage, words_, stream_);
  for (int stage = 0; stage < kStages && !report_says("was waking"); ++stage) {
    forget_lone_steps();
    std::this_thread::sleep_for(50ms);
    launch_stage(stage, words_, stream_);
  }
  EXPECT_TRUE(report_says("was waking"));
}

TEST_F(Automatic, StartTheWorkOfAThreadThatHasEnded) {
  int total = 0;
  for (cudaStream_t stream : {stream_, cudaStreamLegacy, cudaStreamPerThread}) {
    std::jthread([&] {
      for (int i = 0; i < 3; ++i) launch_add(words_, 1, stream);
    }).join();
    ASSERT_TRUE(word_becomes(total += 3));
  }
}

TEST_F(Automatic, StartOneStreamWhileAnotherIsKeptBusy) {
  cudaStream_t other = nullptr;
  ASSERT_OK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
  add(1);
  EXPECT_TRUE(comes_true([&] {
    for (int i = 0; i < 50; ++i) launch_add(words_ + 1, 1, other);
    return ORIGINAL(cuStreamSynchronize)(stream_) == CUDA_SUCCESS && words_[0] == 1;
  }));
  EXPECT_OK(cudaStreamSynchronize(other));
  EXPECT_OK(cudaStreamDestroy(other));
}

#ifndef _WIN32
TEST_F(Automatic, HaveAThreadThatSleepsWhenIdle) {
  add(1, 3);
  // The thread takes its name when it first runs.
  ASSERT_TRUE(comes_true([] { return !has_no_timer_thread(); }));
  const std::filesystem::path thread = timer_thread();
  const auto switches = [&] {
    const std::string status = read_file(thread / "status");
    return status.substr(status.find("voluntary_ctxt_switches"));
  };
  EXPECT_TRUE(comes_true([&] {
    const std::string before = switches();
    std::this_thread::sleep_for(100ms);
    return switches() == before;
  }));
  EXPECT_EQ(word(), 3);
}
#endif

TEST_F(Automatic, SubmitAndEndTheirThreadWhenTurnedOff) {
  for (int round = 1; round <= 3; ++round) {
    EXPECT_TRUE(comes_true([] { return !has_no_timer_thread(); }));
    add(1, 3);
    ASSERT_OK(cudartLiteSetAutomaticFrames(0));
    EXPECT_TRUE(word_becomes(3 * round));
    EXPECT_TRUE(comes_true(has_no_timer_thread));
    EXPECT_FALSE(records());
    ASSERT_OK(cudartLiteSetAutomaticFrames(1));
    EXPECT_TRUE(records());
  }
}

TEST_F(Automatic, KeepTheOrderWhileAnotherThreadSwitchesThem) {
  const std::jthread switcher([](const std::stop_token& stop) {
    for (int on = 0; !stop.stop_requested(); on ^= 1) {
      EXPECT_OK(cudartLiteSetAutomaticFrames(on));
      std::this_thread::sleep_for(200us);
    }
  });
  unsigned expected = 0;
  for (int i = 0; i < 3000; ++i) {
    launch_stage(i % kStages, words_, stream_);
    expected = 3 * expected + i % kStages;
    if (i % 100 == 99) {
      ASSERT_EQ(static_cast<unsigned>(word()), expected);
    }
  }
}

TEST_F(Automatic, GiveWayToExplicitFramesAndComeBack) {
  int total = 0;
  for (cudaStream_t frame : {stream_, cudartLiteAllStreams}) {
    add(1, 2);
    ASSERT_OK(cudartLiteFrameBegin(frame));
    ASSERT_TRUE(word_becomes(total += 2));
    add(1, 2);
    std::this_thread::sleep_for(20ms);
    EXPECT_EQ(ORIGINAL(cuCtxSynchronize)(), CUDA_SUCCESS);
    EXPECT_EQ(words_[0], total);
    ASSERT_OK(cudartLiteFrameEnd(frame));
    EXPECT_EQ(word(), total += 2);
    EXPECT_TRUE(records());
  }
  EXPECT_EQ(cudartLiteFrameEnd(cudartLiteAllStreams), cudaErrorIllegalState);
  cudaGetLastError();
}

TEST_F(Automatic, FollowTheProgramIntoOtherContexts) {
  CUcontext first = context_now();
  for (int round = 1; round <= 2; ++round) {
    CUcontext own = create_context();
    int* total = nullptr;
    ASSERT_OK(cudaMallocHost(reinterpret_cast<void**>(&total), sizeof *total));
    *total = 0;
    const cudartLiteFrameCounters before = frame_counters();
    // More than go by while the timer wakes.
    for (int i = 0; i < 20; ++i) launch_add(total, 1, nullptr);
    EXPECT_TRUE(becomes(total, 20));
    ASSERT_EQ(cuCtxSetCurrent(first), CUDA_SUCCESS);
    ASSERT_OK(cudaDeviceSynchronize());
    EXPECT_GE(counted_since(before).recorded, 3U);
    ASSERT_EQ(cuCtxDestroy(own), CUDA_SUCCESS);
  }
  EXPECT_TRUE(records());
}

TEST_F(Automatic, ComeBackAfterAReset) {
  add(1, 3);
  ASSERT_OK(cudaDeviceReset());
  start();
  EXPECT_TRUE(records());
}

#ifndef _WIN32
TEST_F(Automatic, LeaveAForkedChildFreeToExit) {
  add(1, 3);
  const pid_t child = fork();
  if (child == 0) exit(cudartLiteSetAutomaticFrames(0) == cudaErrorInitializationError ? 0 : 1);
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(word(), 3);
}
#endif

TEST_F(Automatic, EndForGoodWhenALibraryWithItsOwnWorkIsOpened) {
  add(1, 3);
  const auto fill = open_driver_user();
  ASSERT_NE(fill, nullptr);
  ASSERT_TRUE(word_becomes(3));
  for (int round = 1; round <= 20; ++round) {
    add(1, 3);
    ASSERT_EQ(fill(words_, 100 * round, stream_), CUDA_SUCCESS);
    ASSERT_EQ(word(), 100 * round);
  }
  EXPECT_TRUE(report_says("off, since they cannot see the CUDA work of libdriver_user."));
  EXPECT_TRUE(comes_true(has_no_timer_thread));
  EXPECT_OK(cudartLiteSetAutomaticFrames(1));
  EXPECT_FALSE(records());
}

TEST_F(Automatic, AreReportedOffForALibraryThatNoWorkHasFollowed) {
  // So that their thread, as a rule, sleeps through it.
  std::this_thread::sleep_for(20ms);
  ASSERT_NE(open_driver_user(), nullptr);
  EXPECT_TRUE(report_says("off, since they cannot see the CUDA work of libdriver_user."));
}

TEST_F(Automatic, NoticeALibraryThatIsOpenedAfterACallThatIsNotRecorded) {
  cudaEvent_t event = nullptr;
  ASSERT_OK(cudaEventCreate(&event));
  for (int i = 0; i < 3; ++i) {
    add(1);
    ASSERT_OK(cudaEventRecord(event, cudaStreamLegacy));
  }
  std::this_thread::sleep_for(20ms);
  const auto fill = open_driver_user();
  ASSERT_NE(fill, nullptr);
  add(1);
  ASSERT_EQ(fill(words_, 100, stream_), CUDA_SUCCESS);
  EXPECT_EQ(word(), 100);
  EXPECT_OK(cudaEventDestroy(event));
}

TEST_F(SimulatedAutomatic, FollowAStreamsAttributes) {
  const Stream without;
  cudaStreamAttrValue value{};
  value.accessPolicyWindow = {words_, sizeof(int), 1, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
  const auto window_in_graph = [&] {
    cudartLiteSimulatorKernelSettings last{};
    for (int steps = 0; steps < 1000 && !last.in_graph; ++steps) {
      add(1, 12);
      word();
      EXPECT_TRUE(SIMULATOR(LastKernel)("add", &last));
    }
    EXPECT_TRUE(last.in_graph);
    return last.window;
  };
  EXPECT_EQ(window_in_graph(), nullptr);
  ASSERT_OK(cudaStreamSetAttribute(stream_, cudaStreamAttributeAccessPolicyWindow, &value));
  EXPECT_EQ(window_in_graph(), words_);
  ASSERT_OK(cudaStreamCopyAttributes(stream_, without));
  EXPECT_EQ(window_in_graph(), nullptr);
}

TEST_F(SimulatedAutomatic, PinMemoryOnlyForAProgramThatKeepsUploading) {
  const DeviceInts data(1024);
  const uint64_t before = SIMULATOR(Calls)("cuMemHostAlloc");
  int uploads = 0;
  for (; uploads < 5000 && SIMULATOR(Calls)("cuMemHostAlloc") == before; ++uploads) {
    const std::vector<int> values(1024, uploads);
    add(0, 2);
    EXPECT_OK(cudaMemcpyAsync(data.get(), values.data(), data.bytes(), cudaMemcpyHostToDevice, stream_));
    EXPECT_OK(cudaMemcpyAsync(words_, data.get(), sizeof(int), cudaMemcpyDeviceToHost, stream_));
    ASSERT_EQ(word(), uploads);
  }
  EXPECT_GT(uploads, 64);
  EXPECT_LT(uploads, 5000);
}

// The simulator runs a full stream's work in the call that adds to it.
TEST_F(SimulatedAutomatic, LetTheProcessExitWhileASubmissionIsStuck) {
  static std::atomic<bool> is_stuck{false};
  const auto never_return = [](void*) {
    for (is_stuck = true;;) std::this_thread::sleep_for(1s);
  };
  static std::atomic<int> launches{0};
  skips_clean_up_ = true;
  ASSERT_OK(cudaLaunchHostFunc(stream_, never_return, nullptr));
  std::thread([words = words_, stream = stream_] {
    for (;; ++launches) launch_add(words, 1, stream);
  }).detach();
  EXPECT_TRUE(comes_true([] {
    const int before = launches;
    std::this_thread::sleep_for(200ms);
    return is_stuck && launches == before;
  }));
}

TEST_F(SimulatedAutomatic, KeepWorkThatCannotBeSubmittedAndTellTheWait) {
  for (const char* function : {"cuLaunchKernel", "cuLaunchKernelEx", "cuGraphLaunch"})
    SIMULATOR(Inject)(function, 1, CUDA_ERROR_OUT_OF_MEMORY, true);
  // One that goes straight to the driver, as while the timer wakes, fails at once and does nothing.
  ASSERT_TRUE(comes_true([&] {
    for (int tries = 0; tries < 20; ++tries) {
      add(1);
      if (cudaGetLastError() == cudaSuccess) return true;
    }
    return false;
  }));
  std::this_thread::sleep_for(5ms);
  EXPECT_EQ(cudaStreamSynchronize(stream_), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudartLiteSetAutomaticFrames(0), cudaErrorMemoryAllocation);
  EXPECT_EQ(words_[0], 0);
  cudaGetLastError();
  SIMULATOR(ClearInjections)();
  EXPECT_TRUE(word_becomes(1));
  EXPECT_TRUE(comes_true(has_no_timer_thread));
}

// The error is told once, so it must not go to a driver call whose result the library drops.
}  // namespace
