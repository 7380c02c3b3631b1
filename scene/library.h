// One image as one scene has loaded it, and the symbols found in it so far.
#pragma once

#include <atomic>
#include <boost/container/flat_map.hpp>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "driver/context.h"
#include "registry/registry.h"
#include "scene/bindings.h"
#include "scene/host_code.h"
#include "scene/kernel_record.h"

namespace cudart_lite_impl {

class Library;

// A symbol in one scene and context. It lives as long as its library and its context.
struct Resolved : KernelRecord {
  cudartLiteSymbolKind kind = cudartLiteSymbolKernel;
  std::atomic<CUkernel> kernel{nullptr};        // once Library::kernel_of() has given it
  std::atomic<uint32_t> cache_config_stamp{0};  // `cache_config` holds while setting_changes has this count
  std::atomic<CUfunc_cache> chosen_cache_config{CU_FUNC_CACHE_PREFER_NONE};  // never outdated, for a hot reload
  Library* library = nullptr;
  CUdeviceptr address = 0;
  size_t size = 0;
  Reference reference;
  std::shared_ptr<Binding> binding;  // guarded by the library
  const void* key = nullptr;
  std::string name;  // mangled
};

// Thread-safe. It calls the driver with no lock held.
class Library {
 public:
  // Graphs and captures keep a private one's code. The default scene's goes with its image, as in libcudart.
  explicit Library(bool is_private = true) : is_private_(is_private) {}
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library();

  // Called once, before the library is shared. Loads nothing into a context.
  cudaError_t load(const ImageCode& code);
  // Waits for running kernels, unless the code must stay: see unloading.h. After an error it may be tried again.
  cudaError_t unload();
  CUlibrary handle() const { return handle_; }
  // False only if none of its kernels calls printf. The first call may read all of the code.
  bool may_print();

  bool is_loaded_in(ContextId context);
  // These two load it into `context`, which is current.
  cudaError_t module_in(ContextId context, CUmodule& module);
  // Fails with cudaErrorSymbolNotFound if the code lacks the symbol, unless that is Reference::is_omitted.
  cudaError_t resolve(ContextId context, const Symbol& symbol, Resolved*& resolved);
  // The kernel as it stands for all contexts.
  cudaError_t kernel_of(Resolved& resolved, CUkernel& kernel) const;
  // Gives the kernel a new serial in every context.
  void note_new_settings(const Resolved& kernel);
  // Call it as the host is given a handle from this library, so that frames can record what the host launches with it.
  void hand_out(const void* handle, CodeKind kind, ContextId context = kNoContext);

  Resolved* find(ContextId context, const void* key);
  // By a CUfunction, or a CUkernel that kernel_of() has given.
  Resolved* find_by_handle(const void* handle, std::optional<ContextId> context);
  void forget_context(ContextId context);

  bool has_bindings() const { return has_bindings_.load(std::memory_order_relaxed); }
  std::shared_ptr<Binding> binding_of(const Resolved& reference);
  void set_binding(Resolved& reference, std::shared_ptr<Binding> binding);
  cudaError_t refresh_bindings(ContextId context);

 private:
  struct Module {
    CUmodule handle = nullptr;  // null until somebody needs it
    boost::container::flat_map<const void*, std::unique_ptr<Resolved>> symbols;
  };

  cudaError_t look_up(ContextId context, Resolved& resolved);
  cudaError_t unload_or_retire();
  cudaError_t retire();

  const bool is_private_;
  uint64_t load_ = 0;  // its place in private_loads
  CUlibrary handle_ = nullptr;
  bool may_omit_references_ = false;
  std::atomic<const void*> unread_code_{nullptr};  // until `may_print_` is known
  std::atomic<bool> may_print_{true};
  std::atomic<bool> has_bindings_{false};
  std::atomic<bool> is_handed_out_{false};
  std::mutex mutex_;
  boost::container::flat_map<ContextId, Module> modules_;
};

// Fills in the driver's object for the symbol of `resolved.kind` that has this name.
cudaError_t look_up_in_module(CUmodule module, const char* name, Resolved& resolved);

}  // namespace cudart_lite_impl
