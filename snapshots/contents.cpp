#include "snapshots/contents.h"

#include <algorithm>

#include "textures/array_shape.h"

namespace cudart_lite_impl {
namespace {

// Such an image can never run here, and so has no state.
bool says_image_cannot_load(cudaError_t error) {
  return error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidPtx ||
         error == cudaErrorUnsupportedPtxVersion || error == cudaErrorInvalidKernelImage ||
         error == cudaErrorInvalidSource || error == cudaErrorJitCompilerNotFound ||
         error == cudaErrorJitCompilationDisabled;
}

std::shared_ptr<Library> library_loaded_here(const SceneOnStream& place, ImageId id) {
  std::shared_ptr<Library> library = place.scene.loaded_library(id);
  return library && library->is_loaded_in(place.context.id) ? library : nullptr;
}

cudaError_t fail_as_compressed(const Source& source) {
  return fail(cudaErrorNotSupported,
              "an image of %s is all compressed, which hides its variables; build it with nvcc --no-compress",
              source.name().c_str());
}

}  // namespace

// An image that loads after the save could not be given its initial values again, so each loads now. One that hides
// its variables does not, and is in the way only of a scene that uses it.
cudaError_t Contents::add_image(const SceneOnStream& place, const Source& source, const Image* earlier) {
  std::shared_ptr<Library> library = library_loaded_here(place, source.id());
  if (earlier != nullptr && (earlier->variables ? library && earlier->library.lock() == library : !library)) {
    images_.push_back(*earlier);
    return cudaSuccess;
  }
  Image& image = images_.emplace_back(Image{source.id(), {}, nullptr});
  if (!shows_all_variables(source)) return library ? fail_as_compressed(source) : cudaSuccess;
  CUmodule module = nullptr;
  cudaError_t error = place.scene.library_of(source, library);
  if (error == cudaSuccess) error = library->module_in(place.context.id, module);
  if (error != cudaSuccess) return says_image_cannot_load(error) ? cudaSuccess : error;
  const auto variables = std::make_shared<ImageVariables>();
  TRY(find_variables(module, source, *variables));
  image.library = library;
  image.variables = variables;
  return cudaSuccess;
}

cudaError_t Contents::describe_code(const SceneOnStream& place, const Contents& earlier) {
  scene_ = place.scene.settings().handle;
  context_ = place.context.id;
  images_.clear();
  const bool is_same_scene = earlier.scene_ == scene_ && earlier.context_ == context_;
  auto known = is_same_scene ? earlier.images_.begin() : earlier.images_.end();
  for (Source source = place.scene.source_after(0); source; source = place.scene.source_after(source.id())) {
    while (known != earlier.images_.end() && known->id < source.id()) ++known;
    TRY(add_image(place, source, known != earlier.images_.end() && known->id == source.id() ? &*known : nullptr));
  }
  return cudaSuccess;
}

void Contents::add_linear(CUdeviceptr address, size_t bytes, uint64_t serial, bool is_local) {
  constexpr size_t kWidestUnit = 16;
  const size_t offset = round_up(end_offset_, kWidestUnit) + address % kWidestUnit;
  linear_parts_.push_back({address, bytes, offset, serial, is_local});
  end_offset_ = offset + bytes;
}

cudaError_t Contents::add_array(CUarray array, const Storage& storage) {
  ArrayShape shape;
  TRY(find_array_shape(array, shape));
  if (shape.format.reads == Reads::kPlanes) {
    for (const unsigned number : {0, 1}) {
      CUarray plane = nullptr;
      TRY(cu::ArrayGetPlane(&plane, array, number));
      TRY(add_array(plane, storage));
    }
    return cudaSuccess;
  }
  ArrayPart part{array, shape.row_bytes(), shape.format.blocks(std::max<size_t>(shape.descriptor.Height, 1)),
                 std::max<size_t>(shape.descriptor.Depth, 1), 0};
  const size_t bytes = part.row_bytes * part.rows * part.slices;
  part.offset = storage.offset_of_whole(round_up(end_offset_, kStorageAlignment), bytes);
  array_parts_.push_back(part);
  end_offset_ = part.offset + bytes;
  return cudaSuccess;
}

// The driver does not tell the number of levels, but the size that was counted does.
cudaError_t Contents::add_levels(const CountedMemory& mipmap, const Storage& storage) {
  const auto handle = static_cast<CUmipmappedArray>(const_cast<void*>(mipmap.handle));
  ArrayShape shape;
  TRY(find_array_shape(handle, shape));
  for (unsigned level = 0; level == 0 || shape.bytes(level) < mipmap.bytes; ++level) {
    CUarray array = nullptr;
    TRY(cu::MipmappedArrayGetLevel(&array, handle, level));
    TRY(add_array(array, storage));
  }
  return cudaSuccess;
}

cudaError_t Contents::add_memory(const CountedMemory& memory, const Storage& storage) {
  if (memory.kind != cudartLiteAllocationArray && memory.kind != cudartLiteAllocationMipmappedArray) {
    add_linear(to_device_pointer(memory.handle), memory.bytes, memory.serial,
               memory.is_local && memory.context.id == context_);
    return cudaSuccess;
  }
  if (memory.bytes == 0 || memory.context.id != context_) {
    return fail(cudaErrorNotSupported, "array %p %s; leave it out with cudartLiteSceneSetAllocationSaved",
                memory.handle,
                memory.bytes == 0 ? "has its memory mapped in by the program" : "belongs to another context");
  }
  if (memory.kind == cudartLiteAllocationMipmappedArray) return add_levels(memory, storage);
  return add_array(static_cast<CUarray>(const_cast<void*>(memory.handle)), storage);
}

cudaError_t Contents::describe_memory(const SceneOnStream& place, const Storage& storage) {
  linear_parts_.clear();
  array_parts_.clear();
  end_offset_ = 0;
  for (const Image& image : images_) {
    if (!image.variables) continue;
    for (const ImageVariable& variable : image.variables->all) add_linear(variable.address, variable.bytes, 0, true);
  }
  list_memory(*place.scene.settings().account, memory_);
  std::erase_if(memory_, [](const CountedMemory& memory) { return !memory.is_saved; });
  for (const CountedMemory& memory : memory_) TRY(add_memory(memory, storage));
  return cudaSuccess;
}

void Contents::reserve_for(const Contents& other) {
  images_.reserve(other.images_.capacity());
  memory_.reserve(other.memory_.capacity());
  linear_parts_.reserve(other.linear_parts_.capacity());
  array_parts_.reserve(other.array_parts_.capacity());
}

cudaError_t Contents::check_code(const SceneOnStream& place) const {
  for (const Image& image : images_) {
    const std::shared_ptr<Library> library = library_loaded_here(place, image.id);
    if (image.variables ? library && library == image.library.lock() : !library) continue;
    const Source source = place.scene.source(image.id);
    if (!image.variables && !shows_all_variables(source)) return fail_as_compressed(source);
    return fail(cudaErrorIllegalState, "since the save, %s%s has been reloaded, removed or reset",
                source ? "an image of " : "an image", source ? source.name().c_str() : "");
  }
  return cudaSuccess;
}

cudaError_t Contents::check_against(const SceneOnStream& place, const std::vector<CountedMemory>& now) const {
  if (scene_ != place.scene.settings().handle)
    return fail(cudaErrorInvalidValue, "the snapshot is of another scene than \"%s\"", place.scene.name());
  if (context_ != place.context.id) return fail(cudaErrorIllegalState, "the context has been reset since the save");
  TRY(check_code(place));
  auto living = now.begin();
  for (const CountedMemory& saved : memory_) {
    while (living != now.end() && living->serial < saved.serial) ++living;
    if (living != now.end() && living->serial == saved.serial) continue;
    return fail(cudaErrorIllegalState, "the %zu bytes at %p have been freed since the save", saved.bytes, saved.handle);
  }
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
