// Where automatic frames submit, on a clock that the test moves.
#include "frames/pace.h"

#include <gtest/gtest.h>

#include <map>
#include <vector>

namespace {

using namespace std::chrono_literals;

class Pacing : public testing::Test {
 protected:
  using Gaps = std::map<int, std::chrono::nanoseconds>;
  using Calls = std::vector<int>;

  // A step of `calls` that ends in a wait. Each is followed by its gap, or else `usual`. Returns those that submit.
  Calls step(int calls, const Gaps& gaps = {}, std::chrono::nanoseconds usual = 100ns) {
    Calls submitting;
    for (int call = 0; call < calls; ++call) {
      pace_.arrive(now_, known_);
      if (pace_.record(call % 3, known_, call >= calls_until_timer_wakes_)) submitting.push_back(call);
      now_ += time_of_a_call_;
      if (!pace_.is_in_tight_loop()) pace_.leave(now_);
      now_ += gaps.contains(call) ? gaps.at(call) : usual;
    }
    pace_.arrive(now_, known_);
    pace_.note_wait();
    return submitting;
  }

  cudart_lite_impl::Pace pace_;
  cudart_lite_impl::KnownPlaces known_;
  int calls_until_timer_wakes_ = 0;
  std::chrono::nanoseconds time_of_a_call_ = 200ns;
  cudart_lite_impl::Moment now_;
};

TEST_F(Pacing, NeverCutsATightLoop) {
  for (int i = 0; i < 4; ++i) EXPECT_EQ(step(5000), Calls());
}

TEST_F(Pacing, DoesNotTakeItsOwnSlownessForTheHosts) {
  for (const auto time : {450ns, 850ns, 1000ns, 50'000ns}) {
    time_of_a_call_ = time;
    for (int i = 0; i < 4; ++i) EXPECT_EQ(step(1000), Calls()) << time.count();
  }
}

TEST_F(Pacing, SubmitsBeforeAPauseThatHasComeTwice) {
  const Gaps gaps = {{6, 200us}, {19, 10us}};
  EXPECT_EQ(step(20, gaps), Calls());
  EXPECT_EQ(step(20, gaps), Calls());
  for (int i = 0; i < 4; ++i) EXPECT_EQ(step(20, gaps), Calls({6, 19}));
}

TEST_F(Pacing, IgnoresAnInterruptNowAndThen) {
  for (int i = 0; i < 12; ++i) EXPECT_EQ(step(20, i % 2 == 0 ? Gaps{{6, 200us}} : Gaps()), Calls());
}

TEST_F(Pacing, ForgetsAPauseThatHasGone) {
  for (int i = 0; i < 5; ++i) step(20, {{6, 200us}});
  step(20);
  step(20);
  EXPECT_EQ(step(20), Calls());
}

TEST_F(Pacing, NoticesAPauseAfterACallThatRecordedNothing) {
  pace_.record(0, known_, true);
  pace_.leave(now_);
  EXPECT_FALSE(pace_.arrive(now_ + 100ns, known_));
  EXPECT_FALSE(pace_.arrive(now_ + 200ns, known_));
  EXPECT_TRUE(pace_.arrive(now_ + 1ms, known_));
}

TEST_F(Pacing, HoldsNoWorkForLongWhenEveryCallIsSlow) {
  constexpr auto kGap = 10us;
  for (int i = 0; i < 6; ++i) {
    int first_held = 0;
    for (const int call : step(100, {}, kGap)) EXPECT_LE((call - std::exchange(first_held, call + 1)) * kGap, 70us);
    EXPECT_GE(first_held, 92);
  }
}

TEST_F(Pacing, UntilTheTimerWakesHoldsWorkOnlyWhereMoreHasFollowed) {
  calls_until_timer_wakes_ = 3;
  EXPECT_EQ(step(20, {{1, 200us}}), Calls({0, 1, 2}));
  EXPECT_EQ(step(20), Calls({1, 2}));
  calls_until_timer_wakes_ = 15;
  EXPECT_EQ(step(20), Calls());
}

TEST_F(Pacing, GivesUpOnATimerThatDoesNotWake) {
  calls_until_timer_wakes_ = 1000;
  EXPECT_EQ(step(1000).size(), 8U);
  EXPECT_EQ(step(1000), Calls());
}

TEST(LoneCalls, AreMadeAtOnceUntilAStepHasMore) {
  cudart_lite_impl::LoneCalls lone;
  const auto first_goes_at_once = [&](bool has_event) {
    const bool goes = lone.take_call();
    if (has_event) lone.note_event();
    EXPECT_TRUE(lone.end_step());
    EXPECT_FALSE(lone.end_step());
    return goes;
  };
  for (int step = 0; step < 6; ++step) EXPECT_EQ(first_goes_at_once(false), step >= 4);
  EXPECT_TRUE(first_goes_at_once(true));
  EXPECT_FALSE(first_goes_at_once(false));
}

// How many pieces of one operation it takes to spend the credit.
int lone_pieces_until_spent(cudart_lite_impl::Merit& merit) {
  int pieces = 0;
  for (; !merit.is_spent(); ++pieces) merit.note_piece(1);
  return pieces;
}

TEST(Merit, LastsWhileOnePieceInThreeHasTwoOperations) {
  cudart_lite_impl::Merit merit;
  for (int round = 0; round < 10000; ++round) {
    for (const uint64_t operations : {1, 1, 0, 2}) merit.note_piece(operations);
    ASSERT_FALSE(merit.is_spent());
  }
}

TEST(Merit, RestsLongerAfterEachFailedTrialAndForgetsThatAfterAGain) {
  cudart_lite_impl::Merit merit;
  EXPECT_EQ(lone_pieces_until_spent(merit), 65);
  for (const auto rest : {1ms, 4ms, 16ms, 64ms, 128ms, 128ms}) {
    EXPECT_EQ(merit.begin_rest(), rest);
    EXPECT_EQ(lone_pieces_until_spent(merit), 9);
  }
  merit.note_piece(1'000'000);
  EXPECT_EQ(lone_pieces_until_spent(merit), 4097);
  EXPECT_EQ(merit.begin_rest(), 1ms);
}

}  // namespace
