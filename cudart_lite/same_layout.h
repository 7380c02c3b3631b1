// Passes a runtime type as the driver's counterpart, where the two are laid out alike.
#pragma once

#include <type_traits>

namespace cudart_lite_impl {

template <class Driver, class Runtime>
auto* as_driver(Runtime* pointer) {
  static_assert(sizeof(Driver) == sizeof(Runtime));
  static_assert(alignof(Driver) == alignof(Runtime));
  return reinterpret_cast<std::conditional_t<std::is_const_v<Runtime>, const Driver, Driver>*>(pointer);
}

// For static_asserts: whether a runtime constant may be passed as the driver's.
template <class Runtime, class Driver>
constexpr bool same_value(Runtime runtime, Driver driver) {
  return static_cast<long long>(runtime) == static_cast<long long>(driver);
}

}  // namespace cudart_lite_impl
