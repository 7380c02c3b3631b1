// Creating and querying texture and surface objects. texture_sampling.cu and surfaces.cu use them in kernels.
#include "tests/conformance/arrays.h"
#include "tests/conformance/cases.h"

static char* memory() {
  static char* block = nullptr;
  if (block == nullptr) cudaMalloc(&block, 1 << 16);
  return block;
}

static cudaError_t create(const cudaResourceDesc& resource, const cudaTextureDesc& sampling = {},
                          const cudaResourceViewDesc* view = nullptr) {
  cudaTextureObject_t texture = 0;
  const cudaError_t result = cudaCreateTextureObject(&texture, &resource, &sampling, view);
  return result == cudaSuccess ? cudaDestroyTextureObject(texture) : result;
}

static void print(const cudaResourceDesc& got, const cudaResourceDesc& given) {
  printf("  type %d, same handle %d", got.resType, got.res.array.array == given.res.array.array);
  if (got.resType == cudaResourceTypeLinear) {
    printf(", %s, %zu bytes", text(got.res.linear.desc).c_str(), got.res.linear.sizeInBytes);
  } else if (got.resType == cudaResourceTypePitch2D) {
    const auto& plane = got.res.pitch2D;
    printf(", %s, %zu x %zu, pitch %zu", text(plane.desc).c_str(), plane.width, plane.height, plane.pitchInBytes);
  }
  puts("");
}

static void round_trip(const cudaResourceDesc& resource, const cudaTextureDesc& sampling,
                       const cudaResourceViewDesc* view = nullptr) {
  cudaTextureObject_t texture = 0;
  SHOW(cudaCreateTextureObject(&texture, &resource, &sampling, view));
  if (texture == 0) return;
  cudaResourceDesc r = {};
  cudaTextureDesc t = {};
  cudaResourceViewDesc v = {};
  printf("  %s", brief(cudaGetTextureObjectResourceDesc(&r, texture)));
  print(r, resource);
  printf("  %s", brief(cudaGetTextureObjectTextureDesc(&t, texture)));
  printf("  address %d %d %d, filter %d, read %d, sRGB %d, normalized %d, anisotropy %u,", t.addressMode[0],
         t.addressMode[1], t.addressMode[2], t.filterMode, t.readMode, t.sRGB, t.normalizedCoords, t.maxAnisotropy);
  printf(" mipmap %d %g %g %g, trilinear %d\n", t.mipmapFilterMode, t.mipmapLevelBias, t.minMipmapLevelClamp,
         t.maxMipmapLevelClamp, t.disableTrilinearOptimization);
  printf("  %s\n", brief(cudaGetTextureObjectResourceViewDesc(&v, texture)));
  if (view == nullptr) v = {};  // libcudart leaves junk here, and in the border colour
  printf("  format %d, %zu x %zu x %zu, levels %u-%u, layers %u-%u\n", v.format, v.width, v.height, v.depth,
         v.firstMipmapLevel, v.lastMipmapLevel, v.firstLayer, v.lastLayer);
  cudaDestroyTextureObject(texture);
}

CASE(round_trips) {
  cudaArray_t array = new_array(kByte4, {8, 8, 0});
  cudaMipmappedArray_t mipmap = nullptr;
  cudaMallocMipmappedArray(&mipmap, &kByte4, {8, 8, 4}, 4, cudaArrayLayered);
  const cudaTextureDesc full = {{cudaAddressModeMirror, cudaAddressModeBorder, cudaAddressModeClamp},
                                cudaFilterModeLinear,
                                cudaReadModeNormalizedFloat,
                                7,
                                {0.25f, 0.5f, 0.75f, 1},
                                5,
                                4,
                                cudaFilterModeLinear,
                                0.5f,
                                1,
                                2.5f,
                                3};
  cudaTextureDesc other = {};
  other.maxAnisotropy = 99;
  other.borderColor[0] = 3;
  for (const cudaResourceDesc& resource :
       {resource_of(array), resource_of(mipmap), resource_of(memory(), kByte4, 1001),
        resource_of(memory(), kFloat4, 64), resource_of(memory(), kByte4, 10, 6, 64)}) {
    for (const cudaTextureDesc& sampling : {cudaTextureDesc{}, full, other}) round_trip(resource, sampling);
  }
  const cudaResourceViewDesc view = {cudaResViewFormatSignedShort2, 8, 8, 4, 1, 2, 1, 3};
  round_trip(resource_of(mipmap), full, &view);
  cudaFreeArray(array);
  cudaFreeMipmappedArray(mipmap);
}

