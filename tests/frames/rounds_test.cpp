// Streams that fork and join again and again, in a frame over all of them.
#include <array>
#include <thread>

#include "tests/frames/fixture.h"

namespace {

constexpr int kSides = 3;
constexpr int kRounds = 8;
constexpr int kWords = 16 + 4 * kRounds;

// Each side has a word, which it and the root take turns on. A stage shows any change of order.
class Rounds : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
    ASSERT_OK(cudaMallocHost(reinterpret_cast<void**>(&words_), kWords * sizeof(int)));
    std::fill_n(words_, kWords, 0);
    ASSERT_OK(cudaEventCreate(&forked_));
    for (cudaEvent_t& event : joined_) ASSERT_OK(cudaEventCreate(&event));
  }

  void TearDown() override {
    EXPECT_OK(cudaGetLastError());
    EXPECT_OK(cudaEventDestroy(forked_));
    for (cudaEvent_t event : joined_) EXPECT_OK(cudaEventDestroy(event));
    EXPECT_OK(cudaFreeHost(words_));
  }

  void stage(int number, int side, cudaStream_t stream) {
    launch_stage(number, words_ + side, stream);
    expected_[side] = expected_[side] * 3 + number;
  }

  void fork() {
    EXPECT_OK(cudaEventRecord(forked_, root_));
    for (const Stream& side : sides_) EXPECT_OK(cudaStreamWaitEvent(side, forked_));
  }

  void work_on(int side) {
    for (int i = 0; i < 3; ++i) stage(1 + side + i, side, sides_[side]);
    EXPECT_OK(cudaEventRecord(joined_[side], sides_[side]));
  }

  void join() {
    for (int side = 0; side < kSides; ++side) {
      EXPECT_OK(cudaStreamWaitEvent(root_, joined_[side]));
      stage(9, side, root_);
    }
  }

  void rounds(int count = kRounds) {
    for (int i = 0; i < count; ++i) {
      fork();
      for (int side = 0; side < kSides; ++side) work_on(side);
      join();
    }
  }

  static void step(const std::function<void()>& body) {
    EXPECT_OK(cudartLiteFrameBegin(cudartLiteAllStreams));
    body();
    EXPECT_OK(cudartLiteFrameEnd(cudartLiteAllStreams));
  }

  // Checks the result of each step.
  void repeat(const std::function<void()>& body) {
    for (int i = 0; i < kWarmSteps && !HasFailure(); ++i) {
      step(body);
      expect_results();
    }
  }

  void expect_results() {
    EXPECT_OK(cudaStreamSynchronize(root_));
    for (int side = 0; side < kSides; ++side) EXPECT_EQ(result(side), expected_[side]) << "side " << side;
  }

  unsigned result(int side) const { return words_[side]; }

  const Stream root_;
  std::array<Stream, kSides> sides_;
  cudaEvent_t forked_ = nullptr;
  std::array<cudaEvent_t, kSides> joined_{};
  int* words_ = nullptr;
  std::array<unsigned, kSides> expected_{};
};

class SimulatedRounds : public Rounds {
 protected:
  void SetUp() override {
    Rounds::SetUp();
    if (!is_simulated()) GTEST_SKIP() << "it needs the simulator's controls";
  }

  static uint64_t calls_in_step(const char* function, const std::function<void()>& body) {
    const uint64_t before = SIMULATOR(Calls)(function);
    step(body);
    return SIMULATOR(Calls)(function) - before;
  }

  // Whether the sides' events became edges in all but a few rounds.
  bool become_edges(const std::function<void()>& body) {
    repeat(body);
    return calls_in_step("cuStreamWaitEvent", body) <= 3 * 2 * kSides;
  }
};

