// Seeded random programs must observe the same values with frames as without.
// RANDOM_PROGRAMS=1000 makes a longer run, and RANDOM_SEED chooses the first program.
#include <algorithm>
#include <atomic>
#include <thread>

#include "tests/random/program.h"

namespace {

unsigned setting(const char* name, unsigned otherwise) {
  const char* wanted = getenv(name);
  return wanted != nullptr ? std::stoi(wanted) : otherwise;
}

unsigned program_count() { return setting("RANDOM_PROGRAMS", 20); }
unsigned first_seed() { return setting("RANDOM_SEED", 1); }

testing::AssertionResult same(const ProgramResult& plain, const ProgramResult& framed) {
  const auto [wanted, got] = std::ranges::mismatch(plain.seen, framed.seen);
  if (wanted == plain.seen.end() || got == framed.seen.end())
    return testing::AssertionResult(plain.seen == framed.seen);
  return testing::AssertionFailure() << "in step " << got->step << ", " << got->what << " gave " << got->value
                                     << " and not " << wanted->value;
}

// Only there do a read-back's bytes come before the driver's wait. The other half is likelier to show a missing order.
bool runs_ahead(unsigned seed) { return (seed + seed / 8) % 2 == 1; }

std::atomic<int> watched_reads{0};

// Returns what the framed program saw. One that was told of lost work may have seen anything.
ProgramResult compare(const ProgramOptions& options) {
  if (testing::Test::HasFailure()) return {};
  SCOPED_TRACE("seed " + std::to_string(options.seed));
  ProgramOptions unframed = options;
  unframed.framing = Framing::kNone;
  // With several threads, each is switched in the middle of the others' programs too.
  if (is_simulated()) SIMULATOR(RunAhead)(runs_ahead(options.seed));
  EXPECT_OK(cudartLiteSetAutomaticFrames(0));
  const ProgramResult plain = RandomProgram(unframed).run();
  EXPECT_OK(cudartLiteSetAutomaticFrames(options.framing == Framing::kAutomatic));
  ProgramResult framed = RandomProgram(options).run();
  EXPECT_TRUE(framed.lost_work || same(plain, framed)) << same(plain, framed).message();
  watched_reads += framed.watched_reads;
  return framed;
}

uint64_t frames_with_graphs() {
  const cudartLiteFrameCounters counters = frame_counters();
  return counters.replayed + counters.patched + counters.rebuilt;
}

class RandomFrames : public testing::TestWithParam<Framing> {
 protected:
  void SetUp() override {
    ASSERT_NE(ORIGINAL(cuInit), nullptr);
    watched_reads = 0;
    // Frames take no read-backs beside a pool that would give its memory back.
    cudaMemPool_t pool = nullptr;
    uint64_t all = UINT64_MAX;
    ASSERT_OK(cudaDeviceGetDefaultMemPool(&pool, 0));
    ASSERT_OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &all));
  }
  void TearDown() override { RecordProperty("watched_reads", watched_reads); }

  // What automatic frames record depends on the clock, and a few programs of the user's choice may have no such read.
  static void expect_watched_reads() {
    if (!is_simulated() || GetParam() == Framing::kAutomatic || first_seed() != 1 || program_count() < 4) return;
    EXPECT_GT(watched_reads, 0);
  }
};

class SimulatedRandomFrames : public RandomFrames {
  void SetUp() override {
    RandomFrames::SetUp();
    ASSERT_EQ(ORIGINAL(cuInit)(0), CUDA_SUCCESS);
    if (!is_simulated()) GTEST_SKIP() << "only the simulator fails on demand";
  }
};

TEST_P(RandomFrames, MatchPlainCalls) {
  const uint64_t before = frames_with_graphs();
  for (unsigned i = 0; i < program_count(); ++i) compare({first_seed() + i, GetParam()});
  EXPECT_GT(frames_with_graphs(), before);
  expect_watched_reads();
}

TEST_P(RandomFrames, MatchPlainCallsOnSeveralThreads) {
  constexpr int kThreads = 4;
  const auto run = [](int thread) {
    for (unsigned i = thread; i < program_count(); i += kThreads)
      compare({first_seed() + 100 + i, GetParam(), thread, false});
  };
  // The thread sanitizer cannot see the loader's lock, which orders the driver's constructors before a second dlopen.
  int version = 0;
  ASSERT_OK(cudaDriverGetVersion(&version));
  std::array<std::jthread, kThreads> threads;
  for (int i = 0; i < kThreads; ++i) threads[i] = std::jthread(run, i);
}

TEST_P(RandomFrames, MatchPlainCallsWhileWatched) {
  for (unsigned i = 0; i < program_count() / 4; ++i) {
    compare({.seed = first_seed() + 400 + i, .framing = GetParam(), .checked = true});
    ASSERT_OK(cudartLiteProfilerStart());
    compare({first_seed() + 500 + i, GetParam()});
    ASSERT_OK(cudartLiteProfilerStop());
  }
}

TEST_P(SimulatedRandomFrames, HideFailuresOfGraphs) {
  const std::vector failing = {"cuGraphCreate",
                               "cuGraphAddKernelNode",
                               "cuGraphAddMemcpyNode",
                               "cuGraphAddMemsetNode",
                               "cuGraphKernelNodeSetAttribute",
                               "cuGraphInstantiateWithFlags",
                               "cuGraphExecKernelNodeSetParams",
                               "cuGraphExecMemcpyNodeSetParams",
                               "cuGraphExecMemsetNodeSetParams",
                               "cuGraphLaunch"};
  for (unsigned i = 0; i < program_count() / 2; ++i) {
    const ProgramResult result = compare({first_seed() + 200 + i, GetParam(), 0, true, failing});
    EXPECT_FALSE(result.lost_work);
    EXPECT_EQ(result.repeated_calls, 0);
  }
  expect_watched_reads();
}

// A call that fails has done nothing, so making it again gives the same results, unless the frame's end says otherwise.
TEST_P(SimulatedRandomFrames, ReportOrSurviveFailedSubmissions) {
  const std::vector failing = {"cuGraphLaunch", "cuLaunchKernel",    "cuLaunchKernelEx",
                               "cuMemcpyAsync", "cuMemcpyHtoDAsync", "cuMemsetD8Async",
                               "cuEventRecord", "cuStreamWaitEvent", "cuStreamQuery"};
  unsigned compared = 0;
  for (unsigned i = 0; i < program_count() / 2; ++i) {
    compared += compare({first_seed() + 300 + i, GetParam(), 0, true, failing}).lost_work ? 0 : 1;
  }
  EXPECT_GT(compared, 0U);
  expect_watched_reads();
}

const auto kFramings =
    testing::Values(Framing::kEachStream, Framing::kAllStreams, Framing::kNested, Framing::kAutomatic);

INSTANTIATE_TEST_SUITE_P(, RandomFrames, kFramings);
INSTANTIATE_TEST_SUITE_P(, SimulatedRandomFrames, kFramings);

}  // namespace
