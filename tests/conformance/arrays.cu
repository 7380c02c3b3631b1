// Making, describing and freeing arrays and mipmapped arrays.
#include "tests/conformance/arrays.h"
#include "tests/conformance/cases.h"

static void describe(cudaArray_t array) {
  cudaChannelFormatDesc format = {};
  cudaExtent size = {};
  unsigned flags = 0;
  const char* result = brief(cudaArrayGetInfo(&format, &size, &flags, array));
  printf(" [%s: %s, %zu x %zu x %zu, flags %#x]", result, text(format).c_str(), size.width, size.height, size.depth,
         flags);
}

// Prints the result of an allocation into `array`, which it frees.
static void report(cudaError_t result, const cudaArray_t& array) {
  printf(" %s", brief(result));
  if (result != cudaSuccess) return;
  if (array == nullptr) return void(printf(" (null)"));
  describe(array);
  cudaFreeArray(array);
}

CASE(channel_descriptors) {
  puts(text(cudaCreateChannelDesc(1, -2, 3, 4, static_cast<cudaChannelFormatKind>(60))).c_str());
  puts(text(cudaCreateChannelDesc<ushort2>()).c_str());
}

CASE(formats) {
  for (const cudaChannelFormatDesc& format : every_format()) {
    cudaArray_t array = nullptr;
    cudaChannelFormatDesc back = {};
    const cudaError_t result = cudaMallocArray(&array, &format, 16, 8);
    printf("%s:", text(format).c_str());
    if (result == cudaSuccess) printf(" %s", brief(cudaGetChannelDesc(&back, array)));
    printf(" %s", text(back).c_str());
    report(result, array);
    puts("");
  }
}

// Which bit counts each kind accepts.
CASE(format_bits) {
  const int bits[][4] = {{0, 0, 0, 0},    {8, 0, 0, 0},     {8, 8, 0, 0},    {8, 8, 8, 0},     {8, 8, 8, 8},
                         {16, 0, 0, 0},   {16, 16, 0, 0},   {16, 16, 16, 0}, {16, 16, 16, 16}, {32, 0, 0, 0},
                         {32, 32, 32, 0}, {32, 32, 32, 32}, {64, 0, 0, 0},   {8, 16, 0, 0},    {8, 0, 8, 0},
                         {0, 8, 0, 0},    {8, 8, 0, 8},     {8, 0, 0, 8},    {8, 8, 8, 16},    {7, 0, 0, 0},
                         {-8, 0, 0, 0},   {8, -8, 0, 0},    {24, 0, 0, 0}};
  for (int kind = 0; kind <= 30; ++kind) {
    printf("kind %d:", kind);
    for (const auto& b : bits) {
      const cudaChannelFormatDesc format = {b[0], b[1], b[2], b[3], static_cast<cudaChannelFormatKind>(kind)};
      cudaArray_t array = nullptr;
      const cudaError_t result = cudaMallocArray(&array, &format, 8, 8);
      printf(" %d", result);
      if (result == cudaSuccess) cudaFreeArray(array);
    }
    puts("");
  }
  cudaGetLastError();
}

static const cudaExtent kShapes[] = {{0, 0, 0}, {0, 4, 0}, {0, 4, 4},  {8, 0, 0}, {8, 4, 0}, {8, 0, 3},
                                     {8, 4, 3}, {8, 8, 6}, {8, 8, 12}, {8, 4, 6}, {8, 8, 7}, {8, 8, 0}};

CASE(shapes_and_flags) {
  for (unsigned flags : {0, 1, 2, 3, 4, 5, 6, 8, 9, 10, 12, 0x10, 0x20, 0x1000}) {
    printf("flags %#x:", flags);
    for (const cudaExtent& shape : kShapes) {
      cudaArray_t array = nullptr;
      const cudaError_t result = cudaMalloc3DArray(&array, &kFloat1, shape, flags);
      printf(" %s", brief(result));
      if (result == cudaSuccess) cudaFreeArray(array);
    }
    printf("\n  mipmapped:");
    for (const cudaExtent& shape : kShapes) {
      cudaMipmappedArray_t mipmap = nullptr;
      const cudaError_t result = cudaMallocMipmappedArray(&mipmap, &kFloat1, shape, 2, flags);
      printf(" %s", brief(result));
      if (result == cudaSuccess) cudaFreeMipmappedArray(mipmap);
    }
    for (size_t height : {0, 4}) {
      cudaArray_t array = nullptr;
      printf("\n  height %zu:", height);
      report(cudaMallocArray(&array, &kFloat1, 8, height, flags), array);
    }
    puts("");
  }
}

