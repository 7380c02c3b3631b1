// One image as one scene has loaded it, and the symbols found in it so far.
#pragma once

#include <atomic>
#include <boost/container/flat_map.hpp>
#include <boost/container/small_vector.hpp>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "driver/context.h"
#include "registry/registry.h"
#include "scene/bindings.h"

namespace cudart_lite_impl {

class Library;

struct Parameter {
  uint32_t offset;
  uint32_t size;
  bool operator==(const Parameter&) const = default;
};
using Parameters = boost::container::small_vector<Parameter, 8>;

// What the driver has accepted in launches of one kernel. Frames record only what this covers.
struct ProvenShapes {
  std::atomic<uint64_t> stamp{0};  // the next three count only while this is the kernel's current one
  std::atomic<uint32_t> block{0};
  std::atomic<uint32_t> threads{0};
  std::atomic<uint32_t> shared_bytes{0};
  std::atomic<uint32_t> exact_count{0};
  std::atomic<uint64_t> exact[4]{};  // hashes of the latest launches that prove nothing about any other
};

inline constexpr int kUnknownCacheConfig = -1;

// A symbol in one scene and context. It lives as long as its library and its context.
struct Resolved {
  cudartLiteSymbolKind kind = cudartLiteSymbolKernel;
  CUfunction function = nullptr;
  std::atomic<CUkernel> kernel{nullptr};  // once Library::kernel_of() has given it
  std::atomic<uint64_t> serial{0};        // unlike a CUfunction never reused, and new after each change of settings
  std::atomic<int> cache_config{kUnknownCacheConfig};  // as last set, which the driver cannot tell
  Library* library = nullptr;
  std::atomic<bool> has_parameters{false};
  Parameters parameters;  // once Library::read_parameters() has succeeded
  ProvenShapes proven;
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
  Library() = default;
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library();

  // Called once, before the library is shared. Loads nothing into a context.
  cudaError_t load(const ImageCode& code);
  // Waits for running kernels. After an error it may be tried again.
  cudaError_t unload();
  CUlibrary handle() const { return handle_; }

  bool is_loaded_in(ContextId context);
  // These two load it into `context`, which is current.
  cudaError_t module_in(ContextId context, CUmodule& module);
  // Fails with cudaErrorSymbolNotFound if the code lacks the symbol.
  cudaError_t resolve(ContextId context, const Symbol& symbol, Resolved*& resolved);
  // The kernel as it stands for all contexts.
  cudaError_t kernel_of(Resolved& resolved, CUkernel& kernel) const;
  // Gives the kernel a new serial in every context.
  void note_new_settings(const Resolved& kernel);
  // Needs a 12.4 driver. It is left until somebody needs it, since it ends in a failed call that the driver logs.
  cudaError_t read_parameters(Resolved& kernel);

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

  CUlibrary handle_ = nullptr;
  std::atomic<bool> has_bindings_{false};
  std::mutex mutex_;
  boost::container::flat_map<ContextId, Module> modules_;
};

// Fills in the driver's object for the symbol of `resolved.kind` that has this name.
cudaError_t look_up_in_module(CUmodule module, const char* name, Resolved& resolved);

}  // namespace cudart_lite_impl
