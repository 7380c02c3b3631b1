// Sparse and deferred-mapping arrays.
// needs-gpu: the simulator has no arrays without memory of their own
#include "tests/conformance/arrays.h"
#include "tests/conformance/cases.h"

static void show(const cudaArraySparseProperties& properties) {
  MACHINE_VALUE(properties.tileExtent.width);
  MACHINE_VALUE(properties.tileExtent.height);
  MACHINE_VALUE(properties.tileExtent.depth);
  MACHINE_VALUE(properties.miptailFirstLevel);
  MACHINE_VALUE(properties.miptailSize);
  MACHINE_VALUE(properties.flags);
}

CASE(sparse) {
  cudaArray_t array = nullptr;
  cudaMipmappedArray_t mipmap = nullptr;
  cudaArraySparseProperties properties = {};
  SHOW(cudaMallocArray(&array, &kByte4, 512, 256, cudaArraySparse));
  SHOW(cudaArrayGetSparseProperties(&properties, array));
  show(properties);
  SHOW(cudaMallocMipmappedArray(&mipmap, &kFloat4, {512, 256, 3}, 8, cudaArraySparse | cudaArrayLayered));
  SHOW(cudaMipmappedArrayGetSparseProperties(&properties, mipmap));
  show(properties);
  SHOW(cudaFreeArray(array));
  SHOW(cudaFreeMipmappedArray(mipmap));
}

CASE(deferred_mapping) {
  cudaArray_t array = nullptr;
  cudaMipmappedArray_t mipmap = nullptr;
  cudaArrayMemoryRequirements needs = {};
  unsigned flags = 0;
  SHOW(cudaMalloc3DArray(&array, &kByte4, {100, 50, 7}, cudaArrayDeferredMapping));
  SHOW(cudaArrayGetInfo(nullptr, nullptr, &flags, array));
  VALUE(flags);
  SHOW(cudaArrayGetMemoryRequirements(&needs, array, 0));
  MACHINE_VALUE(needs.size);
  MACHINE_VALUE(needs.alignment);
  SHOW(cudaMallocMipmappedArray(&mipmap, &kFloat4, {512, 256, 0}, 8, cudaArrayDeferredMapping));
  SHOW(cudaMipmappedArrayGetMemoryRequirements(&needs, mipmap, 0));
  MACHINE_VALUE(needs.size);
  MACHINE_VALUE(needs.alignment);
  SHOW(cudaFreeArray(array));
  SHOW(cudaFreeMipmappedArray(mipmap));
}