TEST_F(Rounds, TheReportNamesTheCallThatInterruptsThem) {
  repeat([&] {
    rounds();
    EXPECT_OK(cudaStreamSynchronize(root_));
  });
  EXPECT_FALSE(report_says("cudaStreamSynchronize"));
  repeat([&] {
    rounds();
    EXPECT_OK(cudaDeviceSynchronize());
    rounds();
  });
  EXPECT_TRUE(
      report_says("cudaDeviceSynchronize: splits 6, passed through 0\n  Why: the call came between event calls"));
}

TEST_F(SimulatedRounds, BecomeAFewGraphs) {
  EXPECT_TRUE(become_edges([&] { rounds(); }));
  expect_results();
  // Six for the last round.
  EXPECT_LE(calls_in_step("cuGraphLaunch", [&] { rounds(); }), 6 + 4U);
  expect_results();
  EXPECT_EQ(calls_in_step("cuGraphInstantiateWithFlags", [&] { rounds(); }), 0U);
  expect_results();
  EXPECT_EQ(calls_in_step("cuLaunchKernel", [&] { rounds(); }), 0U);
  expect_results();
}

TEST_F(SimulatedRounds, TheFirstIsHeldOnlyWhileItsEventsLeadToGraphs) {
  const auto waits_of_first_round = [&](int count) {
    uint64_t waits = SIMULATOR(Calls)("cuStreamWaitEvent");
    step([&] {
      rounds(1);
      waits = SIMULATOR(Calls)("cuStreamWaitEvent") - waits;
      rounds(count - 1);
    });
    expect_results();
    return waits;
  };
  repeat([&] { rounds(); });
  EXPECT_EQ(waits_of_first_round(1), 0U);
  EXPECT_EQ(waits_of_first_round(kRounds), 2U * kSides);
  repeat([&] { rounds(); });
  EXPECT_EQ(waits_of_first_round(kRounds), 0U);
  ASSERT_OK(cudaEventDestroy(joined_[1]));
  ASSERT_OK(cudaEventCreate(&joined_[1]));
  EXPECT_EQ(waits_of_first_round(kRounds), 2U * kSides);
}

TEST_F(SimulatedRounds, TakeTheirSidesFromAnyThread) {
  EXPECT_TRUE(become_edges([&] {
    for (int i = 0; i < kRounds; ++i) {
      fork();
      for (int side = 0; side < kSides; ++side) std::jthread([&] { work_on((side + i) % kSides); }).join();
      join();
    }
  }));
}

TEST_F(SimulatedRounds, AreNotCutByAQueryOfSomethingElse) {
  const Stream other(cudaStreamNonBlocking);
  cudaEvent_t event = nullptr;
  ASSERT_OK(cudaEventCreate(&event));
  EXPECT_TRUE(become_edges([&] {
    for (int i = 0; i < kRounds; ++i) {
      rounds(1);
      EXPECT_OK(cudaEventQuery(event));
      EXPECT_OK(cudaStreamQuery(other));
    }
  }));
  EXPECT_OK(cudaEventDestroy(event));
}

TEST_F(SimulatedRounds, StayOnASideThatHasAWindowOfItsOwn) {
  cudaStreamAttrValue value{};
  value.accessPolicyWindow = {words_, 64, 1, cudaAccessPropertyNormal, cudaAccessPropertyStreaming};
  ASSERT_OK(cudaStreamSetAttribute(sides_[1], cudaStreamAttributeAccessPolicyWindow, &value));
  EXPECT_FALSE(become_edges([&] { rounds(); }));
}

TEST_F(SimulatedRounds, AreNotHeldOnceTheHostMayHaveWorkOfItsOwn) {
  EXPECT_FALSE(become_edges([&] {
    EXPECT_OK(cudartLiteFrameFlush(cudartLiteAllStreams));
    rounds();
  }));
}

TEST_F(SimulatedRounds, AreNotHeldOnceMemoryBelongsToOneStream) {
  void* managed = nullptr;
  ASSERT_OK(cudaMallocManaged(&managed, 64, cudaMemAttachGlobal));
  ASSERT_OK(cudaStreamAttachMemAsync(sides_[0], managed, 0, cudaMemAttachSingle));
  EXPECT_FALSE(become_edges([&] { rounds(); }));
  EXPECT_OK(cudaFree(managed));
}

