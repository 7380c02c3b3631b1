// What nvcc's objects have registered. Safe from any thread and in any order of static initialisation.
// It never calls the driver, and holds its lock only over its own tables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "cudart_lite/cudart_lite.h"

namespace cudart_lite_impl {

// Never reused, and larger for later images.
using ImageId = cudartLiteImage_t;
ImageId new_image_id();

struct Symbol {
  const void* key;   // the host address; for a managed variable, that of the pointer through which host code reaches it
  const char* name;  // mangled
  size_t size = 0;   // of a variable
  cudartLiteSymbolKind kind = cudartLiteSymbolKernel;
  bool managed = false;
  bool normalized_read = false;
  uint8_t reference_type = 0;  // a cudaTextureType or cudaSurfaceType
};

struct RegisteredImage;

// Keeps an image's code and names in memory: unregistering it waits for the pin. So never dlopen or dlclose under one.
class ImagePin {
 public:
  ImagePin() = default;
  explicit ImagePin(RegisteredImage& image);  // with the registry locked
  ImagePin(ImagePin&& other) noexcept : image_(std::exchange(other.image_, nullptr)) {}
  ImagePin& operator=(ImagePin&& other) noexcept;
  ~ImagePin();

  explicit operator bool() const { return image_ != nullptr; }
  ImageId id() const;
  const void* code() const;
  std::vector<Symbol> symbols() const;

 private:
  RegisteredImage* image_ = nullptr;
};

// Each of these gives an empty pin if there is no such image.
ImagePin pin_image(ImageId id);
ImagePin pin_image_after(ImageId id);
ImagePin pin_image_of_handle(void** handle);
// Of several images with this host address, the first registered. A managed variable is also found by its own address.
ImagePin pin_image_of_symbol(const void* key, Symbol& symbol);

// Points host code at a managed variable.
void set_managed_address(const Symbol& symbol, void* address);
// Points host code at zeroed host memory, if it points nowhere yet.
void set_managed_placeholder(const ImagePin& image, const Symbol& symbol);

// Whether a registration was lost for lack of memory.
bool registry_is_incomplete();

// Called when an image has left and nothing pins it, except at exit.
using ImageListener = void (*)(ImageId);
void set_image_listener(ImageListener listener);

// What the __cudaRegister* hooks do. They accept the null handle that a failed add_image() gives.
void** add_image(const void* code) noexcept;
void add_symbol(void** handle, const Symbol& symbol) noexcept;
void finish_image(void** handle) noexcept;
void remove_image(void** handle) noexcept;

}  // namespace cudart_lite_impl
