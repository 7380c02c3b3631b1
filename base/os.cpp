#include "base/os.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <utility>

#include "base/compiler.h"

// The headers of Linux before 4.3 lack it. Every 64-bit architecture but x86 has the second number.
#ifndef SYS_membarrier
#ifdef __x86_64__
#define SYS_membarrier 324
#else
#define SYS_membarrier 283
#endif
#endif

extern "C" int __cxa_atexit(void (*handler)(void*), void* argument, void* owner) noexcept;
extern "C" void __cxa_finalize(void* owner);

namespace cudart_lite_impl::os {
namespace {

enum class Phase { kRunning, kExiting, kUnloading };
std::atomic<Phase> phase{Phase::kRunning};

void leave_running_phase(Phase next) {
  Phase expected = Phase::kRunning;
  phase.compare_exchange_strong(expected, next);
}

std::atomic<UnloadHook*> unload_hooks{nullptr};

// By the nearest of exit() and dlclose() among the callers.
Phase phase_on_stack() {
  const auto visit = [](_Unwind_Context* frame, void* found) {
    Dl_info caller{};
    const bool has_name = dladdr(reinterpret_cast<char*>(_Unwind_GetIP(frame)) - 1, &caller) != 0 && caller.dli_sname;
    const std::string_view name = has_name ? caller.dli_sname : "";
    if (name == "exit") *static_cast<Phase*>(found) = Phase::kExiting;
    return name == "exit" || name == "dlclose" ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  Phase found = Phase::kUnloading;
  _Unwind_Backtrace(visit, &found);
  return found;
}

// dlclose runs destructor functions before exit handlers, and exit() runs them after, so a watch has seen most exits by
// now. The exception is one that a shared library armed before main(): its handler has yet to run.
RUNS_WITH_DESTRUCTORS void notice_unload() {
  if (phase == Phase::kRunning) leave_running_phase(phase_on_stack());
}

constinit std::mutex watches_mutex;
std::atomic<ExitWatch*> newest_watch{nullptr};

// A watch's handler must not outlive its code, even if an exit handler is what unloads us.
void disarm_watches() {
  // A child of fork() may find the lock held for ever.
  if (!std::unique_lock(watches_mutex, std::try_to_lock)) return;
  while (ExitWatch* watch = newest_watch) watch->disarm();
}

// A key and not a thread_local destructor, since those keep a plug-in from unloading.
pthread_key_t thread_exit_key;
std::atomic<bool> has_thread_exit_key{false};

void run_thread_exit_hooks(void* first) {
  for (auto* hook = static_cast<ThreadExitHook*>(first); hook != nullptr;) {
    ThreadExitHook* const next = hook->next;
    hook->armed = false;
    hook->run();
    hook = next;
  }
}

void create_thread_exit_key() {
  has_thread_exit_key = pthread_key_create(&thread_exit_key, run_thread_exit_hooks) == 0;
}

RUNS_AFTER_DESTRUCTORS void run_unload_hooks() {
  disarm_watches();
  if (phase == Phase::kUnloading) {
    while (UnloadHook* hook = unload_hooks.load()) {
      unload_hooks = hook->next;
      hook->run();
    }
  }
  // Also at exit, where an exit handler may be unloading us before threads end.
  if (has_thread_exit_key.exchange(false)) pthread_key_delete(thread_exit_key);
}

Segment segment_of(const dl_phdr_info& module, const void* address) {
  for (const auto& header : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    const Segment segment{module.dlpi_phdr, false, module.dlpi_addr + header.p_vaddr, header.p_memsz};
    if (header.p_type == PT_LOAD && segment.holds(address)) return segment;
  }
  return {};
}

// Visits the program and then each shared library, until `visit` returns true. It must not throw.
template <class Visit>
void visit_modules(Visit visit) {
  const auto call = [](dl_phdr_info* module, size_t, void* closure) {
    return int{(*static_cast<Visit*>(closure))(*module)};
  };
  dl_iterate_phdr(call, &visit);
}

char starting_directory[PATH_MAX];

void note_starting_directory() {
  if (getcwd(starting_directory, sizeof starting_directory) == nullptr) starting_directory[0] = '\0';
}

}  // namespace

RUN_BEFORE_CONSTRUCTORS(note_starting_directory)

const char* const kDriverName = "libcuda.so.1";
const char* const kLz4Name = "liblz4.so.1";
const char* const kZstdName = "libzstd.so.1";

void* open_library(const char* path, const char*& problem) {
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) problem = dlerror();
  return library;
}

void* open_cupti(int major) {
  const char* problem = "";
  for (const char* folder : {"", "/usr/local/cuda/lib64/", "/usr/local/cuda/extras/CUPTI/lib64/"}) {
    const std::string path = folder + ("libcupti.so." + std::to_string(major));
    if (void* library = open_library(path.c_str(), problem)) return library;
  }
  return nullptr;
}

void* find_export(void* library, const char* name) { return dlsym(library, name); }

void* find_in_host(const char* name) { return dlsym(RTLD_DEFAULT, name); }

Segment segment_containing(const void* address) {
  Segment found;
  bool is_program = true;
  visit_modules([&](const dl_phdr_info& module) {
    found = segment_of(module, address);
    found.is_in_program = std::exchange(is_program, false) && found.module != nullptr;
    return found.module != nullptr;
  });
  return found;
}

std::string file_containing(const void* address) {
  char file[PATH_MAX] = "memory";
  visit_modules([&](const dl_phdr_info& module) {
    if (segment_of(module, address).module == nullptr) return false;
    snprintf(file, sizeof file, "%s", module.dlpi_name[0] != '\0' ? module.dlpi_name : program_invocation_name);
    return true;
  });
  return file;
}

bool is_in_own_module(const void* address) {
  return segment_containing(address).module == segment_containing(&phase).module;
}

size_t find_callers(std::span<const void*> callers) {
  std::span<const void*> room = callers;
  const auto visit = [](_Unwind_Context* frame, void* closure) {
    auto& left = *static_cast<std::span<const void*>*>(closure);
    if (left.empty() || _Unwind_GetIP(frame) == 0) return _URC_END_OF_STACK;
    left.front() = reinterpret_cast<const char*>(_Unwind_GetIP(frame)) - 1;
    left = left.subspan(1);
    return _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, &room);
  return callers.size() - room.size();
}

uint64_t unload_count() {
  uint64_t count = 0;
  visit_modules([&](const dl_phdr_info& module) {
    count = module.dlpi_subs;
    return true;
  });
  return count;
}

const char* environment(const char* name) { return secure_getenv(name); }

// For the main thread the system reads a file, so each thread asks once.
bool is_on_own_stack(const void* address) {
  static constinit thread_local void* start = nullptr;
  static constinit thread_local size_t size = 0;
  static constinit thread_local bool has_asked = false;
  if (pthread_attr_t attributes;
      !std::exchange(has_asked, true) && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
  }
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start) < size;
}

