// Process-wide state that is safe in any order of static construction and destruction.
#pragma once

#include <new>

#include "base/os.h"

namespace cudart_lite_impl {

// The one T, built on first use and left alone at exit. When a plug-in that embeds us is unloaded, T::release() frees
// what it holds, and leaves it empty but usable.
template <class T>
T& global() {
  alignas(T) static unsigned char storage[sizeof(T)];
  static os::UnloadHook release{[] { global<T>().release(); }};
  static T* const object = [] {
    T* const built = new (storage) T;
    os::call_at_unload(release);
    return built;
  }();
  return *object;
}

}  // namespace cudart_lite_impl
