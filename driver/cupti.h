// Hears of every call of the driver in the process, through CUPTI where that is installed and free.
#pragma once

#include "driver/types.h"

namespace cudart_lite_impl {

// A call that is about to be made on this thread.
struct SeenCall {
  const char* symbol;      // such as "cuMemcpyDtoH_v2_ptds"
  const void* parameters;  // laid out as a struct of them would be
  CUcontext context;       // the current one
};
using CallListener = void (*)(const SeenCall& call);

// Returns whether calls are heard. Only the first call tries, and its listener stays until exit or dlclose. It needs
// the driver, and no lock may be held. The listener hears no call that is made inside the library, and must not throw.
bool listen_to_driver_calls(CallListener listener);

// For the listener: the code that has called the driver, or null if the stack does not tell.
const void* caller_of_driver();

}  // namespace cudart_lite_impl
