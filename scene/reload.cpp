#include "scene/reload.h"

#include <algorithm>
#include <iterator>

#include "base/log.h"
#include "base/os.h"
#include "scene/current.h"
#include "scene/images.h"
#include "scene/kernel_settings.h"
#include "scene/load_errors.h"
#include "scene/names.h"

namespace cudart_lite_impl {
namespace {

// Names in an unnamed namespace hold a hash that changes between builds, and demangling drops it.
bool is_same_symbol(const Symbol& old, const Symbol& fresh) {
  if (old.kind != fresh.kind) return false;
  return fresh.name == old.name ||
         (fresh.name.find("_GLOBAL__N") != std::string::npos && os::demangle(fresh.name) == os::demangle(old.name));
}

// Gives the new symbols the old ones' handles. One that is not seen in the new code keeps its name.
void inherit_handles(const std::vector<Symbol>& old_symbols, OwnImage& image) {
  std::vector<Symbol> symbols;
  for (const Symbol& old : old_symbols) {
    const auto match =
        std::ranges::find_if(image.symbols, [&](const Symbol& each) { return is_same_symbol(old, each); });
    symbols.push_back(old);
    if (match == image.symbols.end()) continue;
    symbols.back().name = match->name;
    image.symbols.erase(match);
  }
  image.symbols.insert(image.symbols.begin(), symbols.begin(), symbols.end());
}

cudaError_t fail_missing_kernel(const Resolved& old, const OwnImage& image) {
  const std::string plain = os::demangle(old.name);
  for (const Symbol& each : image.symbols) {
    const std::string other = os::demangle(each.name);
    if (other == plain || without_signature(other) != without_signature(plain)) continue;
    return fail(cudaErrorInvalidValue, "the parameters of %s have changed; it is now %s", plain.c_str(), other.c_str());
  }
  return fail(cudaErrorInvalidValue, "the new code lacks kernel %s", plain.c_str());
}

// Carries over an attribute that the host has set.
cudaError_t copy_attribute(CUfunction from, const KernelSettings& to, CUfunction_attribute attribute, int unset) {
  int value = 0;
  TRY(cu::FuncGetAttribute(&value, attribute, from));
  return value != unset ? to.set_attribute(attribute, value) : cudaSuccess;
}

cudaError_t carry_kernel(Resolved& old, Resolved& fresh) {
  constexpr int kDefaultSharedBytes = 48 * 1024;
  TRY(old.read_parameters());
  TRY(fresh.read_parameters());
  if (old.parameters != fresh.parameters) {
    return fail(cudaErrorInvalidValue, "the parameters of %s have changed in number, size or alignment",
                os::demangle(old.name).c_str());
  }
  int static_bytes = 0;
  KernelSettings settings;
  TRY(settings.find(fresh));
  TRY(cu::FuncGetAttribute(&static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, old.function));
  TRY(copy_attribute(old.function, settings, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                     kDefaultSharedBytes - static_bytes));
  TRY(copy_attribute(old.function, settings, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 0));
  return copy_attribute(old.function, settings, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, -1);
}

cudaError_t carry_state(Resolved& old, Resolved& fresh) {
  if (old.kind == cudartLiteSymbolKernel) return carry_kernel(old, fresh);
  if (old.kind == cudartLiteSymbolVariable) {
    return old.size == fresh.size ? cu::MemcpyAsync(fresh.address, old.address, old.size, CU_STREAM_LEGACY)
                                  : cudaSuccess;
  }
  const std::shared_ptr<Binding> binding = old.library->binding_of(old);
  if (!binding) return cudaSuccess;
  TRY(binding->apply(fresh.reference));
  fresh.library->set_binding(fresh, binding);
  return cudaSuccess;
}

// Looks each symbol up in the old code under the name that it has there. Compressed old code may have more than it
// listed.
cudaError_t carry_all(ContextId context, const Source& source, Library& old_library, const StagedImage& staged) {
  std::vector<Symbol> symbols = source.symbols();
  if (source.own && !source.own->all_symbols_known) {
    const std::vector<Symbol>& fresh = staged.image->symbols;
    std::copy_if(fresh.begin() + std::ssize(symbols), fresh.end(), std::back_inserter(symbols),
                 [](const Symbol& each) { return each.kind != cudartLiteSymbolKernel; });
  }
  for (const Symbol& symbol : symbols) {
    Resolved* old = nullptr;
    const cudaError_t error = old_library.resolve(context, symbol, old);
    if (error == cudaErrorSymbolNotFound) continue;
    if (error != cudaSuccess) return explain_symbol_error(error, source, symbol);
    Resolved* fresh = staged.library->find(context, symbol.key);
    if (fresh != nullptr) {
      TRY(carry_state(*old, *fresh));
    } else if (symbol.kind == cudartLiteSymbolKernel) {
      return fail_missing_kernel(*old, *staged.image);
    }
  }
  return cudaSuccess;
}

cudaError_t stage_replacement(Instance& instance, const Source& source, ByteSpan code, StagedImage& staged,
                              std::shared_ptr<Library>& old_library) {
  const ContextId context = instance.context.id;
  TRY(stage_image(context, code, staged));
  if (source.own && source.registered == kNoImage && !source.own->all_symbols_known &&
      !staged.image->all_symbols_known) {
    return fail(cudaErrorNotSupported,
                "the old and the new code are both compressed, which hides the variables whose "
                "values must be kept; build with nvcc --no-compress");
  }
  inherit_handles(source.symbols(), *staged.image);
  TRY(resolve_staged(context, staged));
  TRY(instance.scene->library_of(source, old_library));
  TRY(cu::CtxSynchronize());
  TRY(carry_all(context, source, *old_library, staged));
  return cu::CtxSynchronize();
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
    log(cudartLiteLogInfo, "scene \"%s\" reloaded an image of %s", scene.name(), staged.image->name.c_str());
    return cudaSuccess;
  }
}

}  // namespace cudart_lite_impl
