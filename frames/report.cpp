#include "frames/report.h"

#include <algorithm>
#include <cinttypes>
#include <cstring>
#include <utility>
#include <vector>

#include "base/exceptions.h"
#include "base/fork.h"
#include "base/global.h"
#include "base/output.h"
#include "base/settings.h"
#include "base/static_mutex.h"
#include "driver/ordering.h"
#include "frames/other_libraries.h"

namespace cudart_lite_impl {
namespace {

struct Explanation {
  const char* what;
  const char* advice;
};
constexpr Explanation kExplanations[] = {
#define CAUSE(name, what, advice) {what, advice},
#include "frames/causes.def"
#undef CAUSE
};
constexpr size_t kCauseCount = std::size(kExplanations);

using Counter = std::atomic<uint64_t>;
void add_to(Counter& counter, uint64_t amount = 1) { counter.fetch_add(amount, std::memory_order_relaxed); }

// One cause in one call.
struct CallTally {
  std::atomic<const char*> call{nullptr};
  Counter passed{0};
  Counter splits{0};
};
// The last of each cause takes the calls that find no room.
constexpr size_t kCallsOfACause = 16;
constinit CallTally call_tallies[kCauseCount][kCallsOfACause];

constinit Counter frames_by_submission[static_cast<size_t>(Submission::kPlain) + 1];
constinit Counter operations_recorded;
constinit Counter pieces_sent;
constinit Counter graphs_built;
constinit Counter rests_taken;

constinit StaticMutex automatic_mutex;
constinit std::optional<Obstacle> automatic_obstacle;
constinit bool automatic_was_asked_for = false;

CallTally& tally_of(Cause cause) {
  const char* const name = ActiveCall::name();
  CallTally* tally = call_tallies[static_cast<size_t>(cause)];
  for (const CallTally* const last = tally + kCallsOfACause - 1; tally != last; ++tally) {
    const char* found = tally->call;
    if (found == nullptr && tally->call.compare_exchange_strong(found, name)) break;
    if (found == name || strcmp(found, name) == 0) break;
  }
  return *tally;
}

FrameMark mark_for(Cause cause) { return mark_here(kExplanations[static_cast<size_t>(cause)].what); }

struct ReportRow {
  const char* call;
  const Explanation* cause;
  uint64_t passed;
  uint64_t splits;
};

std::vector<ReportRow> rows_by_weight() {
  std::vector<ReportRow> rows;
  for (size_t cause = 0; cause < kCauseCount; ++cause) {
    for (const CallTally& tally : call_tallies[cause]) {
      const char* const call = tally.call;
      const ReportRow row{call != nullptr ? call : "other calls", &kExplanations[cause], tally.passed, tally.splits};
      if (row.passed + row.splits != 0) rows.push_back(row);
    }
  }
  std::ranges::sort(rows, std::greater(), [](const ReportRow& row) { return row.passed + row.splits; });
  return rows;
}

void write_totals(FILE* file, const cudartLiteFrameCounters& all) {
  const uint64_t frames = all.replayed + all.patched + all.rebuilt + all.plain;
  // Not %f, whose decimal point follows the host's locale.
  const uint64_t tenths = frames != 0 ? (10 * all.pieces + frames / 2) / frames : 0;
  fprintf(file, "Frames ended: %" PRIu64 "\n", frames);
  fprintf(file, "Launches, copies and fills: %" PRIu64 " recorded, %" PRIu64 " passed through\n", all.recorded,
          all.passedThrough);
  fprintf(file, "Pieces: %" PRIu64 ", or %" PRIu64 ".%" PRIu64 " a frame\n", all.pieces, tenths / 10, tenths % 10);
  fprintf(file, "Graphs built: %" PRIu64 "\n", all.graphsBuilt);
  if (const uint32_t changes = setting_changes.finished(); changes != 0) {
    fprintf(file, "Calls that outdated every graph: %u, the latest %s\n", changes, setting_changes.latest_call());
  }
  if (const char* library = other_library_with_gpu_work()) {
    fprintf(file, "Work that frames cannot see: %s. Call cudartLiteFrameFlush before it.\n", library);
  }
}

void write_automatic_state(FILE* file) {
  const char* const library = other_library_with_gpu_work();
  const std::lock_guard lock(automatic_mutex);
  if (automatic_obstacle) {
    fprintf(file, "Automatic frames: off, since %s%s\n", automatic_obstacle->what, automatic_obstacle->name);
  } else if (automatic_was_asked_for && library != nullptr) {
    // They look only when there is work.
    fprintf(file, "Automatic frames: off, since they cannot see the CUDA work of %s\n", library);
  } else if (automatic_was_asked_for) {
    fputs("Automatic frames: on\n", file);
  }
  if (const uint64_t rests = rests_taken; rests != 0)
    fprintf(file, "Rests, with nothing recorded or counted, since nearly every call went alone: %" PRIu64 "\n", rests);
}

cudaError_t write_report(const char* path, FILE* otherwise) {
  const std::vector<ReportRow> rows = rows_by_weight();
  return write_output(path, otherwise, [&](FILE* file) {
    write_automatic_state(file);
    write_totals(file, frame_counters());
    for (const ReportRow& row : rows) {
      fprintf(file, "\n%s: splits %" PRIu64 ", passed through %" PRIu64 "\n  Why: %s.\n  To do: %s\n", row.call,
              row.splits, row.passed, row.cause->what, row.cause->advice);
    }
  });
}

struct ExitReport {
  ExitReport();
  void release() { path.reset(); }

