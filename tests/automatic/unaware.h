#pragma once

#include <stddef.h>
#include <unistd.h>

enum { kLaunches = 21 };

/* Makes no CUDA call. */
static inline int reaches_its_end(const volatile int* total) {
  for (int milliseconds = 0; total != NULL && milliseconds < 20000; ++milliseconds) {
    if (*total == kLaunches) return 1;
    usleep(1000);
  }
  return 0;
}
