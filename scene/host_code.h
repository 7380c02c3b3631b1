// The driver's handles for code that the host launches by handle: what it has loaded through the driver archive, and
// what scenes have handed out. Only such code is sure to be unloaded where we see it, so frames record no other.
// Thread-safe. A handle that cannot be noted for lack of memory stays unknown, which is always allowed.
#pragma once

#include "driver/context.h"
#include "scene/kernel_record.h"

namespace cudart_lite_impl {

enum class CodeKind : uint8_t { kLibrary, kModule, kKernel, kFunction };

struct CodeHandle {
  const void* handle;
  CodeKind kind;
  ContextId context = kNoContext;  // the current one, for a module or function
};

// A library or module that the host has just loaded.
void note_loaded_code(const CodeHandle& code) noexcept;
// What the host has taken from `parent`. It is of the parent's context, if that has one.
void note_part_of_code(const void* parent, CodeHandle part) noexcept;
// What the host has been given from a scene's library.
void note_scene_code(CUlibrary library, const CodeHandle& part) noexcept;
// Call it before unloading a library or module.
void forget_host_code(const void* handle);
// Outdates what frames have proven and built for all kernels of a library.
void note_new_settings_in(CUlibrary library);

// By a CUfunction or CUkernel, in the current context, or null. It lives as long as its code and context.
// Once warm, this takes no lock.
KernelRecord* find_host_kernel(const void* handle, ContextId context);
// Call it once a CUkernel has run in the current context, so that it is found there from now on.
void learn_host_kernel(const void* handle, ContextId context);
// Gives the one that was set before, as far as that is known.
int exchange_cache_config(CUfunction function, int config);

// Graphs must not run kernels that use texture or surface references, and the driver does not say which do.
inline std::atomic<bool> runtime_binds_references{false};
inline std::atomic<bool> driver_api_binds_references{false};

}  // namespace cudart_lite_impl
