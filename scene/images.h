// Images that come as bytes at run time. The thread must be inside the instance's scene.
// An edit holds no lock. It starts again if another thread has changed the image meanwhile.
#pragma once

#include "registry/image_names.h"
#include "scene/scene.h"

namespace cudart_lite_impl {

// Code that is loaded into the current context, and that the scene does not use yet.
struct StagedImage {
  std::shared_ptr<OwnImage> image = std::make_shared<OwnImage>();
  std::shared_ptr<Library> library = std::make_shared<Library>();
  CUmodule module = nullptr;
};

using NameReader = ImageNames (*)(ByteSpan image);

// Copies and loads `code`, and gives each of its symbols a new handle.
cudaError_t stage_image(ContextId context, ByteSpan code, NameReader read_names, StagedImage& staged);
// Resolves every symbol that the code has, so that nothing loads later.
cudaError_t resolve_staged(ContextId context, const StagedImage& staged);

cudaError_t add_own_image(Instance& instance, const char* name, ByteSpan code, ImageId& id);
cudaError_t remove_own_image(Instance& instance, ImageId id);

// Compressed code does not show its variables and references, so this asks the driver for one by its full name.
// If some image has it, the scene lists it from now on.
cudaError_t uncover_symbol(Instance& instance, cudartLiteSymbolKind kind, const char* name);

cudaError_t fail_unknown_image(const Scene& scene, ImageId id);

}  // namespace cudart_lite_impl
