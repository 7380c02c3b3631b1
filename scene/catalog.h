// Lists a scene's images and symbols, and finds symbols by name. None of it loads anything.
#pragma once

#include "scene/scene.h"

namespace cudart_lite_impl {

// Visitors run with nothing locked.
void list_images(Scene& scene, cudartLiteImageVisitor visit, void* user_data);
void list_symbols(Scene& scene, cudartLiteSymbolVisitor visit, void* user_data);
cudaError_t describe_symbol(Scene& scene, const void* key, cudartLiteSymbolVisitor visit, void* user_data);

// Fails with cudaErrorSymbolNotFound, or cudaErrorInvalidValue for an ambiguous name, and lists the candidates.
cudaError_t find_symbol_by_name(Scene& scene, cudartLiteSymbolKind kind, const char* name, const void*& key);

}  // namespace cudart_lite_impl
