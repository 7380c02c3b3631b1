// Everything that the library asks of the operating system. Paths and other text are UTF-8.
// Each source file in windows/ takes the place of its namesake here.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>

namespace cudart_lite_impl::os {

#ifdef _WIN32
constexpr bool kIsWindows = true;
#else
constexpr bool kIsWindows = false;
#endif
// As Microsoft's lists and maps do, and MinGW's mutexes.
constexpr bool kEmptyObjectsHoldMemory = kIsWindows;

// The names under which the system finds the driver, and the libraries that unpack images.
extern const char* const kDriverName;
extern const char* const kLz4Name;
extern const char* const kZstdName;

// Null on failure, and then `problem` is valid until this thread's next call. The library is never unloaded.
void* open_library(const char* path, const char*& problem);
// The one for that major version of CUDA, or null.
void* open_cupti(int major);
void* find_export(void* library, const char* name);
// What the host's own libraries export under this name, or null. Not on Windows.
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
// False if in doubt, and on Linux for a stack that the host has switched to itself.
bool is_on_own_stack(const void* address);
// Changes whenever a shared library is unmapped.
uint64_t unload_count();

// For settings.cpp. Null if the variable is unset, and always in a setuid program.
const char* environment(const char* name);
// A C++ name as it was written, or `name` itself if it is not mangled.
std::string demangle(const std::string& name);
uint32_t process_id();
// `path` as it read when this module was loaded, whatever the working directory is now.
std::string from_starting_directory(const std::string& path);
// What follows the last folder.
inline std::string_view file_name_of(std::string_view path) {
  return path.substr(path.find_last_of(kIsWindows ? "/\\:" : "/") + 1);
}
// Opens it for writing, empty, and not for child processes. Null on failure, and then errno says why.
FILE* create_file(const char* path);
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
// The same for one that runs after all of those. Only where kEmptyObjectsHoldMemory.
void call_after_unload(UnloadHook& hook);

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

// Windows kills them, whatever locks they hold, before it runs any DLL's static destructors and exit handlers.
#ifdef _WIN32
bool other_threads_are_killed();
#else
constexpr bool other_threads_are_killed() { return false; }
#endif

}  // namespace cudart_lite_impl::os
