// Time, memory, and where the programs are.
#pragma once

#include <malloc.h>

#include <chrono>
#include <filesystem>
#include <string>

class Stopwatch {
 public:
  double microseconds() const { return std::chrono::duration<double, std::micro>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

inline size_t heap_in_use() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

// A file that the build put beside this program.
inline std::string beside_program(const char* name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}
