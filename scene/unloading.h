// Keeps a scene's code loaded past its end, while a graph names it or unloading could spoil a capture. The driver does
// neither, and crashes on a graph whose code has gone. Thread-safe.
#pragma once

#include <atomic>
#include <vector>

#include "driver/driver.h"

namespace cudart_lite_impl {

// Counts the libraries that scenes other than the default one have loaded. While it is 0, graphs need not be read.
inline std::atomic<uint64_t> private_loads{0};
// Whether the host has had a module of one, and so may have functions that we never saw.
inline std::atomic<bool> modules_are_handed_out{false};

// ---- Graphs ----

// Device addresses, and the driver's handles.
using Addresses = std::vector<uintptr_t>;

// A graph, node or executable graph holds what it names. `part` tells apart the nodes of the last. This replaces what
// the two held before.
void hold_addresses(const void* owner, const void* part, const Addresses& addresses);
Addresses addresses_held_by(const void* owner);
// Take it before an owner is destroyed. What is held later belongs to the next object that gets its handle.
uint64_t latest_hold();
// Drops what all the owner's parts have held up to `latest`.
void release_holds(const void* owner, uint64_t latest);
// For a graph that could not be noted: keeps all code that is loaded now, for good.
void hold_everything();
bool anything_is_held();

// ---- Code ----

struct CodePart {
  uintptr_t start;
  size_t size;  // 1 for a handle
};

struct RetiredCode {
  CUlibrary library;
  uint64_t load;                // private_loads, as this made it
  std::vector<CodePart> parts;  // all that a graph could name
};

// Takes over a library that its scene is done with. If it throws, it has not.
void retire_code(RetiredCode code);
// Unloads what nothing keeps any more, which waits for running kernels. It costs little if there is none.
void unload_retired_code();

// Waits for the current context, and unloads retired code. While a capture is open it does neither.
cudaError_t finish_work_outside_captures();

}  // namespace cudart_lite_impl
