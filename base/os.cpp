#include "base/os.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>

#include "base/compiler.h"

namespace cudart_lite_impl::os {
namespace {

enum class Phase { kRunning, kExiting, kUnloading };
std::atomic<Phase> phase{Phase::kRunning};

void leave_running_phase(Phase next) {
  Phase expected = Phase::kRunning;
  phase.compare_exchange_strong(expected, next);
}

std::atomic<UnloadHook*> unload_hooks{nullptr};

// dlclose runs destructor functions before exit handlers, and exit() runs them after: whichever is first tells which.
RUNS_WITH_DESTRUCTORS void notice_unload() { leave_running_phase(Phase::kUnloading); }

// The priority puts this after the module's static destructors.
RUNS_AFTER_DESTRUCTORS void run_unload_hooks() {
  if (phase != Phase::kUnloading) return;
  while (UnloadHook* hook = unload_hooks.load()) {
    unload_hooks = hook->next;
    hook->run();
  }
}

// A key and not a thread_local destructor, since those keep a plug-in from unloading.
pthread_key_t thread_exit_key;
bool has_thread_exit_key = false;

void run_thread_exit_hooks(void* first) {
  for (auto* hook = static_cast<ThreadExitHook*>(first); hook != nullptr;) {
    ThreadExitHook* const next = hook->next;
    hook->armed = false;
    hook->run();
    hook = next;
  }
}

void create_thread_exit_key() {
  static constinit UnloadHook remove{[] { pthread_key_delete(thread_exit_key); }};
  has_thread_exit_key = pthread_key_create(&thread_exit_key, run_thread_exit_hooks) == 0;
  if (has_thread_exit_key) call_at_unload(remove);
}

bool module_holds(const dl_phdr_info& module, uintptr_t address) {
  return std::ranges::any_of(std::span(module.dlpi_phdr, module.dlpi_phnum), [&](const auto& segment) {
    return segment.p_type == PT_LOAD && address - module.dlpi_addr - segment.p_vaddr < segment.p_memsz;
  });
}

}  // namespace

const char* const kDriverName = "libcuda.so.1";

void* open_library(const char* path, const char*& problem) {
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) problem = dlerror();
  return library;
}

void* find_export(void* library, const char* name) { return dlsym(library, name); }

void* find_in_host(const char* name) { return dlsym(RTLD_DEFAULT, name); }

std::string file_containing(const void* address) {
  struct Search {
    uintptr_t address;
    char file[PATH_MAX];
  } search{reinterpret_cast<uintptr_t>(address), "memory"};
  const auto visit = [](dl_phdr_info* module, size_t, void* closure) {
    auto& [wanted, file] = *static_cast<Search*>(closure);
    if (!module_holds(*module, wanted)) return 0;
    snprintf(file, sizeof file, "%s", module->dlpi_name[0] != '\0' ? module->dlpi_name : program_invocation_name);
    return 1;
  };
  dl_iterate_phdr(visit, &search);
  return search.file;
}

bool is_in_program(const void* address) {
  // The program comes first, and any result but 0 ends the walk.
  const auto visit = [](dl_phdr_info* module, size_t, void* wanted) {
    return module_holds(*module, reinterpret_cast<uintptr_t>(wanted)) ? 1 : -1;
  };
  return dl_iterate_phdr(visit, const_cast<void*>(address)) == 1;
}

const char* environment(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

std::string demangle(const char* name) {
  // Without the prefix, a variable named "f" would come back as "float".
  if (strncmp(name, "_Z", 2) != 0) return name;
  int status = 0;
  const std::unique_ptr<char, void (*)(void*)> plain(abi::__cxa_demangle(name, nullptr, nullptr, &status), free);
  if (status == -1) throw std::bad_alloc();
  return plain ? plain.get() : name;
}

uint32_t process_id() { return getpid(); }

void call_in_forked_children(void (*handler)()) { pthread_atfork(nullptr, nullptr, handler); }

void call_at_thread_exit(ThreadExitHook& hook) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (hook.armed) return;
  pthread_once(&once, create_thread_exit_key);
  if (!has_thread_exit_key) return;
  hook.next = static_cast<ThreadExitHook*>(pthread_getspecific(thread_exit_key));
  hook.armed = pthread_setspecific(thread_exit_key, &hook) == 0;
}

void call_at_unload(UnloadHook& hook) {
  hook.next = unload_hooks.load();
  while (!unload_hooks.compare_exchange_weak(hook.next, &hook)) {
  }
}

void call_at_exit(void (*handler)()) { (void)atexit(handler); }

void watch_for_exit() {
  call_at_exit([] { leave_running_phase(Phase::kExiting); });
}

bool process_is_exiting() { return phase == Phase::kExiting; }

}  // namespace cudart_lite_impl::os
