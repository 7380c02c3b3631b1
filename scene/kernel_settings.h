// Changes a kernel's settings. Frames lose only what they have recorded and built for that kernel, and nothing if the
// value stays.
#pragma once

#include "scene/library.h"

namespace cudart_lite_impl {

class KernelSettings {
 public:
  // Accepts what find_function() does.
  cudaError_t find(const void* kernel);
  cudaError_t find(Resolved& kernel);

  cudaError_t set_attribute(CUfunction_attribute attribute, int value) const;
  cudaError_t set_cache_config(CUfunc_cache config) const;

 private:
  bool has(CUfunction_attribute attribute, int value) const;
  template <class Call, class... Arguments>
  cudaError_t apply(bool changes, Call call, Arguments... arguments) const;

  CUfunction function_ = nullptr;
  CUkernel kernel_ = nullptr;  // its settings hold in all contexts of a device; null for a foreign CUfunction
  Resolved* own_ = nullptr;    // null if it is not the current scene's
};

}  // namespace cudart_lite_impl
