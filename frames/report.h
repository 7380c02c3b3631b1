// Counts what frames do and what gets in their way, for the whole process. Thread-safe; counting allocates nothing.
#pragma once

#include <atomic>
#include <cstdint>

#include "cudart_lite/cudart_lite.h"

namespace cudart_lite_impl {

enum class Cause : uint8_t {
#define CAUSE(name, what, advice) k##name,
#include "frames/causes.def"
#undef CAUSE
};

// How work reached the GPU, from the cheapest to the dearest.
enum class Submission { kNone, kReplayed, kPatched, kRebuilt, kPlain };

void count_frame(Submission dearest);
// Operations are launches, copies and fills.
void count_recorded(uint64_t operations);
void count_piece();
void count_graph_built();
// Both go under the name of the call that this thread is in.
void count_passed_through(Cause cause);
void count_split(Cause cause);

cudartLiteFrameCounters frame_counters();
// To standard output if `path` is null.
cudaError_t write_frame_report(const char* path);
// Does what CUDART_LITE_FRAME_REPORT asks for, however often it is called.
void arrange_report_at_exit();

}  // namespace cudart_lite_impl
