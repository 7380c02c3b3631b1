#include "tests/support/hidden_unpackers.h"

#include <string_view>

extern "C" void* __real_dlsym(void* library, const char* name);

extern "C" void* __wrap_dlsym(void* library, const char* name) {
  const bool unpacks = std::string_view(name).find("_decompress") != std::string_view::npos;
  return unpacks && HiddenUnpackers::are_hidden ? nullptr : __real_dlsym(library, name);
}