TEST_F(SimulatedRounds, DoNotHoldATimersEvent) {
  cudaEvent_t timer = nullptr;
  ASSERT_OK(cudaEventCreate(&timer));
  repeat([&] {
    for (int i = 0; i < kRounds; ++i) {
      rounds(1);
      EXPECT_OK(cudaEventRecord(timer, root_));
      const uint64_t before = SIMULATOR(Calls)("cuEventRecord");
      EXPECT_OK(cudaEventRecord(timer, root_));
      EXPECT_EQ(SIMULATOR(Calls)("cuEventRecord"), before + 1);
    }
  });
  EXPECT_OK(cudaEventDestroy(timer));
}

TEST_F(SimulatedRounds, DoNotHoldAProducerAndItsConsumer) {
  repeat([&] {
    rounds(1);
    const uint64_t before = SIMULATOR(Calls)("cuStreamWaitEvent");
    for (int i = 0; i < 4; ++i) {
      stage(1, 0, root_);
      fork();
      stage(2, 1, sides_[1]);
    }
    EXPECT_EQ(SIMULATOR(Calls)("cuStreamWaitEvent") - before, 4U * kSides);
    for (int side = 0; side < kSides; ++side) work_on(side);
    join();
  });
}

TEST_F(SimulatedRounds, AreNotLostWithAStreamThatIsDestroyed) {
  cudaStream_t bystander = nullptr;
  ASSERT_OK(cudaStreamCreate(&bystander));
  step([&] {
    rounds(1);
    EXPECT_OK(cudaEventRecord(joined_[0], bystander));
    rounds();
    SIMULATOR(Inject)("cuStreamWaitEvent", 1, CUDA_ERROR_OUT_OF_MEMORY, true);
    EXPECT_FAILS(cudaStreamDestroy(bystander), cudaErrorMemoryAllocation);
    SIMULATOR(ClearInjections)();
    EXPECT_OK(cudaStreamDestroy(bystander));
  });
  expect_results();
}

TEST_F(SimulatedRounds, ThatCannotBeSentRunOnceOnALaterTry) {
  repeat([&] { rounds(); });
  for (const char* function : {"cuEventRecord", "cuStreamWaitEvent"}) {
    for (const uint64_t nth : {1, 2, 3}) {
      step([&] {
        rounds();
        SIMULATOR(Inject)(function, nth, CUDA_ERROR_OUT_OF_MEMORY, true);
        EXPECT_FAILS(cudaEventSynchronize(joined_[0]), cudaErrorMemoryAllocation);
        EXPECT_FAILS(cudaStreamSynchronize(sides_[2]), cudaErrorMemoryAllocation);
        SIMULATOR(ClearInjections)();
        rounds();
      });
      expect_results();
    }
  }
}

TEST_F(SimulatedRounds, RunOnceWhicheverCallStopsTheirSending) {
  repeat([&] { rounds(); });
  bool has_fired = true;
  for (uint64_t nth = 1; has_fired && !HasFailure(); ++nth) {
    SCOPED_TRACE(nth);
    step([&] {
      rounds();
      SIMULATOR(Inject)(nullptr, nth, CUDA_ERROR_OUT_OF_MEMORY, true);
      (void)cudaEventQuery(joined_[0]);
      has_fired = SIMULATOR(ClearInjections)() == 0;
      (void)cudaGetLastError();
    });
    expect_results();
    // A failure drops graphs.
    for (int i = 0; i < 2; ++i) repeat([&] { rounds(); });
  }
}

