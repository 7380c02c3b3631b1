#include "scene/library.h"

#include "base/exceptions.h"
#include "base/log.h"
#include "driver/captures.h"
#include "registry/may_print.h"
#include "scene/unloading.h"

namespace cudart_lite_impl {

cudaError_t look_up_in_module(CUmodule module, const char* name, Resolved& resolved) {
  switch (resolved.kind) {
    case cudartLiteSymbolKernel:
      return cu::ModuleGetFunction(&resolved.function, module, name);
    case cudartLiteSymbolVariable:
      return cu::ModuleGetGlobal(&resolved.address, &resolved.size, module, name);
    case cudartLiteSymbolTexture:
      return cu::ModuleGetTexRef(&resolved.reference.texture, module, name);
    case cudartLiteSymbolSurface:
      return cu::ModuleGetSurfRef(&resolved.reference.surface, module, name);
  }
  return fail(cudaErrorInvalidValue, "%d is not a kind of symbol", resolved.kind);
}

Library::~Library() {
  clean_up("unloading an image", [&] { return unload(); });
}

cudaError_t Library::load(const ImageCode& code) {
  CUlibrary loaded = nullptr;
  // This spares the driver a copy of the code.
  CUlibraryOption option = CU_LIBRARY_BINARY_IS_PRESERVED;
  void* value = reinterpret_cast<void*>(1);
  TRY(cu::LibraryLoadData(&loaded, code.get(), nullptr, nullptr, 0, &option, &value, code.is_permanent() ? 1 : 0));
  handle_ = loaded;
  may_omit_references_ = may_omit_unused_references(code.get());
  unread_code_ = code.get();
  // Any other may be gone later, and has just been copied anyway.
  if (!code.outlasts_us()) may_print();
  if (is_private_) load_ = ++private_loads;
  return cudaSuccess;
}

bool Library::may_print() {
  if (const void* code = unread_code_) {
    may_print_ = cudart_lite_impl::may_print(code);
    unread_code_ = nullptr;
  }
  return may_print_;
}

cudaError_t Library::unload() {
  if (handle_ == nullptr) return cudaSuccess;
  if (is_handed_out_) forget_host_code(handle_);
  const cudaError_t error = is_private_ ? unload_or_retire() : cu::LibraryUnload(handle_);
  if (error != cudaSuccess && !is_beyond_cleanup(error)) return error;
  handle_ = nullptr;
  return cudaSuccess;
}

cudaError_t Library::unload_or_retire() {
  const CaptureBar bar;
  if (bar.holds() && !anything_is_held()) return cu::LibraryUnload(handle_);
  TRY(retire());
  unload_retired_code();
  return cudaSuccess;
}

cudaError_t Library::retire() try {
  // Frames must be done with our symbols, as before an unload.
  const ChangeCount::Change change(code_unloads);
  const cudaError_t error = submit_frames_before({CallOrder::Reach::kAll, CallOrder::Waits::kNever});
  if (!is_beyond_cleanup(error)) TRY(error);

  RetiredCode code{handle_, load_, {}};
  const auto add = [&](const void* start, size_t size) {
    if (start != nullptr) code.parts.push_back({reinterpret_cast<uintptr_t>(start), size});
  };
  std::unique_lock lock(mutex_);
  for (const auto& [context, module] : modules_) {
    add(module.handle, 1);
    for (const auto& [key, symbol] : module.symbols) {
      add(symbol->function, 1);
      add(symbol->kernel, 1);
      add(to_pointer(symbol->address), symbol->size);
    }
  }
  lock.unlock();
  retire_code(std::move(code));
  return cudaSuccess;
} catch (const std::bad_alloc&) {
  return fail_from_exception();
}

bool Library::is_loaded_in(ContextId context) {
  const std::lock_guard lock(mutex_);
  return modules_.contains(context);
}

cudaError_t Library::module_in(ContextId context, CUmodule& module) {
  std::unique_lock lock(mutex_);
  if (const auto found = modules_.find(context); found != modules_.end() && found->second.handle != nullptr) {
    module = found->second.handle;
    return cudaSuccess;
  }
  lock.unlock();
  TRY(cu::LibraryGetModule(&module, handle_));
  lock.lock();
  modules_[context].handle = module;
  return cudaSuccess;
}

cudaError_t Library::look_up(ContextId context, Resolved& resolved) {
  // For a kernel this is quicker than through the module, which says better what is wrong.
  CUkernel kernel = nullptr;
  if (resolved.kind == cudartLiteSymbolKernel && !is_loaded_in(context) && kernel_of(resolved, kernel) == cudaSuccess &&
      cu::KernelGetFunction(&resolved.function, kernel) == cudaSuccess) {
    return cudaSuccess;
  }
  CUmodule module = nullptr;
  TRY(module_in(context, module));
  const cudaError_t error = look_up_in_module(module, resolved.name.c_str(), resolved);
  Reference& reference = resolved.reference;
  reference.is_omitted = error == cudaErrorSymbolNotFound && reference.has_host_struct && may_omit_references_;
  return reference.is_omitted ? cudaSuccess : error;
}

cudaError_t Library::resolve(ContextId context, const Symbol& symbol, Resolved*& resolved) {
  resolved = find(context, symbol.key);
  if (resolved != nullptr) return cudaSuccess;

  auto fresh = std::make_unique<Resolved>();
  fresh->kind = symbol.kind;
  fresh->library = this;
  fresh->key = symbol.key;
  fresh->name = symbol.name;
  fresh->reference = {.has_host_struct = symbol.reference_type != 0,
                      .type = symbol.reference_type,
                      .normalized_read = symbol.normalized_read};
  TRY(look_up(context, *fresh));

  const std::lock_guard lock(mutex_);
  resolved = modules_[context].symbols.try_emplace(symbol.key, std::move(fresh)).first->second.get();
  return cudaSuccess;
}

void Library::hand_out(const void* handle, CodeKind kind, ContextId context) {
  is_handed_out_ = true;
  if (kind == CodeKind::kModule) modules_are_handed_out = true;
  note_scene_code(handle_, {handle, kind, context});
}

Resolved* Library::find(ContextId context, const void* key) {
  const std::lock_guard lock(mutex_);
  const auto module = modules_.find(context);
  if (module == modules_.end()) return nullptr;
  const auto found = module->second.symbols.find(key);
  return found != module->second.symbols.end() ? found->second.get() : nullptr;
}

Resolved* Library::find_by_handle(const void* handle, std::optional<ContextId> context) {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, module] : modules_) {
    if (context.value_or(id) != id) continue;
    for (const auto& [key, resolved] : module.symbols) {
      if (resolved->function == handle || resolved->kernel == handle) return resolved.get();
    }
  }
  return nullptr;
}

