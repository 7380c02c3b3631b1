// Splits a conformance program into named cases, and supplies its main().
// Cases run in order in a child process. A crash is reported, and the next case goes on in a new child.
#pragma once

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <vector>

#include "tests/conformance/framed.h"
#include "tests/conformance/show.h"

struct Case {
  const char* name;
  void (*body)();
  bool isolated;
};

inline std::vector<Case> all_cases;

#define DEFINE_CASE(name, isolated)                                                             \
  static void case_##name();                                                                    \
  static const bool added_##name = (all_cases.push_back({#name, case_##name, isolated}), true); \
  static void case_##name()

#define CASE(name) DEFINE_CASE(name, false)
// Has a process to itself: for first calls, resets and sticky errors. Each costs a new context.
#define ISOLATED_CASE(name) DEFINE_CASE(name, true)

// Runs cases from `next` on, up to a process boundary. `next` is shared with the parent.
inline void run_cases(size_t& next) {
  bool last = false;
  while (!last) {
    const Case& current = all_cases[next++];
    printf("== %s\n", current.name);
    current.body();
    after_case();
    last = current.isolated || next == all_cases.size() || all_cases[next].isolated;
  }
}

// With an argument, runs that case alone in this process, which suits a debugger.
int main(int argc, char** argv) {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  if (argc > 1) {
    for (const Case& each : all_cases) {
      if (strcmp(each.name, argv[1]) == 0) return each.body(), 0;
    }
    return 2;
  }
  void* shared = mmap(nullptr, sizeof(size_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  size_t& next = *static_cast<size_t*>(shared);
  int failures = 0;
  while (next < all_cases.size()) {
    if (fork() == 0) return run_cases(next), 0;
    int status = 0;
    if (wait(&status) < 0) return 1;
    if (status != 0) {
      printf("!! %s ended with wait status %d\n", all_cases[next - 1].name, status);
      ++failures;
    }
  }
  return failures != 0;
}
