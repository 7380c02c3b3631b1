// What nvcc's objects have registered. Safe from any thread and in any order of static initialisation.
// An image's memory is read only under the registry's lock, and callers get copies. So an image can leave at any time,
// and dlclose never waits for the driver or for the host's callbacks.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "cudart_lite/cudart_lite.h"
#include "registry/image_code.h"

namespace cudart_lite_impl {

// Never reused, and larger for later images.
using ImageId = cudartLiteImage_t;
inline constexpr ImageId kNoImage = 0;
ImageId new_image_id();

template <class Name>
struct BasicSymbol {
  const void* key = nullptr;  // the host address; for a managed variable, that of the pointer that host code follows
  Name name{};                // mangled
  size_t size = 0;            // of a variable
  cudartLiteSymbolKind kind = cudartLiteSymbolKernel;
  bool managed = false;
  bool normalized_read = false;
  uint8_t reference_type = 0;  // a cudaTextureType or cudaSurfaceType
};
using Symbol = BasicSymbol<std::string>;
// Its name lies in the image's own module.
using SymbolRecord = BasicSymbol<const char*>;

// Each of these gives kNoImage if there is none.
ImageId registered_image_after(ImageId id);
ImageId newest_registered_image();
ImageId image_of_handle(void** handle);
// Of several images with this host address, the first registered. A managed variable is also found by its own address.
ImageId image_of_symbol(const void* key, Symbol& symbol);

// Changes whenever an image or symbol comes or goes.
uint64_t registry_edition();

bool is_registered(ImageId id);
// Each of these gives an empty result for an image that has left.
std::vector<Symbol> symbols_of(ImageId id);
std::string file_of(ImageId id);
ImageCode code_of(ImageId id);

// From now on, the image's unregistration at exit is told from a dlclose.
void watch_for_exit_of(ImageId id);

// Points host code at a managed variable.
void set_managed_address(ImageId id, const Symbol& symbol, void* address);
// Points host code at zeroed host memory, if it points nowhere yet.
void set_managed_placeholder(ImageId id, const Symbol& symbol);

// Set by each new image.
inline std::atomic<bool> has_new_images{false};
// Clears that, unless an image has come after `newest`.
void note_images_seen(ImageId newest);

// The first image from a toolkit whose major version is above `major`, and that version.
ImageId image_from_toolkit_above(int major, int& its_major);
// The kernels of our own module whose host functions the dynamic linker took from another library.
std::vector<std::string> interposed_kernels();
// Whether a registration was lost for lack of memory.
bool registry_is_incomplete();

// Called with no lock held when an image has left, except at exit.
using ImageListener = void (*)(ImageId);
void set_image_listener(ImageListener listener);

// What the __cudaRegister* hooks do. They accept the null handle that a failed add_image() gives.
void** add_image(const void* code) noexcept;
void add_symbol(void** handle, const SymbolRecord& symbol) noexcept;
void finish_image(void** handle) noexcept;
void remove_image(void** handle) noexcept;

}  // namespace cudart_lite_impl