TEST_F(SimulatedRounds, ThatAreLostFailTheFramesEnd) {
  ASSERT_OK(cudartLiteFrameBegin(cudartLiteAllStreams));
  rounds();
  SIMULATOR(Inject)("cuStreamWaitEvent", 1, CUDA_ERROR_OUT_OF_MEMORY, true);
  EXPECT_FAILS(cudartLiteFrameEnd(cudartLiteAllStreams), cudaErrorMemoryAllocation);
  SIMULATOR(ClearInjections)();
  ASSERT_OK(cudaDeviceSynchronize());
  for (int side = 0; side < kSides; ++side) expected_[side] = result(side);
  repeat([&] { rounds(); });
}

TEST_F(SimulatedRounds, AreNotLostToAFrameThatTakesASideOut) {
  step([&] {
    rounds();
    SIMULATOR(Inject)("cuStreamWaitEvent", 1, CUDA_ERROR_OUT_OF_MEMORY, true);
    EXPECT_FAILS(cudartLiteFrameBegin(sides_[0]), cudaErrorMemoryAllocation);
    SIMULATOR(ClearInjections)();
    rounds();
  });
  expect_results();
}

// The side is busy until the host lets it go, which is after the frame.
TEST_F(Rounds, FollowWhatASideHadBeforeTheFrame) {
  launch_meeting(words_ + 8, words_ + 8, words_ + 9, root_);
  repeat([&] { rounds(); });
  for (int side = 0; side < kSides; ++side) {
    std::fill_n(words_ + 4, 4, 0);
    launch_meeting(words_ + 4, words_ + 5, words_ + 6, sides_[side]);
    stage(11, side, sides_[side]);
    step([&] { rounds(); });
    __atomic_store_n(words_ + 5, 1, __ATOMIC_RELEASE);
    expect_results();
    EXPECT_EQ(words_[6], 1);
  }
}

// The side has no work of its own, only a wait that is not over.
TEST_F(Rounds, FollowWhatASideWasWaitingFor) {
  const Stream other(cudaStreamNonBlocking);
  launch_meeting(words_ + 8, words_ + 8, words_ + 9, root_);
  repeat([&] { rounds(); });
  launch_meeting(words_ + 4, words_ + 5, words_ + 6, other);
  stage(11, 0, other);
  EXPECT_OK(cudaEventRecord(joined_[0], other));
  EXPECT_OK(cudaStreamWaitEvent(sides_[0], joined_[0]));
  step([&] { rounds(); });
  __atomic_store_n(words_ + 5, 1, __ATOMIC_RELEASE);
  expect_results();
  EXPECT_EQ(words_[6], 1);
}

TEST_F(Rounds, LeaveEachEventAtItsLastRecording) {
  repeat([&] {
    rounds();
    fork();
    work_on(1);
    while (cudaEventQuery(joined_[1]) == cudaErrorNotReady) std::this_thread::yield();
    EXPECT_EQ(result(1), expected_[1]);
    float milliseconds = -1;
    EXPECT_OK(cudaEventElapsedTime(&milliseconds, forked_, joined_[1]));
    EXPECT_GE(milliseconds, 0);
    join();
  });
}

TEST_F(Rounds, OrderAStreamThatIsNoPartOfThem) {
  for (cudaStream_t other : {cudaStreamLegacy, cudaStreamPerThread}) {
    repeat([&] {
      rounds();
      EXPECT_OK(cudaEventRecord(forked_, root_));
      EXPECT_OK(cudaStreamWaitEvent(other, forked_));
      stage(11, 0, other);
      EXPECT_OK(cudaEventRecord(forked_, other));
      EXPECT_OK(cudaStreamWaitEvent(root_, forked_));
      rounds();
    });
  }
}

