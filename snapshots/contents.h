// What a snapshot holds of a scene, and whether the scene still has it.
#pragma once

#include "scene/scene.h"
#include "scene/variables.h"
#include "snapshots/storage.h"

namespace cudart_lite_impl {

// The context is the scene's, and is current.
struct SceneOnStream {
  Scene& scene;
  ContextRef context;
  CUstream stream;
};

// A variable or an allocation.
struct LinearPart {
  CUdeviceptr address;
  size_t bytes;
  size_t offset;    // in the storage; aligned as `address` is
  uint64_t serial;  // 0 for a variable
  bool is_local;    // the context's kernels reach it
};

// An array, or one of its levels or planes. Its rows lie packed in one block of the storage.
struct ArrayPart {
  CUarray array;
  size_t row_bytes;
  size_t rows;
  size_t slices;
  size_t offset;
};

// Vectors keep their room, so describing the same scene again allocates nothing.
class Contents {
 public:
  // Lists the scene's variables, and loads its images for that. It reuses what `earlier` knows of them.
  cudaError_t describe_code(const SceneOnStream& place, const Contents& earlier);
  // Then adds its allocations, and gives each part its offset.
  cudaError_t describe_memory(const SceneOnStream& place, const Storage& storage);
  // `now` is what list_memory() gives.
  cudaError_t check_against(const SceneOnStream& place, const std::vector<CountedMemory>& now) const;

  void reserve_for(const Contents& other);

  const std::vector<LinearPart>& linear_parts() const { return linear_parts_; }
  const std::vector<ArrayPart>& array_parts() const { return array_parts_; }
  size_t end_offset() const { return end_offset_; }

 private:
  struct Image {
    ImageId id;
    std::weak_ptr<Library> library;
    std::shared_ptr<const ImageVariables> variables;  // null if it was left unloaded
  };

  cudaError_t add_image(const SceneOnStream& place, const Source& source, const Image* earlier);
  void add_linear(CUdeviceptr address, size_t bytes, uint64_t serial, bool is_local);
  cudaError_t add_array(CUarray array, const Storage& storage);
  cudaError_t add_levels(const CountedMemory& mipmap, const Storage& storage);
  cudaError_t add_memory(const CountedMemory& memory, const Storage& storage);
  cudaError_t check_code(const SceneOnStream& place) const;

  cudartLiteScene_t scene_ = nullptr;
  ContextId context_ = kNoContext;
  std::vector<Image> images_;          // by id
  std::vector<CountedMemory> memory_;  // by serial
  std::vector<LinearPart> linear_parts_;
  std::vector<ArrayPart> array_parts_;
  size_t end_offset_ = 0;
};

}  // namespace cudart_lite_impl