cudaError_t Library::kernel_of(Resolved& resolved, CUkernel& kernel) const {
  TRY(cu::LibraryGetKernel(&kernel, handle_, resolved.name.c_str()));
  resolved.kernel = kernel;
  return cudaSuccess;
}

void Library::note_new_settings(const Resolved& kernel) {
  if (is_handed_out_) note_new_settings_in(handle_);
  const std::lock_guard lock(mutex_);
  for (const auto& [context, module] : modules_) {
    const auto found = module.symbols.find(kernel.key);
    if (found != module.symbols.end()) found->second->note_new_settings();
  }
}

void Library::forget_context(ContextId context) {
  const std::lock_guard lock(mutex_);
  modules_.erase(context);
}

std::shared_ptr<Binding> Library::binding_of(const Resolved& reference) {
  const std::lock_guard lock(mutex_);
  return reference.binding;
}

void Library::set_binding(Resolved& reference, std::shared_ptr<Binding> binding) {
  const std::lock_guard lock(mutex_);
  reference.binding.swap(binding);
  has_bindings_ = true;
  runtime_binds_references = true;
}

cudaError_t Library::refresh_bindings(ContextId context) {
  boost::container::small_vector<std::pair<const Reference*, std::shared_ptr<Binding>>, 8> bound;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [key, resolved] : modules_[context].symbols) {
      if (resolved->binding) bound.emplace_back(&resolved->reference, resolved->binding);
    }
  }
  for (const auto& [reference, binding] : bound) TRY(binding->refresh(*reference));
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
