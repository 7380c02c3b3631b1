#include "registry/registry.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <memory>
#include <mutex>

#include "base/fork.h"
#include "base/global.h"

namespace cudart_lite_impl {

// An image's symbols lie close together, so a range check rules out most images, and registering needs no index.
class AddressRange {
 public:
  void add(const void* key) {
    first_ = std::min(first_, reinterpret_cast<uintptr_t>(key));
    last_ = std::max(last_, reinterpret_cast<uintptr_t>(key));
  }
  bool holds(const void* key) const {
    return reinterpret_cast<uintptr_t>(key) >= first_ && reinterpret_cast<uintptr_t>(key) <= last_;
  }

 private:
  uintptr_t first_ = UINTPTR_MAX;
  uintptr_t last_ = 0;
};

struct RegisteredImage {
  const void* code = nullptr;
  ImageId id = new_image_id();
  std::vector<Symbol> symbols;
  AddressRange kernels;
  AddressRange data;
  bool has_managed = false;
  int pins = 0;
  std::vector<std::unique_ptr<std::byte[]>> placeholders;
};

namespace {

using Images = std::vector<std::unique_ptr<RegisteredImage>>;

struct Registry {
  std::mutex mutex;
  std::condition_variable unpinned;
  Images images;  // in order of id

  void release() { images = Images(); }

  Images::iterator first_from(ImageId id) {
    return std::ranges::lower_bound(images, id, {}, [](const auto& image) { return image->id; });
  }
};

std::atomic<bool> incomplete{false};
std::atomic<ImageListener> image_listener{nullptr};

RegisteredImage& image_of(void** handle) { return *reinterpret_cast<RegisteredImage*>(handle); }
void*& managed_address(const Symbol& symbol) { return *static_cast<void**>(const_cast<void*>(symbol.key)); }

// Runs `change` on a registered image, under the lock.
template <class Change>
void change_image(void** handle, Change change) noexcept {
  if (handle == nullptr) return;
  try {
    const std::lock_guard lock(global<Registry>().mutex);
    change(image_of(handle));
  } catch (const std::exception&) {
    incomplete = true;
  }
}

}  // namespace

ImageId new_image_id() {
  static std::atomic<ImageId> last{0};
  return ++last;
}

ImagePin::ImagePin(RegisteredImage& image) : image_(&image) { ++image.pins; }

ImagePin& ImagePin::operator=(ImagePin&& other) noexcept {
  std::swap(image_, other.image_);
  return *this;
}

ImagePin::~ImagePin() {
  if (image_ == nullptr) return;
  Registry& registry = global<Registry>();
  const std::lock_guard lock(registry.mutex);
  if (--image_->pins == 0) registry.unpinned.notify_all();
}

ImageId ImagePin::id() const { return image_->id; }
const void* ImagePin::code() const { return image_->code; }

std::vector<Symbol> ImagePin::symbols() const {
  const std::lock_guard lock(global<Registry>().mutex);
  return image_->symbols;
}

ImagePin pin_image_after(ImageId id) {
  Registry& registry = global<Registry>();
  const std::lock_guard lock(registry.mutex);
  const auto found = registry.first_from(id + 1);
  return found != registry.images.end() ? ImagePin(**found) : ImagePin();
}

ImagePin pin_image(ImageId id) {
  ImagePin pin = pin_image_after(id - 1);
  return pin && pin.id() == id ? std::move(pin) : ImagePin();
}

ImagePin pin_image_of_handle(void** handle) {
  Registry& registry = global<Registry>();
  const std::lock_guard lock(registry.mutex);
  // The handle is compared and not read: a static destructor can pass one that has been unregistered.
  for (const auto& image : registry.images) {
    if (static_cast<void*>(image.get()) == handle) return ImagePin(*image);
  }
  return {};
}

ImagePin pin_image_of_symbol(const void* key, Symbol& symbol) {
  if (key == nullptr) return {};
  Registry& registry = global<Registry>();
  const std::lock_guard lock(registry.mutex);
  for (const auto& image : registry.images) {
    if (!image->kernels.holds(key) && !image->data.holds(key) && !image->has_managed) continue;
    for (const Symbol& candidate : image->symbols) {
      if (candidate.key != key && !(candidate.managed && managed_address(candidate) == key)) continue;
      symbol = candidate;
      return ImagePin(*image);
    }
  }
  return {};
}

void set_managed_address(const Symbol& symbol, void* address) {
  const std::lock_guard lock(global<Registry>().mutex);
  // Other threads may be following the pointer already.
  if (managed_address(symbol) != address) managed_address(symbol) = address;
}

void set_managed_placeholder(const ImagePin& image, const Symbol& symbol) {
  constexpr size_t kAlignment = 256;
  Registry& registry = global<Registry>();
  const std::lock_guard lock(registry.mutex);
  const auto owner = registry.first_from(image.id());
  if (managed_address(symbol) != nullptr || owner == registry.images.end() || (*owner)->id != image.id()) return;
  size_t space = symbol.size + kAlignment;
  void* memory = (*owner)->placeholders.emplace_back(std::make_unique<std::byte[]>(space)).get();
  managed_address(symbol) = std::align(kAlignment, symbol.size, memory, space);
}

bool registry_is_incomplete() { return incomplete; }

void set_image_listener(ImageListener listener) { image_listener = listener; }

void** add_image(const void* code) noexcept {
  if (is_forked_child()) return nullptr;
  try {
    Registry& registry = global<Registry>();
    const std::lock_guard lock(registry.mutex);
    RegisteredImage& image = *registry.images.emplace_back(std::make_unique<RegisteredImage>());
    image.code = code;
    return reinterpret_cast<void**>(&image);
  } catch (const std::exception&) {
    incomplete = true;
    return nullptr;
  }
}

void add_symbol(void** handle, const Symbol& symbol) noexcept {
  change_image(handle, [&](RegisteredImage& image) {
    constexpr size_t kFirstCapacity = 64;  // finish_image() gives back what is not used
    if (image.symbols.empty()) image.symbols.reserve(kFirstCapacity);
    image.symbols.push_back(symbol);
    (symbol.kind == cudartLiteSymbolKernel ? image.kernels : image.data).add(symbol.key);
    image.has_managed |= symbol.managed;
  });
}

void finish_image(void** handle) noexcept {
  change_image(handle, [](RegisteredImage& image) { image.symbols.shrink_to_fit(); });
}

void remove_image(void** handle) noexcept {
  // At exit the code stays mapped, and other threads or later destructors may still be using it.
  if (handle == nullptr || is_forked_child() || os::process_is_exiting()) return;
  Registry& registry = global<Registry>();
  std::unique_lock lock(registry.mutex);
  // Images leave in the reverse order of their coming.
  const auto found = std::find_if(registry.images.rbegin(), registry.images.rend(),
                                  [&](const auto& image) { return image.get() == &image_of(handle); });
  if (found == registry.images.rend()) return;
  const std::unique_ptr<RegisteredImage> image = std::move(*found);
  registry.images.erase(std::next(found).base());
  registry.unpinned.wait(lock, [&] { return image->pins == 0; });
  lock.unlock();
  if (const ImageListener listener = image_listener) listener(image->id);
}

}  // namespace cudart_lite_impl
