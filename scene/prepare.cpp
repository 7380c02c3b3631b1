#include "scene/prepare.h"

#include "scene/images.h"
#include "scene/load_errors.h"

namespace cudart_lite_impl {
namespace {

cudaError_t prepare_image(Instance& instance, const Source& source) {
  for (const Symbol& symbol : source.symbols()) {
    Resolved* resolved = nullptr;
    const cudaError_t error =
        instance.scene->load_symbol(instance.context.id, source, symbol, Demand::kExplicit, resolved);
    // Compilers register symbols that they, or the device linker, then leave out.
    if (error != cudaErrorSymbolNotFound) TRY(error);
  }
  return cudaSuccess;
}

// The host can ask a module for them unseen, and a graph keeps code only by the addresses that its library knows.
cudaError_t resolve_variables(ContextId context, const Source& source, Library& library) {
  for (const Symbol& symbol : source.symbols()) {
    if (symbol.kind != cudartLiteSymbolVariable) continue;
    Resolved* resolved = nullptr;
    const cudaError_t error = library.resolve(context, symbol, resolved);
    if (error != cudaErrorSymbolNotFound) TRY(error);
  }
  return cudaSuccess;
}

}  // namespace

cudaError_t prepare_all(Instance& instance) {
  cudaError_t first_error = cudaSuccess;
  std::string sentence;
  Scene& scene = *instance.scene;
  for (Source source = scene.source_after(0); source; source = scene.source_after(source.id())) {
    const cudaError_t error = prepare_image(instance, source);
    if (error == cudaSuccess || first_error != cudaSuccess) continue;
    first_error = error;
    sentence = sentence_for(error);
  }
  return first_error == cudaSuccess ? cudaSuccess : fail(first_error, "%s", sentence.c_str());
}

cudaError_t prepare_kernels(Instance& instance, std::span<const void* const> kernels) {
  for (const void* kernel : kernels) {
    Resolved* resolved = nullptr;
    TRY(instance.scene->resolve(instance, kernel, cudartLiteSymbolKernel, Demand::kExplicit, resolved));
    if (resolved == nullptr)
      return fail(cudaErrorInvalidDeviceFunction, "%p is no kernel of scene \"%s\"", kernel, instance.scene->name());
  }
  return cudaSuccess;
}

cudaError_t hand_out_module(Instance& instance, ImageId id, CUmodule& module) {
  Scene& scene = *instance.scene;
  const Source source = scene.source(id);
  if (!source) return fail_unknown_image(scene, id);
  std::shared_ptr<Library> library;
  cudaError_t error = scene.library_of(source, library);
  if (error == cudaSuccess) error = library->module_in(instance.context.id, module);
  if (error != cudaSuccess) {
    if (const ImageCode code = source.code(); code.get() != nullptr) explain_load_error(error, code.get());
    return fail_while(error, "cannot load an image of %s", source.name().c_str());
  }
  // Another thread has just replaced it, and this library may go with our reference.
  if (library != scene.loaded_library(id)) return hand_out_module(instance, id, module);
  TRY(resolve_variables(instance.context.id, source, *library));
  library->hand_out(module, CodeKind::kModule, instance.context.id);
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
