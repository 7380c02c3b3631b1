// A seeded random program with no races, which writes down every value and error code that the host sees.
//
// It is a number of steps. They mostly share their sequence of calls, which comes from `script_`, and differ in their
// arguments, which come from `values_`. A call touches one lane's memory, and any other only in a stated order.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "tests/random/kernels.h"
#include "tests/support/scenes.h"

enum class Framing : uint8_t { kNone, kEachStream, kAllStreams, kNested, kAutomatic };

inline void PrintTo(Framing framing, std::ostream* out) {  // NOLINT(readability-identifier-naming)
  *out << std::array{"None", "EachStream", "AllStreams", "Nested", "Automatic"}[static_cast<size_t>(framing)];
}

struct ProgramOptions {
  unsigned seed = 0;
  Framing framing = Framing::kNone;
  int thread = 0;  // only thread 0 begins frames that other threads would share
  bool alone = true;
  // The simulator fails these driver functions now and then, and the program repeats a call that fails.
  std::vector<const char*> failing = {};
  bool checked = false;  // one of its scenes
};

struct Observation {
  bool operator==(const Observation&) const = default;

  const char* what;
  int step;
  uint64_t value;
};

struct ProgramResult {
  std::vector<Observation> seen;
  int repeated_calls = 0;
  bool lost_work = false;  // a frame's end said so
  int watched_reads = 0;   // those that the simulator is known not to have waited for
};

// SplitMix64, which is cheap to copy and gives unrelated numbers for neighbouring seeds.
class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(seed) {}

  size_t below(size_t limit) {
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return (bits ^ bits >> 31) % limit;
  }
  bool one_in(size_t cases) { return below(cases) == 0; }

 private:
  uint64_t state_;
};

// A stream, with memory and a __constant__ slot of its own. Copies and fills stay clear of the digests.
struct Lane {
  enum Kind : uint8_t { kLegacy, kPerThread, kBlocking, kNonBlocking };

  char* device() const { return device_buffer + kHotBytes; }
  char* pinned() const { return pinned_buffer + kHotBytes; }

  Kind kind = kLegacy;
  cudaStream_t stream = nullptr;
  int slot = 0;
  char* device_buffer = nullptr;
  char* pinned_buffer = nullptr;
};

// Makes a call that may be made again, and notes its result.
#define CALL(...) call(#__VA_ARGS__, [&] { return (__VA_ARGS__); })

class RandomProgram {
 public:
  explicit RandomProgram(ProgramOptions options);
  RandomProgram(const RandomProgram&) = delete;
  RandomProgram& operator=(const RandomProgram&) = delete;
  ~RandomProgram();

  ProgramResult run();

 private:
  // Two ranges of a buffer that do not overlap.
  struct Ranges {
    size_t to;
    size_t from;
    size_t bytes;
  };

  // program.cpp
  void create_lane(Lane& lane, Lane::Kind kind, int slot);
  void run_step();
  void run_stretch();
  void run_loop(Lane& lane);
  void any_call(Lane& lane);
  void recordable_call(Lane& lane);
  void begin_frames();
  void end_frames();
  void inject_failure();
  cudartLiteScene_t scene() const;
  void call(const char* text, const std::function<cudaError_t()>& body);
  static cudaError_t poll(const std::function<cudaError_t()>& query);
  void observe(const char* what, const void* data, size_t bytes);
  void order(cudaStream_t first, cudaStream_t second);
  // Runs `body`, whose work goes to the legacy stream, in the lane's order.
  void on_legacy_stream(const Lane& lane, const std::function<void()>& body);
  void follow_legacy_stream(const Lane& lane);

  // rounds.cpp
  void run_rounds();
  void run_series(Lane& root, std::span<Lane* const> sides);
  void run_round(Lane& root, std::span<Lane* const> sides);
  void run_branch(Lane& lane);
  void observe_join(const Lane& side, cudaEvent_t event);

  // launches.cpp
  void launch_any(const Lane& lane);
  void launch_stir(const Lane& lane, char* buffer, cudaStream_t stream);
  void launch_reverse(const Lane& lane, size_t shared_bytes);
  void launch(const void* kernel, size_t grid, size_t shared_bytes, void** arguments, cudaStream_t stream);
  const void* handle_of(const void* kernel);
  cudaLaunchAttribute launch_attribute();

  // transfers.cpp
  size_t size();
  Ranges ranges();
  std::vector<char> random_bytes(size_t count);
  void transfer(const Lane& lane);
  void transfer_on_device(const Lane& lane);
  void transfer_rows(const Lane& lane, bool device_only);
  void transfer_symbol(const Lane& lane);
  void transfer_on_legacy_stream(const Lane& lane);
  void blocking_transfer(const Lane& lane);
  void through_temporary(const Lane& lane);

  // interruptions.cpp
  void interrupt(Lane& lane);
  void change_something(const Lane& lane);
  void read_back(const Lane& lane);
  void run_read_backs(Lane& lane);
  void read_few_bytes(const Lane& lane);
  void wait_for(const Lane& lane);
  void borrow_from_another(const Lane& lane);
  void time_a_launch(const Lane& lane);
  void capture(const Lane& lane);
  void on_another_thread(Lane& lane);
  void query_on_another_thread(const Lane& lane);
  void set_window(const Lane& lane);
  void set_kernel_attribute(const Lane& lane);
  void reload();
  void flush();

  // Held for a capture, and for the calls that would spoil another thread's.
  static inline std::mutex whole_device;

  const ProgramOptions options_;
  Dice values_;
  Dice script_;
  size_t capacity_;              // of each buffer, after its digest
  size_t interruptions_in_100_;  // calls
  int step_ = 0;
  bool is_calm_ = false;  // in rounds that have only what their graphs can hold
  std::vector<cudart_lite::Scene> scenes_;
  std::array<Lane, 6> lanes_;
  std::array<cudaEvent_t, 3> events_{};        // the first has no timing
  std::array<cudaEvent_t, 4> round_events_{};  // the root's, and one for each side
  std::vector<cudaStream_t> frames_;
  ProgramResult result_;
};
