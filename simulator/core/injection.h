// Failures that a test has asked for. simulator/control.h gives the contract.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simulator/core/entry.h"

namespace cudart_lite_impl::sim {

// Whether `function`, which may be null for "any", names this export.
bool names(const char* function, const Export& entry);

void inject(const char* function, uint64_t nth, CUresult result, bool repeat);
size_t clear_injections();
void fail_if_injected(const Export& entry);

}  // namespace cudart_lite_impl::sim
