// Everything that the library asks of the operating system. A port replaces os.cpp.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string>

namespace cudart_lite_impl::os {

// The name under which the system finds the driver.
extern const char* const kDriverName;

// Null on failure, and then `problem` is valid until this thread's next call. The library is never unloaded.
void* open_library(const char* path, const char*& problem);
void* find_export(void* library, const char* name);
// What the host's own libraries export under this name, or null.
void* find_in_host(const char* name);

// A mapped part of the program or of a shared library.
struct Segment {
  const void* module = nullptr;  // equal for the parts of one file; null for none
  bool is_in_program = false;    // which, unlike a shared library, is never unmapped
  uintptr_t start = 0;
  size_t size = 0;

  bool holds(const void* address) const { return reinterpret_cast<uintptr_t>(address) - start < size; }
  bool is_in_library() const { return module != nullptr && !is_in_program; }
};

// None of these waits for a dlopen or dlclose on another thread.
Segment segment_containing(const void* address);
std::string file_containing(const void* address);
// Whether it lies in the same file as this copy of cudart_lite.
bool is_in_own_module(const void* address);
// The code that has led to this call, the nearest first. Returns how many it has written.
size_t find_callers(std::span<const void*> callers);
// Changes whenever a shared library is unmapped.
uint64_t unload_count();

// For settings.cpp. Null if the variable is unset, and always in a setuid program.
const char* environment(const char* name);
// A C++ name as it was written, or `name` itself if it is not mangled.
std::string demangle(const std::string& name);
uint32_t process_id();
// `path` as it read when this module was loaded, whatever the working directory is now.
std::string from_starting_directory(const std::string& path);
// On return, every thread has passed a full memory fence.
void fence_all_threads();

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
// While it is armed, process_is_exiting() is true before any exit handler runs that was registered before the arming.
class ExitWatch {
 public:
  constexpr ExitWatch() = default;
  ExitWatch(const ExitWatch&) = delete;
  ExitWatch& operator=(const ExitWatch&) = delete;

  void arm();
  // Gives back what arm() took. An armed watch must stay in memory until then, or until our module is unloaded.
  void disarm();

 private:
  std::atomic<bool> armed_{false};
  ExitWatch* older_ = nullptr;
  ExitWatch* newer_ = nullptr;
};
bool process_is_exiting();

}  // namespace cudart_lite_impl::os
