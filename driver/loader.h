// Finds the driver and its functions.
// It takes no lock, since a plug-in's constructor may call in while it holds the dynamic loader's.
// A failure is not remembered: the next call tries again.
#pragma once

#include <string_view>

#include "base/error.h"

namespace cudart_lite_impl {

// Opens the driver's library, without initialising it.
cudaError_t ensure_driver_library();
// The same, and initialises it. Prefer ensure_driver(), which also finds the devices.
cudaError_t initialise_driver();
// Call it at once after a cuInit, so that at exit, calls are shut out just before the driver ends and no sooner.
void note_driver_initialised();
// The first of those calls runs it. It is set before the module's constructors run.
inline void (*driver_start_hook)() = nullptr;

// These two need the driver's library, and give null for what it lacks.
// What a program that is linked with the driver would call under this symbol.
void* find_driver_export(const char* symbol);
// What cuGetProcAddress gives.
void* find_driver_entry_point(const char* name, int version, bool per_thread);

// The version of the driver that was found, even one too old to use, or 0.
int driver_version();

// Of one of its functions, or null while it is not loaded.
const void* address_in_driver();
// Where we keep the names of the functions that we look up.
std::string_view driver_function_names();

}  // namespace cudart_lite_impl
