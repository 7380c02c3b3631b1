#include "driver/known_values.h"

#include "driver/loader.h"

namespace cudart_lite_impl {
namespace {

// The driver that the callers' bounds describe. To raise it, raise them until the bad_values programs pass on its GPU.
constexpr int kDriverOfTheBounds = 13000;
// Enums and flags grow from the low end.
constexpr unsigned kLargestPlausible = 0xffff;

bool driver_may_know(unsigned long long value) {
  return value <= kLargestPlausible && driver_version() > kDriverOfTheBounds;
}

}  // namespace

cudaError_t judge_unknown_value(int value, const char* name) {
  TRY(ensure_driver_library());
  if (driver_may_know(static_cast<unsigned>(value))) return cudaSuccess;
  return fail(cudaErrorInvalidValue, "%s is %d, which is not one of its values", name, value);
}

cudaError_t judge_unknown_flags(unsigned long long flags, unsigned known, const char* name) {
  TRY(ensure_driver_library());
  const unsigned long long unknown = flags & ~static_cast<unsigned long long>(known);
  if (driver_may_know(unknown)) return cudaSuccess;
  return fail(cudaErrorInvalidValue, "%s is %#llx, which has the unknown bits %#llx", name, flags, unknown);
}

}  // namespace cudart_lite_impl
