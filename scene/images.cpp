#include "scene/images.h"

#include <algorithm>

#include "base/log.h"
#include "registry/unpack.h"
#include "scene/current.h"
#include "scene/load_errors.h"
#include "scene/names.h"
#include "scene/unloading.h"

namespace cudart_lite_impl {
namespace {

cudaError_t add_kernel_names(CUmodule module, std::set<std::string>& names) {
  unsigned count = 0;
  TRY(cu::ModuleGetFunctionCount(&count, module));
  std::vector<CUfunction> kernels(count);
  if (count != 0) TRY(cu::ModuleEnumerateFunctions(kernels.data(), count, module));
  for (CUfunction kernel : kernels) {
    const char* name = nullptr;
    TRY(cu::FuncGetName(&name, kernel));
    names.emplace(name);
  }
  return cudaSuccess;
}

// Gives cudaErrorSymbolNotFound if the module has no such symbol.
cudaError_t add_if_present(CUmodule module, cudartLiteSymbolKind kind, const std::string& name, OwnImage& image) {
  Resolved probe;
  probe.kind = kind;
  TRY(look_up_in_module(module, name.c_str(), probe));
  image.symbols.push_back({.key = new_symbol_handle(), .name = name, .size = probe.size, .kind = kind});
  return cudaSuccess;
}

cudaError_t discover_symbols(CUmodule module, NameReader read_names, OwnImage& image) {
  ImageNames found = read_names(image.code);
  image.all_symbols_known = found.complete;
  if (!found.complete) TRY(add_kernel_names(module, found.names));
  for (const std::string& name : found.names) {
    if (name.starts_with("_ZTV")) continue;  // a table of virtual functions is the compiler's
    cudaError_t error = cudaErrorSymbolNotFound;
    for (const auto kind :
         {cudartLiteSymbolKernel, cudartLiteSymbolTexture, cudartLiteSymbolSurface, cudartLiteSymbolVariable}) {
      if (error == cudaErrorSymbolNotFound) error = add_if_present(module, kind, name, image);
    }
    if (error != cudaErrorSymbolNotFound) TRY(error);
  }
  return cudaSuccess;
}

cudaError_t check_bytes(ByteSpan code) {
  if (code.data() == nullptr || code.empty()) return fail(cudaErrorInvalidValue, "the image is null or empty");
  if (is_truncated(code)) return fail(cudaErrorInvalidKernelImage, "the image is truncated");
  if (image_format(code) == ImageFormat::kWrapper) {
    return fail(cudaErrorInvalidKernelImage, "the image is a fatbin wrapper; pass the fatbin that it points to");
  }
  if (const char* encoding = wide_encoding_of(code))
    return fail(cudaErrorInvalidPtx, "the image is text in %s; save PTX as ASCII or UTF-8", encoding);
  return cudaSuccess;
}

cudaError_t uncover_in_image(Instance& instance, ImageId id, cudartLiteSymbolKind kind, const std::string& mangled) {
  Scene& scene = *instance.scene;
  for (;;) {
    const Source source = scene.source(id);
    if (!source.own || source.own->all_symbols_known) return cudaSuccess;
    if (std::ranges::count(source.own->symbols, mangled, &Symbol::name) != 0) return cudaSuccess;
    std::shared_ptr<Library> library;
    CUmodule module = nullptr;
    TRY(scene.library_of(source, library));
    TRY(library->module_in(instance.context.id, module));
    const auto extended = std::make_shared<OwnImage>(*source.own);
    const cudaError_t error = add_if_present(module, kind, mangled, *extended);
    if (error != cudaSuccess) return error == cudaErrorSymbolNotFound ? cudaSuccess : error;
    if (scene.replace_image(id, {source.own, library}, {extended, library}, own_entries_in(scene))) return cudaSuccess;
  }
}

}  // namespace

cudaError_t stage_image(ContextId context, ByteSpan code, NameReader read_names, StagedImage& staged) {
  TRY(check_bytes(code));
  code = without_byte_order_mark(code);
  std::vector<std::byte>& copy = staged.image->code;
  copy.resize(code.size() + 1);  // PTX must end in a null byte
  std::ranges::copy(code, copy.begin());

  cudaError_t error = staged.library->load(ImageCode::borrow(copy.data()));
  if (error == cudaSuccess) error = staged.library->module_in(context, staged.module);
  if (error == cudaSuccess) error = discover_symbols(staged.module, read_names, *staged.image);
  if (error == cudaSuccess) return error;
  if (error == cudaErrorInvalidKernelImage && needs_device_link(code))
    fail(error, "it is relocatable code that has not been linked; pass it through nvcc -dlink -fatbin");
  return fail_while(explain_load_error(error, copy.data()), "cannot load image \"%s\"", staged.image->name.c_str());
}

cudaError_t resolve_staged(ContextId context, const StagedImage& staged) {
  for (const Symbol& symbol : staged.image->symbols) {
    Resolved* resolved = nullptr;
    const cudaError_t error = staged.library->resolve(context, symbol, resolved);
    if (error != cudaErrorSymbolNotFound) TRY(error);
  }
  return cudaSuccess;
}

cudaError_t add_own_image(Instance& instance, const char* name, ByteSpan code, ImageId& id) {
  StagedImage staged;
  staged.image->id = new_image_id();
  staged.image->name = name != nullptr ? name : "image " + std::to_string(staged.image->id);
  TRY(stage_image(instance.context.id, code, read_image_names, staged));
  TRY(resolve_staged(instance.context.id, staged));
  Scene& scene = *instance.scene;
  // No other thread knows the id yet.
  (void)scene.replace_image(staged.image->id, {}, {staged.image, staged.library}, own_entries_in(scene));
  id = staged.image->id;
  log(cudartLiteLogInfo, "scene \"%s\" loaded image \"%s\"", scene.name(), staged.image->name.c_str());
  return cudaSuccess;
}

cudaError_t remove_own_image(Instance& instance, ImageId id) {
  Scene& scene = *instance.scene;
  for (;;) {
    const Source source = scene.source(id);
    if (!source) return fail_unknown_image(scene, id);
    if (source.registered != kNoImage) {
      return fail(cudaErrorInvalidValue, "the image is part of %s, and cannot be removed", source.name().c_str());
    }
    TRY(finish_work_outside_captures());
    if (scene.replace_image(id, {source.own, scene.loaded_library(id)}, {}, own_entries_in(scene))) return cudaSuccess;
  }
}

cudaError_t uncover_symbol(Instance& instance, cudartLiteSymbolKind kind, const char* name) {
  Scene& scene = *instance.scene;
  const std::string mangled = mangle_variable(name);
  for (Source source = scene.source_after(0); source; source = scene.source_after(source.id())) {
    TRY(uncover_in_image(instance, source.id(), kind, mangled));
  }
  return cudaSuccess;
}

cudaError_t fail_unknown_image(const Scene& scene, ImageId id) {
  return fail(cudaErrorInvalidResourceHandle, "scene \"%s\" has no image %llu", scene.name(),
              static_cast<unsigned long long>(id));
}

}  // namespace cudart_lite_impl
