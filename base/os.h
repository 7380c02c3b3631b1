// Everything that the library asks of the operating system. A port replaces os.cpp.
#pragma once

#include <cstdint>
#include <string>

namespace cudart_lite_impl::os {

// The name under which the system finds the driver.
extern const char* const kDriverName;

// Null on failure, and then `problem` is valid until this thread's next call. The library is never unloaded.
void* open_library(const char* path, const char*& problem);
void* find_export(void* library, const char* name);
// The program or shared library that holds `address`. It does not wait for a dlopen or dlclose on another thread.
std::string file_containing(const void* address);
// Whether it lies in the program itself, which unlike a shared library is never unmapped.
bool is_in_program(const void* address);

// Null if the variable is unset or empty, and always in a setuid program.
const char* environment(const char* name);
// A C++ name as it was written, or `name` itself if it is not mangled.
std::string demangle(const char* name);
uint32_t process_id();

void call_in_forked_children(void (*handler)());

// Registers a handler for this thread's end. Each runs once, the latest first. `hook` must be a thread_local.
struct ThreadExitHook {
  void (*run)();
  ThreadExitHook* next = nullptr;
  bool armed = false;
};
void call_at_thread_exit(ThreadExitHook& hook);

// Registers a handler for dlclose of the module that embeds us. They run after its static destructors, the latest
// first. They do not run at exit, when other threads may still be calling in. `hook` must be static.
struct UnloadHook {
  void (*run)();
  UnloadHook* next = nullptr;
};
void call_at_unload(UnloadHook& hook);

// Registers a handler for exit, or for dlclose of the module that embeds us. They run the latest first.
void call_at_exit(void (*handler)());
// Makes process_is_exiting() true before any exit handler that is registered by now runs.
void watch_for_exit();
bool process_is_exiting();

// What the host's own libraries export under this name, or null.
void* find_in_host(const char* name);

}  // namespace cudart_lite_impl::os
