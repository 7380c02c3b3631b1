// Libraries, files and the environment. lifetime.cpp has the rest of os.h.
#include "base/os.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/compiler.h"
#include "base/text.h"
#include "base/windows/demangle.h"
#include "base/windows/module_list.h"
#include "base/windows/win32.h"

namespace cudart_lite_impl::os {
namespace {

// Windows's limit for a path, and for a variable's value.
constexpr DWORD kMostCharacters = 32768;

constinit wchar_t starting_directory[kMostCharacters]{};

void note_starting_directory() { GetCurrentDirectoryW(kMostCharacters, starting_directory); }

bool is_separator(char letter) { return letter == '/' || letter == '\\'; }

// With backslashes, and in the form that may be longer than MAX_PATH if it must.
std::wstring full_path_of(const char* path) {
  const std::wstring given = to_wide(path);
  std::wstring full(GetFullPathNameW(given.c_str(), 0, nullptr, nullptr), L'\0');
  const DWORD length = GetFullPathNameW(given.c_str(), static_cast<DWORD>(full.size()), full.data(), nullptr);
  if (length == 0 || length >= full.size()) return given;
  full.resize(length);
  if (length < MAX_PATH || full.starts_with(LR"(\\?\)")) return full;
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

const char* describe_failure_to_open(const char* path, DWORD error) {
  static constinit thread_local char problem[1024]{};
  wchar_t wide[200];
  char words[600];
  constexpr DWORD kFlags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS;
  to_utf8({wide, FormatMessageW(kFlags, nullptr, error, 0, wide, static_cast<DWORD>(std::size(wide)), nullptr)}, words);
  std::string_view reason = trim(words);
  if (reason.ends_with('.')) reason.remove_suffix(1);
  snprintf(problem, sizeof problem, "%.700s: %.*s, error %u", path, static_cast<int>(reason.size()), reason.data(),
           static_cast<unsigned>(error));
  return problem;
}

// Neither the working directory nor PATH is searched, where anyone may have left a DLL.
HMODULE load_library(const char* path) {
  if (path == kDriverName) return LoadLibraryExW(to_wide(path).c_str(), nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
  if (file_name_of(path) == path)
    return LoadLibraryExW(to_wide(path).c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  return LoadLibraryExW(full_path_of(path).c_str(), nullptr,
                        LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
}

// Keeps Windows from showing a dialog about a damaged DLL.
class QuietErrors {
 public:
  QuietErrors() { SetThreadErrorMode(SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX, &before_); }
  QuietErrors(const QuietErrors&) = delete;
  QuietErrors& operator=(const QuietErrors&) = delete;
  ~QuietErrors() { SetThreadErrorMode(before_, nullptr); }

 private:
  DWORD before_ = 0;
};

// Each value that environment() has given, with its text after it. They last as long as our module.
struct KeptValue {
  KeptValue* next;

  char* text() { return reinterpret_cast<char*>(this + 1); }
};
constinit StaticMutex values_mutex;
constinit KeptValue* kept_values = nullptr;
constinit wchar_t wide_value[kMostCharacters]{};

constinit UnloadHook free_values{[] {
  while (kept_values != nullptr) free(std::exchange(kept_values, kept_values->next));
}};

const char* keep_value(std::wstring_view value) {
  const size_t size = to_utf8(value, {}) + 1;
  auto* const added = static_cast<KeptValue*>(malloc(sizeof(KeptValue) + size));
  if (added == nullptr) return nullptr;
  to_utf8(value, {added->text(), size});
  for (KeptValue* kept = kept_values; kept != nullptr; kept = kept->next) {
    if (strcmp(kept->text(), added->text()) != 0) continue;
    free(added);
    return kept->text();
  }
  if (kept_values == nullptr) call_after_unload(free_values);
  added->next = std::exchange(kept_values, added);
  return added->text();
}

// cmd.exe keeps the quotes of `set NAME="a b"`, and the space before a following &.
std::wstring_view without_quotes(std::wstring_view value) {
  const std::wstring_view bare = value.substr(0, value.find_last_not_of(L' ') + 1);
  return bare.size() >= 2 && bare.front() == L'"' && bare.back() == L'"' ? bare.substr(1, bare.size() - 2) : value;
}

}  // namespace

RUN_BEFORE_CONSTRUCTORS(note_starting_directory)

const char* const kDriverName = "nvcuda.dll";
const char* const kLz4Name = "liblz4.dll";
const char* const kZstdName = "libzstd.dll";

void* open_library(const char* path, const char*& problem) {
  const QuietErrors quiet;
  void* const library = load_library(path);
  if (library == nullptr) problem = describe_failure_to_open(path, GetLastError());
  return library;
}

// Its name has the year of its release, so it is known by the toolkit that holds it, such as CUDA_PATH_V12_4.
void* open_cupti(int major) {
  for (int minor = 9; minor >= 0; --minor) {
    const std::string variable = "CUDA_PATH_V" + std::to_string(major) + '_' + std::to_string(minor);
    const char* const toolkit = environment(variable.c_str());
    if (toolkit == nullptr) continue;
    const std::string folder = toolkit + std::string(R"(\extras\CUPTI\lib64\)");
    WIN32_FIND_DATAW file;
    HANDLE search = FindFirstFileW(to_wide(folder + "cupti64_*.dll").c_str(), &file);
    if (search == INVALID_HANDLE_VALUE) continue;
    FindClose(search);
    const char* problem = "";
    if (void* library = open_library((folder + to_utf8(file.cFileName)).c_str(), problem)) return library;
  }
  return nullptr;
}

void* find_export(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

Segment segment_containing(const void* address) {
  const ModuleList modules;
  const LoadedModule* const found = modules.find(address);
  if (found == nullptr) return {};
  return {found->base, found->is_program, reinterpret_cast<uintptr_t>(found->base), found->size};
}

std::string file_containing(const void* address) {
  // The host's operator new must not run while the loader waits for us.
  char path[4096] = "memory";
  {
    const ModuleList modules;
    if (const LoadedModule* found = modules.find(address)) found->write_path(path);
  }
  return path;
}

bool is_in_own_module(const void* address) {
  return segment_containing(address).module == segment_containing(starting_directory).module;
}

size_t find_callers(std::span<const void*> callers) {
  const auto room = static_cast<DWORD>(callers.size());
  const size_t count = RtlCaptureStackBackTrace(0, room, const_cast<void**>(callers.data()), nullptr);
  for (const void*& caller : callers.first(count)) caller = static_cast<const char*>(caller) - 1;
  return count;
}

const char* environment(const char* name) {
  wchar_t wide_name[64] = {};
  std::copy_n(name, std::min(strlen(name), std::size(wide_name) - 1), wide_name);
  const std::lock_guard lock(values_mutex);
  SetLastError(ERROR_SUCCESS);
  const DWORD length = GetEnvironmentVariableW(wide_name, wide_value, kMostCharacters);
  if (length >= kMostCharacters || (length == 0 && GetLastError() == ERROR_ENVVAR_NOT_FOUND)) return nullptr;
  return keep_value(without_quotes({wide_value, length}));
}

std::string demangle(const std::string& name) { return demangle_device_name(name); }

bool is_on_own_stack(const void* address) {
  const auto* const thread = reinterpret_cast<const NT_TIB*>(NtCurrentTeb());
  return address >= thread->StackLimit && address < thread->StackBase;
}

uint32_t process_id() { return GetCurrentProcessId(); }

std::string from_starting_directory(const std::string& path) {
  const bool has_root = (!path.empty() && is_separator(path[0])) || (path.size() >= 2 && path[1] == ':');
  return has_root || starting_directory[0] == L'\0' ? path : to_utf8(starting_directory) + '\\' + path;
}

FILE* create_file(const char* path) { return _wfopen(full_path_of(path).c_str(), L"wbN"); }

void fence_all_threads() { FlushProcessWriteBuffers(); }

}  // namespace cudart_lite_impl::os
