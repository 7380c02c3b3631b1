#include "driver/known_values.h"

#include "driver/loader.h"

namespace cudart_lite_impl {
namespace {

// The driver that the callers' bounds describe. To raise it, raise them until the bad_values programs pass on its GPU.
constexpr int kDriverOfTheBounds = 13000;
// Enums and flags grow from the low end. The driver survives values this near its own.
constexpr unsigned kRoomForValues = 64;
constexpr unsigned kRoomForFlags = 0xffff;

bool driver_is_newer() { return driver_version() > kDriverOfTheBounds; }

}  // namespace

cudaError_t judge_unknown_value(int value, unsigned last, const char* name) {
  TRY(ensure_driver_library());
  if (driver_is_newer() && static_cast<unsigned>(value) <= last + kRoomForValues) return cudaSuccess;
  return fail(cudaErrorInvalidValue, "%s is %d, which is not one of its values", name, value);
}

cudaError_t judge_unknown_flags(unsigned long long flags, unsigned known, const char* name) {
  TRY(ensure_driver_library());
  const unsigned long long unknown = flags & ~static_cast<unsigned long long>(known);
  if (driver_is_newer() && unknown <= kRoomForFlags) return cudaSuccess;
  return fail(cudaErrorInvalidValue, "%s is %#llx, which has the unknown bits %#llx", name, flags, unknown);
}

}  // namespace cudart_lite_impl
