// Counts and fails the library's allocations on this thread.
#pragma once

#include <cstddef>

size_t allocations_so_far();
// The nth allocation from now fails; 1 is the next.
void fail_allocation(size_t nth);
// Returns whether it had not happened yet.
bool cancel_allocation_failure();
