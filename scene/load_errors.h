// Says why the driver would not load an image, and what to do about it.
#pragma once

#include "scene/source.h"

namespace cudart_lite_impl {

// Both need the context in which the load failed to be current. They note the sentence and return the error.
cudaError_t explain_load_error(cudaError_t error, const void* code);
// Gives cudaErrorSymbolNotFound if the image has left meanwhile.
cudaError_t explain_symbol_error(cudaError_t error, const Source& source, const Symbol& symbol);

}  // namespace cudart_lite_impl
