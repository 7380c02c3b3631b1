// The calls of one step of a rigid-body engine.
#pragma once

#include <vector>

struct EngineCall {
  enum Kind {
    kLaunch,
    kPost,  // a kernel that writes to mapped memory
    kPoll,  // the host spins until the oldest post that it has not yet seen arrives
    kUpload,
    kDownload,
    kCopy,
    kFill,
    kRecord,
    kWait,  // for the latest record
    kQuery,
    kSynchronize,
    kThink,  // the engine's own work on the host
  };
  Kind kind;
  int stream;
  int size;  // bytes, blocks or microseconds
  int kernel;
};

inline constexpr int kEngineStreams = 6;
inline constexpr int kEngineKernels = 53;

std::vector<EngineCall> engine_script();