// For each format: read mode x (point, linear, linear between levels, sRGB), and the read mode reported back.
static void show_modes(const cudaResourceDesc& resource) {
  for (cudaTextureReadMode read : {cudaReadModeElementType, cudaReadModeNormalizedFloat}) {
    for (int variant = 0; variant < 4; ++variant) {
      cudaTextureDesc sampling = {};
      sampling.readMode = read;
      sampling.filterMode = cudaTextureFilterMode(variant == 1);
      sampling.mipmapFilterMode = cudaTextureFilterMode(variant == 2);
      sampling.sRGB = variant == 3;
      cudaTextureObject_t texture = 0;
      const cudaError_t result = cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
      if (result != cudaSuccess) {
        printf(" %d", result);
        continue;
      }
      cudaGetTextureObjectTextureDesc(&sampling, texture);
      printf(" %c%s", "en"[sampling.readMode], sampling.sRGB ? "s" : "");
      cudaDestroyTextureObject(texture);
    }
  }
  cudaGetLastError();
}

CASE(formats_and_modes) {
  for (const cudaChannelFormatDesc& format : every_format()) {
    cudaArray_t array = new_array(format, {8, 8, 0});
    cudaMipmappedArray_t mipmap = nullptr;
    printf("%s: array", text(format).c_str());
    show_modes(resource_of(array));
    printf("; mipmap");
    if (cudaMallocMipmappedArray(&mipmap, &format, {8, 8, 0}, 2) == cudaSuccess) show_modes(resource_of(mipmap));
    printf("; linear");
    show_modes(resource_of(memory(), format, 256));
    printf("; pitched");
    show_modes(resource_of(memory(), format, 8, 8, 256));
    puts("");
    cudaFreeArray(array);
    cudaFreeMipmappedArray(mipmap);
  }
}

CASE(seamless_cubemaps) {
#if CUDART_VERSION >= 12000
  cudaTextureDesc sampling = {}, back = {};
  const auto create_object = cudaCreateTextureObject;
  const auto get_sampling = cudaGetTextureObjectTextureDesc;
#else
  cudaTextureDesc_v2 sampling = {}, back = {};
  const auto create_object = cudaCreateTextureObject_v2;
  const auto get_sampling = cudaGetTextureObjectTextureDesc_v2;
#endif
  sampling.seamlessCubemap = 2;
  for (unsigned flags : {cudaArrayCubemap, cudaArrayLayered}) {
    const cudaResourceDesc resource = resource_of(new_array(kFloat1, {4, 4, 6}, flags));
    cudaTextureObject_t texture = 0;
    back = {};
    SHOW(create_object(&texture, &resource, &sampling, nullptr));
    SHOW(get_sampling(&back, texture));
    VALUE(back.seamlessCubemap);
    cudaDestroyTextureObject(texture);
    cudaFreeArray(resource.res.array.array);
  }
}

CASE(bad_resources) {
  static char host[1024];
  cudaResourceDesc unknown = resource_of(memory(), kByte4, 64);
  unknown.resType = cudaResourceType(7);
  SHOW(create(unknown));
  SHOW(create(resource_of(cudaArray_t{})));
  SHOW(create(resource_of(cudaMipmappedArray_t{})));
  SHOW(create(resource_of(nullptr, kByte4, 64)));
  SHOW(create(resource_of(host, kByte4, 64)));
  SHOW(create(resource_of(memory(), kByte4, 0)));
  SHOW(create(resource_of(memory(), kByte4, 2)));
  SHOW(create(resource_of(memory(), kByte4, 1 << 26)));
  SHOW(create(resource_of(memory(), kByte4, size_t{1} << 40)));
  SHOW(create(resource_of(memory() + 4, kByte4, 64)));
  SHOW(create(resource_of(memory() + 256, kByte4, 64)));
  SHOW(create(resource_of(memory() + 512, kByte4, 64)));
  SHOW(create(resource_of(memory(), kThreeChannels, 64)));
  SHOW(create(resource_of(nullptr, kByte4, 8, 8, 32)));
  SHOW(create(resource_of(memory() + 32, kByte4, 8, 8, 32)));
  SHOW(create(resource_of(memory(), kByte4, 0, 8, 32)));
  SHOW(create(resource_of(memory(), kByte4, 8, 0, 32)));
  SHOW(create(resource_of(memory(), kByte4, 8, 8, 40)));
  SHOW(create(resource_of(memory(), kByte4, 9, 8, 32)));
  SHOW(create(resource_of(memory(), kByte4, 8, 1 << 20, 32)));
  SHOW(create(resource_of(memory(), kByte4, 8, 1 << 15, 1 << 12)));
  SHOW(create(resource_of(memory(), kThreeChannels, 8, 8, 32)));
}

CASE(bad_sampling) {
  cudaArray_t array = new_array(kFloat1, {8, 8, 0});
  const cudaResourceDesc resource = resource_of(array);
  cudaTextureDesc address = {}, filter = {}, read = {}, mipmap = {}, clamps = {};
  address.addressMode[1] = cudaTextureAddressMode(9);
  filter.filterMode = cudaTextureFilterMode(9);
  read.readMode = cudaTextureReadMode(9);
  mipmap.mipmapFilterMode = cudaTextureFilterMode(9);
  clamps.minMipmapLevelClamp = 3;
  SHOW(create(resource, address));
  SHOW(create(resource, filter));
  SHOW(create(resource, read));
  SHOW(create(resource, mipmap));
  SHOW(create(resource, clamps));
  cudaTextureObject_t texture = 0;
  SHOW(cudaCreateTextureObject(nullptr, &resource, &clamps, nullptr));
  SHOW(cudaCreateTextureObject(&texture, nullptr, &clamps, nullptr));
  cudaFreeArray(array);
}