  std::optional<std::string> path = frame_report_path();
};

cudaError_t write_exit_report() {
  try {
    const std::optional<std::string>& path = global<ExitReport>().path;
    return path ? write_report(path->empty() ? nullptr : path->c_str(), stderr) : cudaSuccess;
  } catch (...) {
    return fail_from_exception();
  }
}

ExitReport::ExitReport() {
  if (!path) return;
  os::call_at_exit([] {
    const cudaError_t error = is_forked_child() ? cudaSuccess : write_exit_report();
    // Whoever set the variable has asked to hear of it.
    if (error != cudaSuccess) fprintf(stderr, "cudart_lite: CUDART_LITE_FRAME_REPORT: %s\n", sentence_for(error));
  });
}

}  // namespace

void count_frame(Submission dearest) {
  add_to(frames_by_submission[static_cast<size_t>(dearest != Submission::kNone ? dearest : Submission::kPlain)]);
}
void count_recorded(uint64_t operations) { add_to(operations_recorded, operations); }
void count_piece() { add_to(pieces_sent); }
void count_graph_built() { add_to(graphs_built); }
void count_rest() { add_to(rests_taken); }

void count_passed_through(Cause cause) {
  add_to(tally_of(cause).passed);
  if (is_profiling()) trace_mark("passed through", mark_for(cause));
}

void PendingSplit::note(Cause cause) {
  splits_ = &tally_of(cause).splits;
  mark_ = is_profiling() ? std::optional(mark_for(cause)) : std::nullopt;
}

void PendingSplit::count() {
  add_to(*std::exchange(splits_, nullptr));
  if (mark_ && is_profiling()) trace_mark("split", *mark_);
}

void note_automatic_frames(std::optional<Obstacle> obstacle) {
  const std::lock_guard lock(automatic_mutex);
  automatic_was_asked_for = true;
  automatic_obstacle = obstacle;
}

cudartLiteFrameCounters frame_counters() {
  const auto frames = [](Submission how) { return frames_by_submission[static_cast<size_t>(how)].load(); };
  uint64_t passed = 0;
  for (const auto& of_cause : call_tallies) {
    for (const CallTally& tally : of_cause) passed += tally.passed;
  }
  return {0,
          frames(Submission::kReplayed),
          frames(Submission::kPatched),
          frames(Submission::kRebuilt),
          frames(Submission::kPlain),
          operations_recorded,
          passed,
          pieces_sent,
          graphs_built};
}

cudaError_t write_frame_report(const char* path) { return write_report(path, stdout); }

void arrange_report_at_exit() { global<ExitReport>(); }

}  // namespace cudart_lite_impl
