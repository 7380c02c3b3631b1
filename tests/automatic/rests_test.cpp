// Automatic frames where they would gain nothing: lone calls, and rests.
#include <sys/wait.h>

#include <random>

#include "tests/automatic/fixture.h"

namespace {

// The report's line on them, or nothing.
std::string rests_in_report() {
  const std::string report = report_says("").message();
  const size_t start = report.find("Rests");
  return start == std::string::npos ? "" : report.substr(start, report.find('\n', start) - start);
}

// The report's counts of the launches that went by while the timer woke, or nothing.
std::string openings_in_report() {
  const std::string report = report_says("").message();
  const size_t why = report.find("was waking");
  if (why == std::string::npos) return "";
  const size_t start = report.rfind("passed through", why);
  return report.substr(start, why - start);
}

TEST_F(Automatic, HoldNoCallThatHasBeenAloneInItsStep) {
  const auto recorded_in_step = [&](int launches) {
    const cudartLiteFrameCounters before = frame_counters();
    const int wanted = words_[0] + launches;
    add(1, launches);
    EXPECT_OK(cudaStreamSynchronize(stream_));
    EXPECT_EQ(words_[0], wanted);
    return counted_since(before).recorded;
  };
  forget_lone_steps();
  for (int step = 0; step < 4; ++step) recorded_in_step(1);
  EXPECT_FALSE(report_says("one call each"));
  for (int step = 4; step < 20; ++step) EXPECT_EQ(recorded_in_step(1), 0U) << step;
  EXPECT_TRUE(report_says("one call each"));
  // A stall ends a step, and a rest may begin, so this gets more than one try.
  EXPECT_TRUE(comes_true([&] {
    for (int step = 0; step < 4; ++step) recorded_in_step(1);
    const auto first = recorded_in_step(3);
    return first == 2 && recorded_in_step(3) == 3;
  }));
}

TEST_F(Automatic, HoldNoCallThatIsAloneBetweenSleeps) {
  for (int step = 0; step < 4; ++step) {
    add(1, 1);
    EXPECT_OK(cudaStreamSynchronize(stream_));
  }
  const cudartLiteFrameCounters before = frame_counters();
  const std::string openings = openings_in_report();
  for (int step = 0; step < 10; ++step) {
    add(1, 1);
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
  }
  EXPECT_OK(cudaStreamSynchronize(stream_));
  EXPECT_EQ(counted_since(before).recorded, 0U);
  EXPECT_EQ(openings_in_report(), openings);
}

TEST_F(Automatic, RestWhileEveryCallGoesAloneAndComeBack) {
  ASSERT_TRUE(come_to_rest());
  // Their thread counts a rest just after it has begun.
  EXPECT_TRUE(comes_true([] { return static_cast<bool>(report_says("Automatic frames: on\nRests")); }));
  EXPECT_OK(cudartLiteFrameFlush(cudartLiteAllStreams));
  EXPECT_TRUE(comes_true([&] { return records(); }));
}

TEST_F(Automatic, KeepTheOrderAsRestsComeAndGo) {
  unsigned expected = 0;
  for (int rest = 0; rest < 4; ++rest) {
    ASSERT_TRUE(come_to_rest());
    const cudartLiteFrameCounters before = frame_counters();
    for (int i = 0; counted_since(before).recorded == 0; ++i) {
      launch_stage(i % kStages, words_, stream_);
      expected = 3 * expected + i % kStages;
      if (i % 3 == 2) word();
    }
    ASSERT_EQ(static_cast<unsigned>(word()), expected);
  }
}

// Were they to count, a program that goes round many streams would spend each trial on them, and rest for ever.
TEST_F(Automatic, DoNotRestForTheFirstCallsOfStepsThatMayGoOn) {
  const std::vector<Stream> streams(80);
  const auto give_each_a_call = [&] {
    for (size_t i = 0; i < streams.size(); ++i) launch_add(words_ + 1 + i, 1, streams[i]);
  };
  // A host that stalls among those calls has ended their steps, so it gets more than one try.
  EXPECT_TRUE(comes_true([&] {
    for (int step = 0; step < 5; ++step) {
      add(0, 100);
      give_each_a_call();
      EXPECT_OK(cudaDeviceSynchronize());
    }
    // That leaves them as little credit as they start with.
    EXPECT_OK(cudartLiteSetAutomaticFrames(0));
    EXPECT_OK(cudartLiteSetAutomaticFrames(1));
    const std::string before = rests_in_report();
    give_each_a_call();
    std::this_thread::sleep_for(20ms);
    const bool has_rested = rests_in_report() != before;
    EXPECT_OK(cudaDeviceSynchronize());
    return !has_rested;
  }));
}

// One thread's chain of work, whose result shows its order.
class Chain {
 public:
  explicit Chain(int* result) : result_(result) {
    EXPECT_OK(cudaEventCreateWithFlags(&fork_, cudaEventDisableTiming));
    EXPECT_OK(cudaEventCreateWithFlags(&join_, cudaEventDisableTiming));
  }
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;
  ~Chain() { cudaEventDestroy(fork_), cudaEventDestroy(join_); }

