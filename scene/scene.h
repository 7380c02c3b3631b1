// A scene: one private, lazily loaded instance of the program's device code.
#pragma once

#include <array>
#include <atomic>
#include <boost/container/flat_map.hpp>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "scene/address_cache.h"
#include "scene/library.h"
#include "scene/source.h"

namespace cudart_lite_impl {

class OwnStream;
class Scene;
class SymbolIndex;
struct Account;

// The last few kernels launched, for the message about a fault. Threads that race may lose an entry.
struct LaunchHistory {
  static constexpr uint32_t kLength = 8;
  struct Entry {
    std::atomic<const void*> key{nullptr};
    std::atomic<uint64_t> scene_switch{0};  // orders the entries of different scenes
  };
  std::atomic<uint32_t> count{0};
  std::array<Entry, kLength> entries;
};

// A scene in one context. It lives as long as both.
struct Instance {
  Scene* scene = nullptr;
  ContextRef context;
  bool checked = false;
  bool allows_direct_launches = true;
  AddressCache<Resolved> cache;
  AddressCache<Instance> driver_handles;  // those that the driver has launched here
  AddressCache<Resolved> own_handles;     // those of them that are this scene's kernels
  LaunchHistory history;
};

// What never changes about a scene. The default scene has no handle, context or account.
struct SceneSettings {
  cudartLiteScene_t handle = nullptr;
  std::string name;
  ContextRef context;
  CUdevice device = 0;
  int primary_of = -1;  // the device whose primary context that is; such a scene outlives a reset
  bool checked = false;
  std::shared_ptr<Account> account;
  std::shared_ptr<OwnStream> own_stream{};  // null if its stream 0 is the context's
};

// What a scene has under one image's id. Either may be null.
struct ImageState {
  std::shared_ptr<const OwnImage> own;
  std::shared_ptr<Library> library;
};

// Whether a load was asked for, or is the side effect of a launch or symbol call and so falls under the load policy.
enum class Demand { kExplicit, kLazy };

// Thread-safe. It calls neither the driver nor the host with its lock held.
class Scene {
 public:
  explicit Scene(SceneSettings settings) : settings_(std::move(settings)) {}

  const SceneSettings& settings() const { return settings_; }
  const char* name() const { return settings_.name.c_str(); }
  bool is_default() const { return settings_.handle == nullptr; }

  // Each gives an empty source if there is no such image.
  Source source(ImageId id);
  Source source_after(ImageId id);
  Source source_of(const void* key, Symbol& symbol);

  // Whether some image of its own does not show all its symbols.
  bool has_hidden_symbols();
  // The same for all scenes that have only the registered images. Otherwise it changes whenever the scene's own do.
  uint64_t edition_of_own_images();
  // Keeps an index for the catalog, which checks that it is current.
  std::shared_ptr<const SymbolIndex> kept_index();
  void keep_index(std::shared_ptr<const SymbolIndex> index);

  // Fails if the scene belongs to another context.
  cudaError_t instance_in(const ContextRef& context, Instance*& instance);
  // Loads into the instance's context, which is current. `resolved` is null if no symbol of this kind has the key.
  cudaError_t resolve(Instance& instance, const void* key, cudartLiteSymbolKind kind, Demand demand,
                      Resolved*& resolved);
  // The same for a symbol that is already found, and without entering it in an instance's cache.
  cudaError_t load_symbol(ContextId context, const Source& source, const Symbol& symbol, Demand demand,
                          Resolved*& resolved);
  // The image's library, created if need be.
  cudaError_t library_of(const Source& source, std::shared_ptr<Library>& library);
  std::shared_ptr<Library> loaded_library(ImageId id);
  size_t loaded_count();
  // The kernel behind a CUfunction or cudaKernel_t that this scene gave out, or null.
  Resolved* kernel_behind(const void* handle, std::optional<ContextId> context);

  // Spares later launches of a CUfunction or cudaKernel_t the search of the registry.
  void note_driver_handle(Instance& instance, const void* handle) noexcept;
  void forget_driver_handles();

  // Puts `fresh` in the place of what the scene has under `id`, unless another thread has changed that from `old`.
  // Threads that are inside could be using the old library, so it is kept until later unless all entries are the
  // caller's `own_entries`.
  [[nodiscard]] bool replace_image(ImageId id, const ImageState& old, ImageState fresh, int own_entries);
  // Keeps a library past its replacement, until unload_all().
  void keep_loaded(std::shared_ptr<Library> library);
  // Unloads every library, under the same rule. After an error it may be tried again.
  cudaError_t unload_all(int own_entries);
  // For an image that has been unregistered.
  void drop_image(ImageId id) noexcept;

  // Calls `visit(instance)` under the scene's lock, if the scene has one in this context.
  template <class Visit>
  void visit_instance(ContextId context, Visit visit) {
    const std::lock_guard lock(mutex_);
    for (const auto& instance : instances_) {
      if (instance->context.id == context) visit(*instance);
    }
  }

  // Counts a thread's entry, until leave(). The table's lock keeps this apart from close().
  void enter() { ++entries_; }
  void leave() { --entries_; }
  bool is_entered() const { return entries_ > 0; }
  // Keeps every thread out, until reopen(). Returns false if one is inside, or it is closed already.
  [[nodiscard]] bool close();
  void reopen() { entries_ = 0; }
  bool is_closed() const { return entries_ == kClosed; }

  void set_load_policy(cudartLiteLoadPolicy policy) { load_policy_ = policy; }
  size_t late_loads() const { return late_loads_; }

 private:
  static constexpr int kClosed = -1;

  bool has_only(int own_entries) const { return entries_ == own_entries || is_closed(); }
  cudaError_t apply_load_policy(const Symbol& symbol);
  std::shared_ptr<const OwnImage> own_image(ImageId id);
  Resolved* kernel_behind_locked(const void* handle, std::optional<ContextId> context);
  void drop_dead_instances();
  void invalidate();

  const SceneSettings settings_;
  std::atomic<int> entries_{0};  // unmatched pushes on all threads, or kClosed
  std::atomic<cudartLiteLoadPolicy> load_policy_{cudartLiteLoadAllow};
  std::atomic<size_t> late_loads_{0};
  std::mutex mutex_;
  std::atomic<uint64_t> generation_{0};  // changes whenever a library goes
  std::vector<std::unique_ptr<Instance>> instances_;
  boost::container::flat_map<ImageId, std::shared_ptr<const OwnImage>> own_images_;
  boost::container::flat_map<ImageId, std::shared_ptr<Library>> libraries_;
  std::vector<std::shared_ptr<Library>> retired_;
  std::vector<std::shared_ptr<Library>> kept_;
  std::shared_ptr<const SymbolIndex> index_;
};

}  // namespace cudart_lite_impl
