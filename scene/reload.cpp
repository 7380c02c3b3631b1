#include "scene/reload.h"

#include "base/log.h"
#include "driver/captures.h"
#include "registry/unpack.h"
#include "scene/carry_kernel.h"
#include "scene/carry_variables.h"
#include "scene/counterparts.h"
#include "scene/current.h"
#include "scene/images.h"
#include "scene/load_errors.h"
#include "scene/names.h"
#include "scene/unloading.h"

namespace cudart_lite_impl {
namespace {

// Gives the new symbols the old ones' handles. One that is not seen in the new code keeps its name.
cudaError_t inherit_handles(std::vector<Symbol> symbols, OwnImage& image) {
  std::vector<size_t> counterparts;
  TRY(find_counterparts(names_of(symbols), names_of(image.symbols), counterparts));
  for (size_t i = 0; i < counterparts.size(); ++i) {
    if (counterparts[i] == kNoCounterpart) continue;
    Symbol& fresh = image.symbols[counterparts[i]];
    if (fresh.kind != symbols[i].kind) continue;
    symbols[i].name = fresh.name;
    fresh.key = nullptr;
  }
  for (Symbol& fresh : image.symbols) {
    if (fresh.key != nullptr) symbols.push_back(std::move(fresh));
  }
  image.symbols = std::move(symbols);
  return cudaSuccess;
}

cudaError_t fail_missing_kernel(const Resolved& old, const OwnImage& image) {
  const std::string plain = name_in_source(old.name);
  for (const Symbol& each : image.symbols) {
    const std::string other = name_in_source(each.name);
    if (other == plain || without_signature(other) != without_signature(plain)) continue;
    return fail(cudaErrorInvalidValue, "the parameters of %s have changed; it is now %s", plain.c_str(), other.c_str());
  }
  return fail(cudaErrorInvalidValue, "the new code lacks kernel %s", plain.c_str());
}

cudaError_t carry_binding(const Resolved& old, Resolved& fresh) {
  const std::shared_ptr<Binding> binding = old.library->binding_of(old);
  if (!binding) return cudaSuccess;
  TRY(binding->apply(fresh.reference));
  fresh.library->set_binding(fresh, binding);
  return cudaSuccess;
}

// Looks each up in the old code under the name that it has there.
cudaError_t carry_kernels_and_bindings(ContextId context, const Source& source, Library& old_library,
                                       const StagedImage& staged, PristineCopy& pristine) {
  for (const Symbol& symbol : source.symbols()) {
    if (symbol.kind == cudartLiteSymbolVariable) continue;
    const bool is_kernel = symbol.kind == cudartLiteSymbolKernel;
    Resolved* old = nullptr;
    const cudaError_t error = old_library.resolve(context, symbol, old);
    if (error == cudaErrorSymbolNotFound) continue;
    if (error != cudaSuccess) return explain_symbol_error(error, source, symbol);
    if (Resolved* fresh = staged.library->find(context, symbol.key)) {
      TRY(is_kernel ? carry_kernel(*old, *fresh, pristine) : carry_binding(*old, *fresh));
    } else if (is_kernel) {
      return fail_missing_kernel(*old, *staged.image);
    }
  }
  return cudaSuccess;
}

cudaError_t require_no_capture(const CaptureBar& bar) {
  if (bar.holds()) return cudaSuccess;
  return fail(cudaErrorStreamCaptureUnsupported,
              "a stream capture is open, which waiting for the context would spoil; reload once it has ended");
}

cudaError_t carry_state(ContextId context, const Source& source, Library& old_library, const StagedImage& staged,
                        bool& needs_old_code) {
  PristineCopy pristine(source, context);
  CUmodule old_module = nullptr;
  TRY(carry_kernels_and_bindings(context, source, old_library, staged, pristine));
  TRY(old_library.module_in(context, old_module));
  const CaptureBar bar;
  TRY(require_no_capture(bar));
  TRY(cu::CtxSynchronize());
  TRY(carry_variables(context, {source, old_module}, {{kNoImage, staged.image}, staged.module}, pristine,
                      needs_old_code));
  return cu::CtxSynchronize();
}

cudaError_t stage_replacement(Instance& instance, const Source& source, ByteSpan code, StagedImage& staged,
                              std::shared_ptr<Library>& old_library) {
  const ContextId context = instance.context.id;
  TRY(require_no_capture(CaptureBar()));  // spares a refused reload the loading
  TRY(stage_image(context, code, unpack_image_names, staged));
  TRY(inherit_handles(source.symbols(), *staged.image));
  TRY(resolve_staged(context, staged));
  TRY(instance.scene->library_of(source, old_library));
  // The library is then that of another thread's code, and the swap will be tried again.
  if (instance.scene->source(source.id()).own != source.own) return cudaSuccess;
  bool needs_old_code = false;
  TRY(carry_state(context, source, *old_library, staged, needs_old_code));
  if (needs_old_code) instance.scene->keep_loaded(old_library);
  return cudaSuccess;
}

}  // namespace

cudaError_t reload_image(Instance& instance, ImageId id, ByteSpan code) {
  Scene& scene = *instance.scene;
  for (;;) {
    const Source source = scene.source(id);
    if (!source) return fail_unknown_image(scene, id);
    ImageState old{source.own, nullptr};
    StagedImage staged;
    staged.image->id = id;
    staged.image->name = source.name();
    const cudaError_t error = stage_replacement(instance, source, code, staged, old.library);
    if (error != cudaSuccess) return fail_while(error, "the old code goes on running");
    if (!scene.replace_image(id, old, {staged.image, staged.library}, own_entries_in(scene))) continue;
    unload_retired_code();
    log(cudartLiteLogInfo, "scene \"%s\" reloaded an image of %s", scene.name(), staged.image->name.c_str());
    return cudaSuccess;
  }
}

}  // namespace cudart_lite_impl