  void take_step(unsigned sort) {
    launch(main_);
    if (sort == 1) {
      for (int i = 0; i < 20; ++i) launch(main_);
    } else if (sort == 2) {
      for (int round = 0; round < 5; ++round) fork_and_join();
    } else if (sort == 3) {
      launch(cudaStreamLegacy), launch(main_), launch(cudaStreamPerThread), launch(cudaStreamLegacy);
    } else if (sort == 4) {
      move_away_and_back();
    } else if (sort == 5) {
      EXPECT_OK(cudartLiteFrameBegin(main_));
      launch(main_), launch(main_);
      EXPECT_OK(cudartLiteFrameEnd(main_));
    }
  }

  bool is_right() {
    EXPECT_OK(cudaMemcpyAsync(result_, data_.get(), sizeof(int), cudaMemcpyDeviceToHost, main_));
    EXPECT_OK(cudaStreamSynchronize(main_));
    return static_cast<unsigned>(*result_) == expected_;
  }
  void wait() { EXPECT_OK(cudaStreamSynchronize(main_)); }

 private:
  void launch(cudaStream_t stream) {
    // Only the legacy stream orders the per-thread one with the others.
    if (stream == cudaStreamPerThread) launch(cudaStreamLegacy);
    launch_stage(++count_ % 3, data_.get(), stream);
    expected_ = 3 * expected_ + count_ % 3;
  }
  void hand_over(cudaEvent_t event, cudaStream_t from, cudaStream_t to) {
    EXPECT_OK(cudaEventRecord(event, from));
    EXPECT_OK(cudaStreamWaitEvent(to, event));
    launch(to);
  }
  void fork_and_join() { hand_over(fork_, main_, side_), hand_over(join_, side_, main_); }
  void move_away_and_back() {
    EXPECT_OK(cudaMemcpyAsync(data_.get() + 1, data_.get(), sizeof(int), cudaMemcpyDeviceToDevice, main_));
    EXPECT_OK(cudaMemsetAsync(data_.get(), 0, sizeof(int), main_));
    EXPECT_OK(cudaMemcpyAsync(data_.get(), data_.get() + 1, sizeof(int), cudaMemcpyDeviceToDevice, main_));
  }

