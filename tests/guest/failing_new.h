// Counts and fails this thread's calls of operator new from this program's own code, which includes the library.
#pragma once

#include <cstddef>

size_t allocations_so_far();
// The nth allocation from now throws std::bad_alloc; 1 is the next.
void fail_allocation(size_t nth);
// Returns whether it had not happened yet.
bool cancel_allocation_failure();
