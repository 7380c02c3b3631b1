#include "scene/scene.h"

#include <algorithm>

#include "base/log.h"
#include "base/os.h"
#include "base/settings.h"
#include "scene/load_errors.h"

namespace cudart_lite_impl {
namespace {

bool find_own_symbol(const OwnImage& image, const void* key, Symbol& symbol) {
  const auto found = std::ranges::find(image.symbols, key, &Symbol::key);
  if (found != image.symbols.end()) symbol = *found;
  return found != image.symbols.end();
}

void forget_handles(Instance& instance) {
  instance.driver_handles.clear();
  instance.own_handles.clear();
}

template <class Container>
void make_room_for_one(Container& container) {
  if (container.size() == container.capacity()) container.reserve(2 * container.size() + 1);
}

template <class Map>
typename Map::mapped_type value_at(const Map& map, ImageId id) {
  const auto found = map.find(id);
  return found != map.end() ? found->second : nullptr;
}

}  // namespace

bool Scene::close() {
  int none = 0;
  return entries_.compare_exchange_strong(none, kClosed);
}

std::shared_ptr<const OwnImage> Scene::own_image(ImageId id) {
  const std::lock_guard lock(mutex_);
  return value_at(own_images_, id);
}

Source Scene::source(ImageId id) { return {is_registered(id) ? id : kNoImage, own_image(id)}; }

Source Scene::source_after(ImageId id) {
  const ImageId registered = registered_image_after(id);
  const std::lock_guard lock(mutex_);
  const auto own = own_images_.upper_bound(id);
  if (own == own_images_.end() || (registered != kNoImage && registered < own->first)) return {registered, nullptr};
  return {registered == own->first ? registered : kNoImage, own->second};
}

Source Scene::source_of(const void* key, Symbol& symbol) {
  if (is_symbol_handle(key)) {
    const std::lock_guard lock(mutex_);
    for (const auto& [id, image] : own_images_) {
      if (find_own_symbol(*image, key, symbol)) return {is_registered(id) ? id : kNoImage, image};
    }
    return {};
  }
  Source found{image_of_symbol(key, symbol), nullptr};
  if (found) found.own = own_image(found.id());
  if (found.own) find_own_symbol(*found.own, symbol.key, symbol);
  return found;
}

bool Scene::has_hidden_symbols() {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(own_images_, [](const auto& image) { return !image.second->all_symbols_known; });
}

uint64_t Scene::edition_of_own_images() {
  const std::lock_guard lock(mutex_);
  return own_images_.empty() ? 0 : generation_.load();
}

std::shared_ptr<const SymbolIndex> Scene::kept_index() {
  const std::lock_guard lock(mutex_);
  return index_;
}

void Scene::keep_index(std::shared_ptr<const SymbolIndex> index) {
  const std::lock_guard lock(mutex_);
  index_.swap(index);
}

cudaError_t Scene::instance_in(const ContextRef& context, Instance*& instance) {
  if (!is_default() && context.handle != settings_.context.handle) {
    return fail(cudaErrorIllegalState, "scene \"%s\" belongs to another context than the current one", name());
  }
  instance = nullptr;
  visit_instance(context.id, [&](Instance& found) { instance = &found; });
  if (instance != nullptr) return cudaSuccess;

  drop_dead_instances();
  auto fresh = std::make_unique<Instance>();
  fresh->scene = this;
  fresh->context = context;
  fresh->checked = settings_.checked;
  fresh->allows_direct_launches = !settings_.checked && !settings_.own_stream;
  const std::lock_guard lock(mutex_);
  const auto raced = std::ranges::find(instances_, context.id, [](const auto& each) { return each->context.id; });
  instance = raced != instances_.end() ? raced->get() : instances_.emplace_back(std::move(fresh)).get();
  return cudaSuccess;
}

// A thread may still point at one of these, but compares context ids before it follows the pointer.
void Scene::drop_dead_instances() {
  std::vector<ContextRef> contexts;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& instance : instances_) contexts.push_back(instance->context);
  }
  for (const ContextRef& context : contexts) {
    if (context.is_alive()) continue;
    const std::lock_guard lock(mutex_);
    std::erase_if(instances_, [&](const auto& instance) { return instance->context.id == context.id; });
    for (const auto& [id, library] : libraries_) library->forget_context(context.id);
  }
}

cudaError_t Scene::resolve(Instance& instance, const void* key, cudartLiteSymbolKind kind, Demand demand,
                           Resolved*& resolved) {
  for (;;) {
    resolved = nullptr;
    const uint64_t generation = generation_;
    Symbol symbol{};
    const Source found = source_of(key, symbol);
    if (!found || symbol.kind != kind) return cudaSuccess;
    const cudaError_t error = load_symbol(instance.context.id, found, symbol, demand, resolved);
    const std::lock_guard lock(mutex_);
    if (generation != generation_) continue;
    if (error == cudaSuccess) instance.cache.insert(key, resolved);
    return error;
  }
}

cudaError_t Scene::load_symbol(ContextId context, const Source& source, const Symbol& symbol, Demand demand,
                               Resolved*& resolved) {
  std::shared_ptr<Library> library = loaded_library(source.id());
  if (library && (resolved = library->find(context, symbol.key)) != nullptr) return cudaSuccess;
  const bool needs_module = !library || !library->is_loaded_in(context);
  // The driver loads each kernel's code on its own, and the variables with the module.
  const bool loads = (needs_module || symbol.kind == cudartLiteSymbolKernel) && !(library && loads_eagerly());
  if (demand == Demand::kLazy && loads) TRY(apply_load_policy(symbol));

  cudaError_t error = library ? cudaSuccess : library_of(source, library);
  if (error == cudaSuccess) error = library->resolve(context, symbol, resolved);
  if (error != cudaSuccess) return explain_symbol_error(error, source, symbol);
  if (needs_module && log_enabled(cudartLiteLogInfo)) {
    log(cudartLiteLogInfo, "scene \"%s\" loaded an image of %s for %s", name(), source.name().c_str(),
        os::demangle(symbol.name).c_str());
  }
  return cudaSuccess;
}

