// The same steps on cudart_lite with no frames, with a frame a step, and with automatic frames. It is a program of its
// own because automatic frames stay off beside libcudart. An argument chooses the rows whose names hold it.
#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string_view>
#include <thread>
#include <vector>

#include "bench/contender.h"

namespace {

struct Row {
  const char* name;
  Recipe recipe;
  int warm_up_turns = 5;
  int timed_turns = 15;
  int steps_in_a_turn = 10;
  int idle_microseconds = 0;  // before each step
};

// A turn starts automatic frames afresh, so those in which they are to rest are long.
const Row kRows[] = {
    {"branches", {Shape::kBranches}},
    {"uploads", {Shape::kUploads}},
    {"read_backs", {Shape::kReadBacks}},
    {"loops", {Shape::kLoops}, 30},
    {"random", {Shape::kRandom}, 30},
    {"thrust", {Shape::kThrust}},
    {"engine/threads:1", {Shape::kEngine, 1}},
    {"engine/threads:4", {Shape::kEngine, 4}},
    {"large", {Shape::kLarge, 1 << 23}, 1, 4},
    {"all_changed/kernels:5", {Shape::kChanged, 5}},
    {"all_changed/kernels:200", {Shape::kChanged, 200}},
    {"all_changed/kernels:2000", {Shape::kChanged, 2000}, 1, 3},
    {"unchanged", {Shape::kUnchanged, 200}},
    {"with_uploads", {Shape::kWithConstants, 200}},
    {"never_repeating", {Shape::kNeverRepeating, 200}},
    {"hopeless/one_kernel", {Shape::kOneKernel, 0}, 1, 6, 1000},
    {"hopeless/one_kernel_after_idling", {Shape::kOneKernel, 0}, 0, 2, 300, 1500},
    {"hopeless/thinking", {Shape::kThinking, 100}, 1, 6, 200},
    {"hopeless/polling", {Shape::kPolling, 0}, 1, 6, 1000},
    {"hopeless/events_and_queries", {Shape::kUnrecorded, 0}, 1, 6, 200},
    {"hopeless/200_streams", {Shape::kManyStreams, 0}, 1, 6, 50},
};

double percentile_of(std::vector<double> times, size_t percent) {
  std::ranges::sort(times);
  return times[times.size() * percent / 100];
}

class Runner {
 public:
  Runner(Way way, const Row& row) : way_(way), row_(row), contender_(way, row.recipe) {}

  void take_turn(bool is_timed) {
    require_lite(additions().set_automatic_frames(way_ == Way::kAutomatic));
    for (int i = 0; i < row_.steps_in_a_turn; ++i) {
      std::this_thread::sleep_for(std::chrono::microseconds(row_.idle_microseconds));
      const double time = contender_.step().done;
      if (is_timed) times_.push_back(time);
    }
  }

  double percentile(size_t percent) const { return percentile_of(times_, percent); }
  uint64_t checksum() { return contender_.checksum(); }

 private:
  Way way_;
  const Row& row_;
  Contender contender_;
  std::vector<double> times_;
};

void time_row(const Row& row) {
  Runner runners[] = {{Way::kUnframed, row}, {Way::kFramed, row}, {Way::kAutomatic, row}};
  auto& [unframed, framed, automatic] = runners;
  int order[] = {0, 1, 2};
  for (int turn = -row.warm_up_turns; turn < row.timed_turns; ++turn) {
    for (const int index : order) runners[index].take_turn(turn >= 0);
    std::ranges::next_permutation(order);
  }
  if (framed.checksum() != unframed.checksum() || automatic.checksum() != unframed.checksum())
    throw std::runtime_error(std::string("WRONG RESULT in ") + row.name);
  const double plain = unframed.percentile(50);
  printf("%-34s none %7.1f | explicit %7.1f %.2fx | automatic %7.1f %.2fx p99 %.2fx\n", row.name, plain,
         framed.percentile(50), plain / framed.percentile(50), automatic.percentile(50),
         plain / automatic.percentile(50), unframed.percentile(99) / automatic.percentile(99));
}

// The host polls where no pause has been seen before.
std::vector<double> time_unforeseen_polls(Way way, int idle_microseconds) {
  require_lite(additions().set_automatic_frames(way == Way::kAutomatic));
  Contender polling(way, {Shape::kUnforeseenPolling});
  for (int i = 0; i < 300; ++i) polling.step();  // builds the chains
  std::vector<double> times(400);
  for (double& time : times) {
    std::this_thread::sleep_for(std::chrono::microseconds(idle_microseconds));
    const StepTimes step = polling.step();
    time = step.done - step.host;
  }
  return times;
}

void compare_unforeseen_polls(int idle_microseconds) {
  const std::vector<double> plain = time_unforeseen_polls(Way::kUnframed, idle_microseconds);
  const std::vector<double> held = time_unforeseen_polls(Way::kAutomatic, idle_microseconds);
  printf(
      "from the last launch until the host has seen it run, after %d us idle: none %.0f p99 %.0f | automatic %.0f p99 "
      "%.0f\n",
      idle_microseconds, percentile_of(plain, 50), percentile_of(plain, 99), percentile_of(held, 50),
      percentile_of(held, 99));
}

}  // namespace

int main(int argc, char** argv) try {
  for (const Row& row : kRows) {
    if (argc < 2 || std::string_view(row.name).find(argv[1]) != std::string_view::npos) time_row(row);
  }
  for (const int idle_microseconds : {0, 2000}) compare_unforeseen_polls(idle_microseconds);
} catch (const std::exception& error) {
  fprintf(stderr, "%s\n", error.what());
  return 1;
}
