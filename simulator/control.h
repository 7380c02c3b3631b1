// How tests and tools watch and steer the simulator. Not installed. Any thread may call these, also before cuInit.
//
// What must be known before the first call comes from the environment:
//   CUDART_LITE_SIMULATOR_DEVICES             how many GPUs there are, 0 to 16; the default is 1
//   CUDART_LITE_SIMULATOR_DRIVER_VERSION      such as 12040; the default and the most is the toolkit's version
//   CUDART_LITE_SIMULATOR_COMPUTE_CAPABILITY  such as 8.6; the default is 9.0
//
// A function is named as cuGetProcAddress names it: "cuMemAlloc" stands for all its versions and per-thread twins.
// A null name stands for any function but cuGetProcAddress, cuGetErrorName and cuGetErrorString.
#pragma once

#include <cuda.h>
#if __has_include(<dlfcn.h>)
#include <dlfcn.h>
#endif

#include <cstddef>
#include <cstdint>

// One of the functions below, from dlopen's handle on the simulator. Null if that is a real driver.
#define SIMULATOR_CONTROL(library, function) reinterpret_cast<decltype(&function)>(dlsym(library, #function))

#pragma GCC visibility push(default)
extern "C" {

// How many calls there have been, failed ones included.
uint64_t cudartLiteSimulatorCalls(const char* function);

// Makes the nth call from now (1 is the next) return `result` and do nothing. With `repeat` the later ones do too:
// ("cuInit", 1, CUDA_ERROR_STUB_LIBRARY, true) is a stub driver. Several injections may be waiting at once.
void cudartLiteSimulatorInject(const char* function, uint64_t nth, CUresult result, bool repeat);

// Drops the injections that are still waiting or repeating, and returns how many of them never fired.
size_t cudartLiteSimulatorClearInjections();

// Makes cuGetProcAddress answer as if the driver lacked the function, or have it again.
void cudartLiteSimulatorHide(const char* function, bool hidden);

// From now on, a new function, module, kernel or library takes the lowest free handle of its kind, as a real driver's
// may take a freed one's address.
void cudartLiteSimulatorReuseCodeHandles();

// While on, work runs as it is submitted, as far as it can, and its stream then stays busy until it is waited for or
// polled. So on a GPU do a kernel's writes reach the host before the driver knows that it is done.
void cudartLiteSimulatorRunAhead(bool on);

// After cuInit. A prohibited device, and an exclusive one, which another process is taken to hold, give no context.
void cudartLiteSimulatorSetComputeMode(CUdevice device, CUcomputemode mode);

// How many are alive: "contexts" (active ones), "libraries", "modules", "kernels", "functions", "streams" (created
// ones), "events", any other Object::kind(), or null for all of those together. Also "allocations" and "bytes" (of
// every sort of memory, a module's variables included), "graph bytes" (of device memory, in executable graphs),
// "reservations" (of addresses) and "operations" (submitted and not yet run).
size_t cudartLiteSimulatorLive(const char* kind);

// What a kernel ran with. None of it changes what a simulated kernel computes.
struct cudartLiteSimulatorKernelSettings {
  int carve_out;
  CUfunc_cache cache_config;  // the kernel's, or else the context's
  void* window;               // the base of its access-policy window
  int synchronization_domain;
  int priority;
  bool in_graph;
};

// For the last kernel that ran with `part` in its mangled name. False if there was none.
bool cudartLiteSimulatorLastKernel(const char* part, cudartLiteSimulatorKernelSettings* settings);

// For a tool that carves buffers out of mapped memory: says that a buffer of exactly `size` bytes lies at `address`,
// inside one range from cuMemAddressReserve. It may span mappings, and be named before or after they are made.
//
// From its first buffer until cuMemAddressFree, a range is checked as if each buffer were an allocation, and all else
// in it a gap. A kernel that strays faults, and the sentence ends like
//   0 bytes past the end of the 1000-byte buffer "positions" at 0x7f0000000000
// and a copy or memset that leaves its buffer, the tool's own included, gives CUDA_ERROR_INVALID_VALUE. An overrun that
// lands in the next buffer is not seen, so leave room between them. Pointer attributes still describe the mappings.
//
// A `size` of 0 frees the buffer that starts at `address`: touching it then faults, until its place is named again.
// Both act at once, also on work that is queued. `name` is copied, and may be null. The result is
// CUDA_ERROR_INVALID_VALUE for a buffer that is not inside one range or overlaps a live one, or if none is there to
// free.
CUresult cudartLiteSimulatorNameBuffer(CUdeviceptr address, size_t size, const char* name);

// Copies the last sentence that the simulator printed about a fault or a refusal, as snprintf would.
size_t cudartLiteSimulatorLastFault(char* text, size_t capacity);
}
#pragma GCC visibility pop
