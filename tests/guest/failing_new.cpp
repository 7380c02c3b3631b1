#include "tests/guest/failing_new.h"

#include <new>
#include <utility>

namespace {

thread_local size_t allocation_count = 0;
thread_local size_t failing_allocation = 0;

void count_allocation() {
  if (++allocation_count == failing_allocation) throw std::bad_alloc();
}

}  // namespace

size_t allocations_so_far() { return allocation_count; }
void fail_allocation(size_t nth) { failing_allocation = allocation_count + nth; }
bool cancel_allocation_failure() { return std::exchange(failing_allocation, 0) > allocation_count; }

// The linker's --wrap sends operator new and new[] here.
extern "C" {
void* __real__Znwm(size_t bytes);
void* __real__Znam(size_t bytes);
void* __wrap__Znwm(size_t bytes) { return count_allocation(), __real__Znwm(bytes); }
void* __wrap__Znam(size_t bytes) { return count_allocation(), __real__Znam(bytes); }
}
