// The steps that are timed. They are compiled once and linked into a module for each runtime, and one process loads
// both modules.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

enum class Shape {
  // `size` tiny dependent kernels, drawn from four.
  kChanged,
  kUnchanged,
  kWithConstants,
  kNeverRepeating,
  // Kernels over 16,384 words.
  kBranches,
  kUploads,
  kReadBacks,
  kLoops,
  kRandom,
  kEqualLaunches,  // `size` of them
  kThrust,
  kLarge,       // over `size` words
  kEngine,      // on `size` threads
  kStreamZero,  // `size` small kernels, an upload and a memset, with no stream named
  // Where automatic frames have nothing to gain. Each kernel lasts `size` microseconds.
  kOneKernel,
  kThinking,           // the host then computes for as long
  kPolling,            // the host polls for each kernel's result
  kUnforeseenPolling,  // the same, after six kernels that come in a new order each time
  kUnrecorded,         // kernels between events and queries
  kManyStreams,        // a kernel on each
};

struct Recipe {
  Shape shape;
  int size = 0;
  // Called before the host polls mapped memory.
  void (*flush)() = [] {};
};

// Two simulations of one recipe compute the same from the same steps. Failures throw std::runtime_error.
class Simulation {
 public:
  virtual ~Simulation() = default;

  // What a frame around a step must cover.
  virtual cudaStream_t frame_stream() const = 0;
  virtual void step(unsigned number) = 0;
  // The same, as a program would do it with stream capture and cudaGraphExecUpdate.
  virtual void step_with_graphs(unsigned number) = 0;
  // The first step's graph again, which computes something else.
  virtual void replay_graph() = 0;
  virtual void wait() = 0;
  // Of all that the steps have written and read back.
  virtual uint64_t checksum() = 0;
};

extern "C" [[gnu::visibility("default")]] Simulation* make_simulation(const Recipe& recipe);