CASE(described_shapes) {
  const std::pair<cudaExtent, unsigned> shapes[] = {{{5, 3, 2}, 0},       {{5, 0, 2}, 1},
                                                    {{5, 3, 2}, 3},       {{5, 5, 6}, 4},
                                                    {{5, 5, 18}, 5},      {{1 << 20, 0, 0}, 0},
                                                    {{1, 1 << 20, 0}, 0}, {{1, 1, 1 << 20}, 0},
                                                    {{1, 1, 4096}, 1},    {{size_t{1} << 40, 1, 0}, 0}};
  for (const auto& [shape, flags] : shapes) {
    cudaArray_t array = nullptr;
    report(cudaMalloc3DArray(&array, &kByte4, shape, flags), array);
    puts("");
  }
  cudaArray_t array = nullptr;
  report(cudaMalloc3DArray(&array, &kFloat4, {16384, 16384, 16384}), array);
  for (cudaExtent shape : std::vector<cudaExtent>{{6, 6, 0}, {8, 0, 0}, {8, 8, 2}}) {
    puts("");
    report(cudaMalloc3DArray(&array, &kBlockCompressed1, shape), array);
  }
  puts("");
  report(cudaMalloc3DArray(&array, &kBlockCompressed1, {8, 8, 0}, cudaArraySurfaceLoadStore), array);
  puts("");
}

CASE(bad_allocations) {
  const cudaChannelFormatDesc unknown = {8, 0, 0, 0, static_cast<cudaChannelFormatKind>(60)};
  cudaArray_t kept = new_array(kByte1, {4, 0, 0});
  cudaArray_t array = kept;
  SHOW(cudaMallocArray(&array, &unknown, 8, 8));
  VALUE(array == nullptr);
  array = kept;
  SHOW(cudaMallocArray(&array, &kByte1, 0, 0));
  VALUE(array == nullptr);
  array = kept;
  SHOW(cudaMalloc3DArray(&array, &kThreeChannels, {8, 8, 8}));
  VALUE(array == nullptr);
  SHOW(cudaMalloc3DArray(&array, &kThreeChannels, {0, 0, 0}));
  SHOW(cudaMallocArray(nullptr, &kByte1, 8, 8));
  SHOW(cudaMallocArray(&array, nullptr, 8, 8));
  SHOW(cudaMalloc3DArray(nullptr, &kByte1, {8, 8, 8}));
  SHOW(cudaFreeArray(nullptr));
  SHOW(cudaFreeMipmappedArray(nullptr));
  SHOW(cudaFreeArray(kept));
}
CASE(null_format_3d) {
  cudaArray_t array = nullptr;
  SHOW(cudaMalloc3DArray(&array, nullptr, {8, 8, 8}));
}
CASE(null_format_mipmap) {
  cudaMipmappedArray_t mipmap = nullptr;
  SHOW(cudaMallocMipmappedArray(nullptr, &kByte1, {8, 8, 0}, 2));
  SHOW(cudaMallocMipmappedArray(&mipmap, &kThreeChannels, {8, 8, 0}, 2));
  SHOW(cudaMallocMipmappedArray(&mipmap, nullptr, {8, 8, 0}, 2));
}

CASE(bad_queries) {
  cudaArray_t array = new_array(kByte4, {4, 2, 0});
  cudaChannelFormatDesc format = kInt1;
  cudaExtent size = {9, 9, 9};
  unsigned flags = 9;
  SHOW(cudaArrayGetInfo(nullptr, nullptr, nullptr, array));
  SHOW(cudaArrayGetInfo(&format, &size, &flags, nullptr));
  VALUE(format.x + size.width + flags);
  SHOW(cudaGetChannelDesc(nullptr, array));
  SHOW(cudaGetChannelDesc(&format, nullptr));
  SHOW(cudaFreeArray(array));
}

static void show_levels(cudaExtent shape, unsigned levels, unsigned flags) {
  cudaMipmappedArray_t mipmap = nullptr;
  const cudaError_t result = cudaMallocMipmappedArray(&mipmap, &kByte4, shape, levels, flags);
  printf("%zu x %zu x %zu, %u levels, flags %#x: %s\n", shape.width, shape.height, shape.depth, levels, flags,
         brief(result));
  if (result != cudaSuccess) return;
  cudaArray_t level = nullptr;
  unsigned index = 0;
  for (; cudaGetMipmappedArrayLevel(&level, mipmap, index) == cudaSuccess; ++index) describe(level), puts("");
  printf(" level %u: %s\n", index, brief(cudaGetLastError()));
  cudaFreeMipmappedArray(mipmap);
}

