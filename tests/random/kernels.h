// The random programs' device code. Each kernel folds what it reads into a digest that nothing else writes, so a value
// that was wrong for a moment is still seen at the end.
#pragma once

#include <cstddef>

// A buffer starts with the digest. The words that kernels stir come next.
inline constexpr unsigned kHotWords = 64;
inline constexpr size_t kHotBytes = kHotWords * sizeof(unsigned);

// Each lane has a slot of a __constant__ array, far from the others', of which kernels read the start.
inline constexpr int kSlots = 32;
inline constexpr size_t kSlotStride = 256;
inline constexpr size_t kSlotBytes = 16;

// Its alignment leaves a gap among the arguments.
struct Padded {
  char tag;
  double weight;
};

struct Wide {
  unsigned words[700];
};

struct Kernels {
  const void* stir[3];  // (char salt, unsigned* buffer, Padded, int slot)
  const void* narrow;   // (unsigned* buffer), and it uses the stack
  const void* wide;     // (unsigned* buffer, Wide)
  const void* reverse;  // (unsigned* buffer, unsigned shared_words), in one block
  const void* tick;     // (), and it adds to `ticks`
  const void* slots;
  const void* ticks;
};

const Kernels& kernels();
