// Checks enums and flags before the driver sees them, since it crashes on some and never says which was wrong.
// The bounds are numbers, not enumerators: they are what the driver takes, whichever toolkit this is built with.
#pragma once

#include <cstring>

#include "base/error.h"

namespace cudart_lite_impl {

// Both fail with cudaErrorInvalidValue, unless the driver is newer than the bounds and the value may be one of its own.
COLD cudaError_t judge_unknown_value(int value, unsigned last, const char* name);
COLD cudaError_t judge_unknown_flags(unsigned long long flags, unsigned known, const char* name);

// For an enum that runs from 0 to `last`. It is read as bytes: a compiler may assume that an enum is in its range.
template <class Enum>
cudaError_t check_enum(const Enum& value, unsigned last, const char* name) {
  static_assert(sizeof value == sizeof(int));
  int number = 0;
  memcpy(&number, &value, sizeof number);
  return static_cast<unsigned>(number) <= last ? cudaSuccess : judge_unknown_value(number, last, name);
}

// For an array of them. A null one is left to the driver.
template <class Enum>
cudaError_t check_enums(const Enum* values, size_t count, unsigned last, const char* name) {
  for (size_t i = 0; values != nullptr && i < count; ++i) TRY(check_enum(values[i], last, name));
  return cudaSuccess;
}

// For flags that may have only the bits of `known`.
inline cudaError_t check_flags(unsigned long long flags, unsigned known, const char* name = "flags") {
  return (flags & ~static_cast<unsigned long long>(known)) == 0 ? cudaSuccess : judge_unknown_flags(flags, known, name);
}

}  // namespace cudart_lite_impl
