// The argument of the built-in kernel: entries from the front, and behind them the bytes that some of them carry.
#pragma once

#include <cstdint>

#include "driver/types.h"

namespace cudart_lite_impl {

struct BatchEntry {
  enum Source : uint32_t { kMemory, kFill, kCarried };

  uint64_t to;
  uint64_t from;  // an address; a fill's value, repeated to a word; an offset in the batch
  uint32_t row_units;
  uint32_t units;
  uint32_t to_pitch;
  uint32_t from_pitch;
  Source source;
  uint32_t unit;  // what a thread moves at once: 1 or 4 bytes; 2 in a fill; 16 unless it is carried
};
static_assert(sizeof(BatchEntry) == 40);

// Patching a node takes longer with a larger argument, so there is a kernel for each of two sizes.
inline constexpr uint32_t kSmallBatchBytes = 256;
inline constexpr uint32_t kLargeBatchBytes = 1024;
// Snapshots patch nothing, and take as many entries as fit a launch.
inline constexpr uint32_t kBulkBatchBytes = 4080;

// What the posting kernel writes for each byte: its value, and the sign that it has come.
using PostedByte = uint16_t;
inline constexpr PostedByte kHasCome = 256;

struct TransferKernels {
  CUfunction small = nullptr;
  CUfunction large = nullptr;
  CUfunction bulk = nullptr;
  CUfunction post = nullptr;
  bool wait_by_themselves = false;  // for the kernel before them
};

}  // namespace cudart_lite_impl