CASE(views) {
  cudaArray_t pairs = new_array({32, 32, 0, 0, kUnsigned}, {4, 4, 0}), words = new_array(kInt1, {4, 4, 3}, 1);
  cudaTextureDesc filtered = {}, normalized = {};
  filtered.filterMode = cudaFilterModeLinear;
  normalized.readMode = cudaReadModeNormalizedFloat;
  for (int format = 0; format <= cudaResViewFormatUnsignedBlockCompressed7 + 2; ++format) {
    const size_t side = format >= cudaResViewFormatUnsignedBlockCompressed1 ? 16 : 4;
    const cudaResourceViewDesc view = {cudaResourceViewFormat(format), side, side};
    printf("format %#x:", format);
    for (const cudaTextureDesc& sampling : {cudaTextureDesc{}, filtered, normalized}) {
      printf(" %s", brief(create(resource_of(pairs), sampling, &view)));
    }
    puts("");
  }
  const auto same = cudaResViewFormatFloat1;
  for (const cudaResourceViewDesc& view : std::vector<cudaResourceViewDesc>{{same, 4, 4, 3},
                                                                            {same, 4, 4, 3, 0, 0, 1, 2},
                                                                            {same, 4, 4, 3, 0, 0, 2, 1},
                                                                            {same, 4, 4, 3, 0, 0, 1, 3},
                                                                            {same, 4, 4, 3, 0, 1},
                                                                            {same, 4, 4, 0},
                                                                            {same, 2, 4, 3},
                                                                            {same, 0, 0, 0}}) {
    SHOW(create(resource_of(words), {}, &view));
  }
  const cudaResourceViewDesc flat = {same, 16};
  SHOW(create(resource_of(memory(), kFloat1, 64), {}, &flat));
  cudaFreeArray(pairs);
  cudaFreeArray(words);
}

CASE(bad_texture_handles) {
  cudaResourceDesc resource = resource_of(memory(), kByte4, 64);
  cudaTextureDesc sampling = {};
  cudaResourceViewDesc view = {};
  cudaTextureObject_t texture = 0;
  SHOW(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  SHOW(cudaGetTextureObjectResourceDesc(nullptr, texture));
  SHOW(cudaDestroyTextureObject(texture));
  for (cudaTextureObject_t bad : {cudaTextureObject_t{0}, texture, cudaTextureObject_t{99999}}) {
    SHOW(cudaGetTextureObjectResourceDesc(&resource, bad));
    SHOW(cudaGetTextureObjectTextureDesc(&sampling, bad));
    SHOW(cudaGetTextureObjectResourceViewDesc(&view, bad));
    SHOW(cudaDestroyTextureObject(bad));
  }
}

CASE(surface_objects) {
  cudaArray_t array = new_array(kByte4, {8, 8, 0}, cudaArraySurfaceLoadStore), plain = new_array(kByte4, {8, 8, 0});
  cudaMipmappedArray_t mipmap = nullptr;
  cudaMallocMipmappedArray(&mipmap, &kByte4, {8, 8, 0}, 2, cudaArraySurfaceLoadStore);
  cudaSurfaceObject_t surface = 0;
  cudaResourceDesc back = {};
  for (const cudaResourceDesc& resource :
       {resource_of(array), resource_of(plain), resource_of(cudaArray_t{}), resource_of(mipmap),
        resource_of(memory(), kByte4, 64), resource_of(memory(), kThreeChannels, 64),
        resource_of(memory(), kByte4, 8, 8, 32)}) {
    surface = 0;
    SHOW(cudaCreateSurfaceObject(&surface, &resource));
    if (surface == 0) continue;
    SHOW(cudaGetSurfaceObjectResourceDesc(&back, surface));
    print(back, resource);
    SHOW(cudaDestroySurfaceObject(surface));
  }
  back = resource_of(array);
  SHOW(cudaCreateSurfaceObject(nullptr, &back));
  SHOW(cudaCreateSurfaceObject(&surface, nullptr));
  SHOW(cudaCreateSurfaceObject(&surface, &back));
  SHOW(cudaDestroySurfaceObject(surface));
  for (cudaSurfaceObject_t bad : {cudaSurfaceObject_t{0}, surface, cudaSurfaceObject_t{99999}}) {
    SHOW(cudaGetSurfaceObjectResourceDesc(&back, bad));
    SHOW(cudaDestroySurfaceObject(bad));
  }
  cudaFreeArray(array);
  cudaFreeArray(plain);
  cudaFreeMipmappedArray(mipmap);
}
