// Every compiler attribute and builtin that the library uses. A port to another compiler adds its spellings here.
#pragma once

#include <cstddef>

#define ALWAYS_INLINE [[gnu::always_inline]] inline
#define NEVER_INLINE [[gnu::noinline]]
// For functions that only failures reach.
#define COLD [[gnu::cold]]
// Has the arguments checked as printf's are. Positions count from 1.
#define PRINTF_LIKE(format_position) [[gnu::format(printf, format_position, (format_position) + 1)]]
// For a function that catches thread cancellation, whose exception has no object to bind a reference to.
#define CATCHES_CANCELLATION __attribute__((no_sanitize("null"), noinline))
// For a function that reads across the host's constants, and so across the gaps that a sanitizer leaves between them.
#define READS_ANY_MEMORY __attribute__((no_sanitize("address")))
// As a default argument, the caller's name.
#define CALLER_NAME __builtin_FUNCTION()

// A function that runs as the module is loaded, before its static constructors.
#define RUNS_BEFORE_CONSTRUCTORS [[gnu::constructor(101)]]
// Functions that run as the module is unloaded or the process ends: beside its static destructors, and after them.
#define RUNS_WITH_DESTRUCTORS [[gnu::destructor]]
#define RUNS_AFTER_DESTRUCTORS [[gnu::destructor(101)]]

namespace cudart_lite_impl {

// Returns false if the product does not fit.
inline bool multiply(size_t a, size_t b, size_t& product) { return !__builtin_mul_overflow(a, b, &product); }

}  // namespace cudart_lite_impl