TEST_F(Rounds, OrderAStreamInAnotherContextsFrame) {
  CUcontext other = create_context();
  cudaStream_t stream = nullptr;
  const auto in_other = [&](const std::function<void()>& body) {
    ASSERT_EQ(cuCtxPushCurrent(other), CUDA_SUCCESS);
    body();
    ASSERT_EQ(cuCtxPopCurrent(&other), CUDA_SUCCESS);
  };
  ASSERT_EQ(cuCtxPopCurrent(&other), CUDA_SUCCESS);
  in_other([&] { EXPECT_OK(cudaStreamCreate(&stream)); });
  repeat([&] {
    in_other([&] { EXPECT_OK(cudartLiteFrameBegin(cudartLiteAllStreams)); });
    rounds();
    EXPECT_OK(cudaEventRecord(forked_, root_));
    in_other([&] {
      EXPECT_OK(cudaStreamWaitEvent(stream, forked_));
      EXPECT_OK(cudaStreamSynchronize(stream));
      EXPECT_EQ(result(0), expected_[0]);
      EXPECT_OK(cudartLiteFrameEnd(cudartLiteAllStreams));
    });
  });
  in_other([&] { EXPECT_OK(cudaStreamDestroy(stream)); });
  EXPECT_EQ(cuCtxDestroy(other), CUDA_SUCCESS);
}

TEST_F(Rounds, OrderAGraphThatWaitsForTheirEvent) {
  const Stream other(cudaStreamNonBlocking);
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphExec_t exec = nullptr;
  ASSERT_OK(cudaGraphCreate(&graph, 0));
  ASSERT_OK(cudaGraphAddEventWaitNode(&node, graph, nullptr, 0, forked_));
  ASSERT_OK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
  repeat([&] {
    rounds();
    fork();
    EXPECT_OK(cudaGraphLaunch(exec, other));
    stage(11, 0, other);
    EXPECT_OK(cudaStreamSynchronize(other));
  });
  EXPECT_OK(cudaGraphExecDestroy(exec));
  EXPECT_OK(cudaGraphDestroy(graph));
}

TEST_F(Rounds, OutliveTheirEventsAndStreams) {
  repeat([&] {
    rounds();
    EXPECT_OK(cudaEventDestroy(joined_[1]));
    EXPECT_OK(cudaEventCreate(&joined_[1]));
    const Stream passing;
    for (int i = 0; i < kRounds; ++i) {
      EXPECT_OK(cudaEventRecord(forked_, root_));
      EXPECT_OK(cudaStreamWaitEvent(passing, forked_));
      stage(5, 0, passing);
      EXPECT_OK(cudaEventRecord(joined_[0], passing));
      EXPECT_OK(cudaStreamWaitEvent(root_, joined_[0]));
    }
  });
}

// The root's last kernel waits for one that a side is given later.
TEST_F(Rounds, LeaveASideFreeOfWhatItNeverWaitedFor) {
  launch_meeting(words_ + 8, words_ + 8, words_ + 9, root_);
  repeat([&] {
    std::fill_n(words_ + 4, 4, 0);
    rounds();
    fork();
    launch_meeting(words_ + 4, words_ + 5, words_ + 6, root_);
    for (int side = 0; side < kSides; ++side) work_on(side);
    join();
    EXPECT_OK(cudaEventRecord(forked_, root_));
    launch_meeting(words_ + 5, words_ + 5, words_ + 7, sides_[0]);
    EXPECT_OK(cudaStreamSynchronize(sides_[0]));
    EXPECT_OK(cudaStreamSynchronize(root_));
    EXPECT_EQ(words_[6], 1);
  });
}

TEST_F(Rounds, RunTheirSidesAtTheSameTime) {
  launch_meeting(words_ + 8, words_ + 8, words_ + 9, root_);
  rounds(1);
  repeat([&] {
    std::fill(words_ + 16, words_ + kWords, 0);
    for (int* flags = words_ + 16; flags != words_ + kWords; flags += 4) {
      fork();
      for (int side = 0; side < 2; ++side)
        launch_meeting(flags + side, flags + 1 - side, flags + 2 + side, sides_[side]);
      for (int side = 0; side < kSides; ++side) work_on(side);
      join();
    }
    EXPECT_OK(cudaStreamSynchronize(root_));
    EXPECT_EQ(std::count(words_ + 16, words_ + kWords, 1), 4 * kRounds);
  });
}

}  // namespace
