#include "simulator/control.h"

#include <cstdio>
#include <string_view>

#include "simulator/core/graph_exec.h"
#include "simulator/core/injection.h"
#include "simulator/core/kernel_settings.h"
#include "simulator/core/memory.h"
#include "simulator/core/reservation.h"
#include "simulator/core/scheduler.h"

namespace sim = cudart_lite_impl::sim;

uint64_t cudartLiteSimulatorCalls(const char* function) {
  const sim::Lock lock;
  uint64_t calls = 0;
  for (const sim::Export* each = sim::first_export(); each != nullptr; each = each->next) {
    if (sim::names(function, *each)) calls += each->calls;
  }
  return calls;
}

void cudartLiteSimulatorInject(const char* function, uint64_t nth, CUresult result, bool repeat) {
  const sim::Lock lock;
  sim::inject(function, nth, result, repeat);
}

size_t cudartLiteSimulatorClearInjections() {
  const sim::Lock lock;
  return sim::clear_injections();
}

void cudartLiteSimulatorHide(const char* function, bool hidden) {
  const sim::Lock lock;
  for (sim::Export* each = sim::first_export(); each != nullptr; each = each->next) {
    if (sim::names(function, *each)) each->hidden = hidden;
  }
}

void cudartLiteSimulatorReuseCodeHandles() {
  const sim::Lock lock;
  sim::reuse_code_handles();
}

void cudartLiteSimulatorRunAhead(bool on) {
  const sim::Lock lock;
  sim::runs_ahead = on;
}

void cudartLiteSimulatorSetComputeMode(CUdevice device, CUcomputemode mode) {
  const sim::Lock lock;
  sim::get_device(device).compute_mode = mode;
}

size_t cudartLiteSimulatorLive(const char* kind) {
  const sim::Lock lock;
  const std::string_view name = kind == nullptr ? "" : kind;
  if (name == "allocations") return sim::count_allocations();
  if (name == "reservations") return sim::count_reservations();
  if (name == "bytes") return sim::count_allocated_bytes();
  if (name == "graph bytes") return sim::count_graph_bytes();
  if (name == "operations") return sim::count_operations();
  return sim::count_objects(kind);
}

bool cudartLiteSimulatorLastKernel(const char* part, cudartLiteSimulatorKernelSettings* settings) {
  const sim::Lock lock;
  const sim::KernelSettings* found = sim::find_last_run(part);
  if (found != nullptr) *settings = *found;
  return found != nullptr;
}

CUresult cudartLiteSimulatorNameBuffer(CUdeviceptr address, size_t size, const char* name) try {
  const sim::Lock lock;
  sim::Reservation& reservation = sim::required(sim::find_reservation(address));
  if (size == 0) {
    reservation.free_buffer(address);
  } else {
    reservation.add_buffer({address, size, name == nullptr ? "" : name});
  }
  return CUDA_SUCCESS;
} catch (const sim::Error& error) {
  return error.result;
} catch (const std::bad_alloc&) {
  return CUDA_ERROR_OUT_OF_MEMORY;
}

size_t cudartLiteSimulatorLastFault(char* text, size_t capacity) {
  const sim::Lock lock;
  snprintf(text, capacity, "%s", sim::last_report().c_str());
  return sim::last_report().size();
}