  const Stream main_, side_{cudaStreamNonBlocking};
  const DeviceInts data_{2};
  cudaEvent_t fork_ = nullptr, join_ = nullptr;
  int* const result_;
  unsigned expected_ = 0;
  int count_ = 0;
};

TEST_F(Automatic, KeepEachThreadsOrderAsRestsComeAndGo) {
  const auto work = [&](const std::stop_token& stop, int* result, unsigned seed) {
    Chain chain(result);
    for (std::minstd_rand random(seed); !stop.stop_requested();) {
      // Most steps are of one call, which brings the rests.
      const unsigned sort = random() % 200;
      chain.take_step(sort);
      if (sort > 10) {
        chain.wait();
      } else {
        ASSERT_TRUE(chain.is_right()) << sort;
      }
      if (random() % 16 == 0) std::this_thread::sleep_for(std::chrono::microseconds(random() % 200));
    }
    EXPECT_TRUE(chain.is_right());
  };
  const std::jthread threads[] = {std::jthread(work, words_ + 1, 1), std::jthread(work, words_ + 2, 2),
                                  std::jthread(work, words_ + 3, 3)};
  for (int rest = 0; rest < 24; ++rest) {
    const std::string before = rests_in_report();
    ASSERT_TRUE(comes_true([&] { return add(0), word(), rests_in_report() != before; }));
    // It keeps the rests short.
    if (rest % 3 != 2) continue;
    ASSERT_OK(cudartLiteSetAutomaticFrames(0));
    ASSERT_OK(cudartLiteSetAutomaticFrames(1));
  }
}

TEST_F(Automatic, LeaveAloneACaptureThatOutlastsARest) {
  const Stream captured(cudaStreamNonBlocking);
  cudaGraph_t graph = nullptr;
  size_t nodes = 0;
  launch_add(words_ + 1, 0, captured);
  ASSERT_TRUE(come_to_rest());
  ASSERT_OK(cudaStreamBeginCapture(captured, cudaStreamCaptureModeRelaxed));
  launch_add(words_ + 1, 1, captured);
  ASSERT_TRUE(comes_true([&] { return records(); }));
  launch_add(words_ + 1, 1, captured);
  launch_add(words_ + 1, 1, captured);
  ASSERT_TRUE(come_to_rest());
  ASSERT_OK(cudaStreamEndCapture(captured, &graph));
  EXPECT_OK(cudaGraphGetNodes(graph, nullptr, &nodes));
  EXPECT_OK(cudaGraphDestroy(graph));
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(nodes, 3U);
  EXPECT_EQ(words_[1], 0);
}

#ifndef _WIN32
TEST_F(Automatic, LetAResetAForkAndTheExitComeInARest) {
  ASSERT_TRUE(come_to_rest());
  ASSERT_OK(cudaDeviceReset());
  start();
  EXPECT_TRUE(comes_true([&] { return records(); }));
  ASSERT_TRUE(come_to_rest());
  const pid_t child = fork();
  if (child == 0) exit(0);
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  ASSERT_TRUE(come_to_rest());
}
#endif

TEST_F(Automatic, LeaveExplicitFramesAndTheSwitchWorkingInARest) {
  ASSERT_TRUE(come_to_rest());
  ASSERT_OK(cudartLiteFrameBegin(cudartLiteAllStreams));
  add(1, 3);
  std::this_thread::sleep_for(10ms);
  EXPECT_EQ(ORIGINAL(cuCtxSynchronize)(), CUDA_SUCCESS);
  EXPECT_EQ(words_[0], 0);
  ASSERT_OK(cudartLiteFrameEnd(cudartLiteAllStreams));
  EXPECT_EQ(word(), 3);

  ASSERT_TRUE(come_to_rest());
  ASSERT_OK(cudartLiteSetAutomaticFrames(0));
  EXPECT_TRUE(comes_true(has_no_timer_thread));
  EXPECT_FALSE(records());
  ASSERT_OK(cudartLiteSetAutomaticFrames(1));
  EXPECT_TRUE(records());
}

TEST_F(Automatic, NoticeALibraryThatIsOpenedInARest) {
  ASSERT_TRUE(come_to_rest());
  const auto fill = open_driver_user();
  ASSERT_NE(fill, nullptr);
  // The rest may have ended first. Their thread then sleeps, and it is the next call that notices.
  add(1, 3);
  ASSERT_EQ(fill(words_, 100, stream_), CUDA_SUCCESS);
  EXPECT_EQ(word(), 100);
  EXPECT_FALSE(records());
  EXPECT_TRUE(comes_true(has_no_timer_thread));
}

}  // namespace