cudaError_t Scene::apply_load_policy(const Symbol& symbol) {
  const cudartLiteLoadPolicy policy = load_policy_;
  if (policy == cudartLiteLoadAllow) return cudaSuccess;
  ++late_loads_;
  const std::string plain = os::demangle(symbol.name);
  if (policy == cudartLiteLoadRefuse) {
    return fail(cudaErrorNotPermitted, "scene \"%s\" refuses late loads, and %s was not prepared", name(),
                plain.c_str());
  }
  log(cudartLiteLogWarning, "scene \"%s\" is loading %s late, which can stall the GPU", name(), plain.c_str());
  return cudaSuccess;
}

cudaError_t Scene::library_of(const Source& source, std::shared_ptr<Library>& library) {
  library = loaded_library(source.id());
  if (library) return cudaSuccess;
  const auto fresh = std::make_shared<Library>(!is_default());
  const ImageCode code = source.code();
  if (code.get() == nullptr) return fail(cudaErrorSymbolNotFound, "its image has been unloaded");
  TRY(fresh->load(code));
  watch_for_exit_of(source.registered);

  const std::lock_guard lock(mutex_);
  if (source.registered != kNoImage && !is_registered(source.registered)) {
    return fail(cudaErrorSymbolNotFound, "its image has been unloaded");
  }
  const bool is_current = source.own == value_at(own_images_, source.id());
  library = is_current ? libraries_.try_emplace(source.id(), fresh).first->second : fresh;
  return cudaSuccess;
}

std::shared_ptr<Library> Scene::loaded_library(ImageId id) {
  const std::lock_guard lock(mutex_);
  return value_at(libraries_, id);
}

size_t Scene::loaded_count() {
  const std::lock_guard lock(mutex_);
  return libraries_.size();
}

Resolved* Scene::kernel_behind(const void* handle, std::optional<ContextId> context) {
  const std::lock_guard lock(mutex_);
  return kernel_behind_locked(handle, context);
}

Resolved* Scene::kernel_behind_locked(const void* handle, std::optional<ContextId> context) {
  for (const auto& [id, library] : libraries_) {
    if (Resolved* found = library->find_by_handle(handle, context)) return found;
  }
  return nullptr;
}

void Scene::note_driver_handle(Instance& instance, const void* handle) noexcept {
  // Handles come and go unseen, so they are all forgotten now and then.
  constexpr size_t kMostHandles = 16384;
  const std::lock_guard lock(mutex_);
  if (instance.driver_handles.size() == kMostHandles) forget_handles(instance);
  try {
    if (Resolved* own = kernel_behind_locked(handle, instance.context.id)) instance.own_handles.insert(handle, own);
    instance.driver_handles.insert(handle, &instance);
  } catch (const std::bad_alloc&) {
    return;  // the next launch searches again
  }
}

void Scene::forget_driver_handles() {
  const std::lock_guard lock(mutex_);
  for (const auto& instance : instances_) forget_handles(*instance);
}

void Scene::invalidate() {
  ++generation_;
  for (const auto& instance : instances_) {
    instance->cache.clear();
    forget_handles(*instance);
  }
}

bool Scene::replace_image(ImageId id, const ImageState& old, ImageState fresh, int own_entries) {
  std::vector<std::shared_ptr<Library>> unloading;
  const std::lock_guard lock(mutex_);
  if (old.own != value_at(own_images_, id) || old.library != value_at(libraries_, id)) return false;
  make_room_for_one(retired_);
  make_room_for_one(own_images_);
  make_room_for_one(libraries_);
  // Nothing below can fail.
  invalidate();
  if (old.library && old.library != fresh.library) retired_.push_back(old.library);
  own_images_.erase(id);
  libraries_.erase(id);
  if (fresh.own) own_images_.emplace(id, std::move(fresh.own));
  if (fresh.library) libraries_.emplace(id, std::move(fresh.library));
  // Counted only now: a thread that enters from here on cannot find the old library.
  if (has_only(own_entries)) unloading.swap(retired_);
  return true;
}

void Scene::keep_loaded(std::shared_ptr<Library> library) {
  const std::lock_guard lock(mutex_);
  kept_.push_back(std::move(library));
}

cudaError_t Scene::unload_all(int own_entries) {
  std::unique_lock lock(mutex_);
  retired_.reserve(retired_.size() + libraries_.size() + kept_.size());
  invalidate();
  for (auto& library : kept_) retired_.push_back(std::move(library));
  kept_.clear();
  for (auto& [id, library] : libraries_) retired_.push_back(std::move(library));
  libraries_.clear();
  const bool alone = has_only(own_entries);
  while (alone && !retired_.empty()) {
    const std::shared_ptr<Library> library = retired_.back();
    lock.unlock();
    TRY(library->unload());
    lock.lock();
    if (!retired_.empty() && retired_.back() == library) retired_.pop_back();
  }
  return cudaSuccess;
}

void Scene::drop_image(ImageId id) noexcept {
  std::shared_ptr<Library> unloading;
  const std::lock_guard lock(mutex_);
  const bool had_own = own_images_.erase(id) != 0;
  unloading = value_at(libraries_, id);
  libraries_.erase(id);
  if (unloading || had_own) invalidate();
}

}  // namespace cudart_lite_impl
