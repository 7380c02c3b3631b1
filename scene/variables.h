// Every variable of a loaded image, also those that nvcc does not register, such as a kernel's own statics and
// tables of virtual functions.
#pragma once

#include <string>
#include <vector>

#include "driver/driver.h"
#include "scene/source.h"

namespace cudart_lite_impl {

struct ImageVariable {
  std::string name;  // mangled
  CUdeviceptr address = 0;
  size_t bytes = 0;
};

struct ImageVariables {
  std::vector<ImageVariable> all;  // by name
  bool is_complete = false;        // code that cannot be unpacked shows only those that are known already
};

// What find_variables() will say of being complete. It loads no code. Neither may be called with a lock held.
bool shows_all_variables(const Source& source);
// `module` holds the source's code, and its context is current. String literals are listed only on request.
cudaError_t find_variables(CUmodule module, const Source& source, ImageVariables& found,
                           std::vector<ImageVariable>* literals = nullptr);

}  // namespace cudart_lite_impl