CASE(mipmap_levels) {
  show_levels({13, 0, 0}, 3, 0);
  show_levels({13, 5, 0}, 0, 0);
  show_levels({13, 5, 0}, 99, cudaArraySurfaceLoadStore);
  show_levels({2, 3, 9}, 99, 0);
  show_levels({4, 2, 9}, 99, cudaArrayLayered);
  show_levels({2, 2, 6}, 99, cudaArrayCubemap);
}

CASE(mipmap_handles) {
  cudaMipmappedArray_t mipmap = nullptr;
  cudaArray_t level = nullptr, again = nullptr;
  SHOW(cudaMallocMipmappedArray(&mipmap, &kByte4, {8, 8, 0}, 3));
  SHOW(cudaGetMipmappedArrayLevel(&level, mipmap, 1));
  SHOW(cudaGetMipmappedArrayLevel(&again, mipmap, 1));
  VALUE(level == again);
  SHOW(cudaGetMipmappedArrayLevel(&again, mipmap, 3));
  VALUE(again == nullptr);
  SHOW(cudaGetMipmappedArrayLevel(&again, nullptr, 0));
  SHOW(cudaGetMipmappedArrayLevel(nullptr, mipmap, 0));
  SHOW(cudaFreeArray(level));
  SHOW(cudaFreeMipmappedArray(mipmap));
}

CASE(planes) {
  constexpr unsigned kVideo = 0x100;  // CUDA_ARRAY3D_VIDEO_ENCODE_DECODE, without which recent GPUs refuse NV12
  const cudaChannelFormatDesc nv12 = cudaCreateChannelDescNV12();
  cudaArray_t plain = new_array(kByte1, {16, 8, 0}), video = nullptr, plane = nullptr;
  SHOW(cudaMallocArray(&video, &nv12, 16, 8, kVideo));
  describe(video), puts("");
  for (unsigned index : {0, 1}) {
    SHOW(cudaArrayGetPlane(&plane, video, index));
    describe(plane), puts("");
  }
  SHOW(cudaArrayGetPlane(&plane, video, 2));
  SHOW(cudaArrayGetPlane(&plane, plain, 0));
  SHOW(cudaArrayGetPlane(&plane, nullptr, 0));
  SHOW(cudaArrayGetPlane(nullptr, video, 0));
  SHOW(cudaFreeArray(video));
  SHOW(cudaFreeArray(plain));
}

// These queries are for sparse and deferred arrays, which arrays_sparse.cu has.
CASE(sparse_queries_on_plain_arrays) {
  cudaArray_t array = new_array(kByte4, {16, 8, 0});
  cudaMipmappedArray_t mipmap = nullptr;
  cudaMallocMipmappedArray(&mipmap, &kByte4, {8, 8, 0}, 3);
  cudaArraySparseProperties properties = {{9, 9, 9}, 9, 9, 9, {}};
  cudaArrayMemoryRequirements needs = {9, 9, {}};
  SHOW(cudaArrayGetSparseProperties(&properties, array));
  VALUE(properties.flags);
  SHOW(cudaArrayGetSparseProperties(&properties, nullptr));
  SHOW(cudaArrayGetSparseProperties(nullptr, array));
  SHOW(cudaMipmappedArrayGetSparseProperties(&properties, mipmap));
  SHOW(cudaMipmappedArrayGetSparseProperties(&properties, nullptr));
  SHOW(cudaMipmappedArrayGetSparseProperties(nullptr, mipmap));
  SHOW(cudaArrayGetMemoryRequirements(&needs, array, 0));
  VALUE(needs.size);
  SHOW(cudaArrayGetMemoryRequirements(&needs, nullptr, 0));
  SHOW(cudaArrayGetMemoryRequirements(nullptr, array, 0));
  SHOW(cudaMipmappedArrayGetMemoryRequirements(&needs, mipmap, 0));
  SHOW(cudaMipmappedArrayGetMemoryRequirements(&needs, nullptr, 0));
  SHOW(cudaMipmappedArrayGetMemoryRequirements(nullptr, mipmap, 0));
  cudaFreeArray(array);
  cudaFreeMipmappedArray(mipmap);
}

CASE(linear_texture_width) {
  size_t width = 0;
  for (const cudaChannelFormatDesc& format : {kByte1, kFloat1, kFloat4, kThreeChannels, kBlockCompressed1}) {
    SHOW(cudaDeviceGetTexture1DLinearMaxWidth(&width, &format, 0));
    MACHINE_VALUE(width);
  }
  SHOW(cudaDeviceGetTexture1DLinearMaxWidth(&width, &kByte1, 99));
  SHOW(cudaDeviceGetTexture1DLinearMaxWidth(&width, &kByte1, -1));
  SHOW(cudaDeviceGetTexture1DLinearMaxWidth(nullptr, &kByte1, 0));
  SHOW(cudaDeviceGetTexture1DLinearMaxWidth(&width, nullptr, 0));
}
