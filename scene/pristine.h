// An image loaded once more, which shows what its variables and attributes were before the program changed them.
// Asking for that in a reload spares every ordinary load the cost of writing it down.
#pragma once

#include "scene/library.h"
#include "scene/source.h"

namespace cudart_lite_impl {

class PristineCopy {
 public:
  PristineCopy(const Source& source, ContextId context) : source_(source), context_(context) {}

  // Loads it at the first call, into the context, which is current.
  cudaError_t look_up(const std::string& name, Resolved& resolved) {
    if (library_.handle() == nullptr) {
      const ImageCode code = source_.code();
      if (code.get() == nullptr) return fail(cudaErrorSymbolNotFound, "its image has been unloaded");
      TRY(library_.load(code));
    }
    CUmodule module = nullptr;
    TRY(library_.module_in(context_, module));
    return look_up_in_module(module, name.c_str(), resolved);
  }

 private:
  const Source& source_;
  const ContextId context_;
  Library library_;
};

}  // namespace cudart_lite_impl