uint32_t process_id() { return getpid(); }

std::string from_starting_directory(const std::string& path) {
  return path.starts_with('/') || starting_directory[0] != '/' ? path : starting_directory + ('/' + path);
}

FILE* create_file(const char* path) { return fopen(path, "we"); }

void fence_all_threads() {
  const auto membarrier = [](int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; };
  // Numbers, since the headers of kernels before 4.14 lack the names.
  constexpr int kPrivateExpedited = 8;
  constexpr int kRegisterPrivateExpedited = 16;
  if (membarrier(kRegisterPrivateExpedited) && membarrier(kPrivateExpedited)) return;
  // Without it, x86's kernel still interrupts every processor that runs one of our threads when a page loses access.
  const size_t size = sysconf(_SC_PAGESIZE);
  void* const page = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return;
  *static_cast<volatile char*>(page) = 1;
  munmap(page, size);
}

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

// The watch owns its handler, as a shared library would, which is the one way to take a handler back.
void ExitWatch::arm() {
  const auto notice_exit = [](void* watch) {
    if (static_cast<ExitWatch*>(watch)->armed_) leave_running_phase(Phase::kExiting);
  };
  const std::lock_guard lock(watches_mutex);
  if (armed_.exchange(true)) return;
  newer_ = nullptr;
  older_ = newest_watch.exchange(this);
  if (older_ != nullptr) older_->newer_ = this;
  (void)::__cxa_atexit(notice_exit, this, this);
}

void ExitWatch::disarm() {
  const std::lock_guard lock(watches_mutex);
  if (!armed_.exchange(false)) return;
  if (older_ != nullptr) older_->newer_ = newer_;
  if (newer_ != nullptr) {
    newer_->older_ = older_;
  } else {
    newest_watch = older_;
  }
  ::__cxa_finalize(this);
}

bool process_is_exiting() { return phase == Phase::kExiting; }

}  // namespace cudart_lite_impl::os
