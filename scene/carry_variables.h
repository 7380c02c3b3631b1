// What variables take through a hot reload. One that still holds its old initialiser is left with the new one. Any
// other keeps its value, and the addresses in it move to the new code.
#pragma once

#include "scene/pristine.h"

namespace cudart_lite_impl {

struct LoadedSource {
  const Source& source;
  CUmodule module;
};

// The context is current and idle. Only the new module is written, and the last copies may still be under way.
// `needs_old_code` is set if a variable is left pointing at something that only the old module has.
cudaError_t carry_variables(ContextId context, const LoadedSource& old, const LoadedSource& fresh,
                            PristineCopy& pristine, bool& needs_old_code);

}  // namespace cudart_lite_impl
