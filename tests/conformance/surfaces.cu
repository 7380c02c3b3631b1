// Reading and writing surfaces in kernels, and the instructions that ask about textures and surfaces.
// Built by nvcc 11.8, its image does not load under either runtime.
// needs-toolkit: 12.0
#include "tests/conformance/arrays.h"
#include "tests/conformance/cases.h"

enum class Shape { k1D, k2D, k3D, k1DLayered, k2DLayered, kCubemap, kCubemapLayered };

template <class T>
__device__ T load(cudaSurfaceObject_t s, Shape shape, int3 at, cudaSurfaceBoundaryMode mode) {
  if (shape == Shape::k1D) return surf1Dread<T>(s, at.x, mode);
  if (shape == Shape::k2D) return surf2Dread<T>(s, at.x, at.y, mode);
  if (shape == Shape::k3D) return surf3Dread<T>(s, at.x, at.y, at.z, mode);
  if (shape == Shape::k1DLayered) return surf1DLayeredread<T>(s, at.x, at.z, mode);
  if (shape == Shape::k2DLayered) return surf2DLayeredread<T>(s, at.x, at.y, at.z, mode);
  if (shape == Shape::kCubemap) return surfCubemapread<T>(s, at.x, at.y, at.z, mode);
  return surfCubemapLayeredread<T>(s, at.x, at.y, at.z, mode);
}

template <class T>
__device__ void store(T value, cudaSurfaceObject_t s, Shape shape, int3 at, cudaSurfaceBoundaryMode mode) {
  if (shape == Shape::k1D) surf1Dwrite(value, s, at.x, mode);
  if (shape == Shape::k2D) surf2Dwrite(value, s, at.x, at.y, mode);
  if (shape == Shape::k3D) surf3Dwrite(value, s, at.x, at.y, at.z, mode);
  if (shape == Shape::k1DLayered) surf1DLayeredwrite(value, s, at.x, at.z, mode);
  if (shape == Shape::k2DLayered) surf2DLayeredwrite(value, s, at.x, at.y, at.z, mode);
  if (shape == Shape::kCubemap) surfCubemapwrite(value, s, at.x, at.y, at.z, mode);
  if (shape == Shape::kCubemapLayered) surfCubemapLayeredwrite(value, s, at.x, at.y, at.z, mode);
}

__device__ uint4 loaded;

// Loads a value, and stores a marker in its place.
template <class T, cudaSurfaceBoundaryMode kMode>
__global__ void exchange(cudaSurfaceObject_t surface, Shape shape, int3 at) {
  const T value = load<T>(surface, shape, at, kMode);
  loaded = {};
  memcpy(&loaded, &value, sizeof value);
  T marker;
  memset(&marker, 0xff, sizeof marker);
  store(marker, surface, shape, at, kMode);
}

class Surface {
 public:
  Surface(Shape shape, cudaExtent size, unsigned flags = 0, cudaChannelFormatDesc format = kByte4)
      : shape_(shape), array_(new_array(format, size, flags | cudaArraySurfaceLoadStore)) {
    const cudaResourceDesc resource = resource_of(array_);
    cudaCreateSurfaceObject(&object_, &resource);
  }
  ~Surface() { cudaDestroySurfaceObject(object_), cudaFreeArray(array_); }
  cudaSurfaceObject_t object() const { return object_; }

  // Prints what a load gives, and which bytes a store changes.
  template <class T, cudaSurfaceBoundaryMode kMode>
  void probe(int3 at) const {
    uint8_t bytes[1024];
    for (size_t i = 0; i < sizeof bytes; ++i) bytes[i] = 1 + i % 251;
    upload(array_, bytes);
    exchange<T, kMode><<<1, 1>>>(object_, shape_, at);
    printf("  %zu bytes at %d %d %d, mode %d: ", sizeof(T), at.x, at.y, at.z, kMode);
    uint4 value = {};
    if (cudaError_t result = cudaMemcpyFromSymbol(&value, loaded, sizeof value)) return void(puts(brief(result)));
    printf("%x %x %x %x, stored", value.x, value.y, value.z, value.w);
    download(array_, bytes);
    for (size_t i = 0; i < sizeof bytes; ++i) {
      if (bytes[i] == 0xff) printf(" %zu", i);
    }
    puts("");
  }

 private:
  Shape shape_;
  cudaArray_t array_;
  cudaSurfaceObject_t object_ = 0;
};

static void probe_edges(const Surface& surface) {
  surface.probe<int, cudaBoundaryModeTrap>({8, 1, 2});
  for (int3 at : std::vector<int3>{{-4, 1, 1}, {16, 1, 1}, {4, -1, 1}, {4, 4, 1}, {4, 1, -1}, {4, 1, 12}}) {
    surface.probe<int, cudaBoundaryModeZero>(at);
    surface.probe<int, cudaBoundaryModeClamp>(at);
  }
}

CASE(one_dimension) { probe_edges({Shape::k1D, {4, 0, 0}}); }
CASE(two_dimensions) { probe_edges({Shape::k2D, {4, 3, 0}}); }
CASE(three_dimensions) { probe_edges({Shape::k3D, {4, 3, 5}}); }
CASE(layers_of_rows) { probe_edges({Shape::k1DLayered, {4, 0, 3}, cudaArrayLayered}); }
CASE(layers) { probe_edges({Shape::k2DLayered, {4, 3, 3}, cudaArrayLayered}); }
CASE(cubemap) { probe_edges({Shape::kCubemap, {4, 4, 6}, cudaArrayCubemap}); }
CASE(layers_of_cubemaps) { probe_edges({Shape::kCubemapLayered, {4, 4, 12}, cudaArrayCubemap | cudaArrayLayered}); }

// An access need not have the size of an element.
CASE(sizes) {
  const Surface surface(Shape::k2D, {7, 3, 0});
  for (int x : {0, 16, 32}) {
    surface.probe<char, cudaBoundaryModeClamp>({x + 1, 1, 0});
    surface.probe<short, cudaBoundaryModeClamp>({x + 2, 1, 0});
    surface.probe<uchar4, cudaBoundaryModeClamp>({x + 4, 1, 0});
    surface.probe<long long, cudaBoundaryModeClamp>({x + 8, 1, 0});
    surface.probe<ushort4, cudaBoundaryModeZero>({x + 8, 1, 0});
    surface.probe<float4, cudaBoundaryModeClamp>({x, 1, 0});
  }
}

#define QUERY(instruction, handle) asm(instruction ".b32 %0, [%1];" : "=r"(*out++) : "l"(handle))

__global__ void query(cudaTextureObject_t texture, cudaSurfaceObject_t surface, int* out) {
  QUERY("txq.width", texture);
  QUERY("txq.height", texture);
  QUERY("txq.depth", texture);
  asm("txq.level.width.b32 %0, [%1], 1;" : "=r"(*out++) : "l"(texture));
  asm("txq.level.height.b32 %0, [%1], 1;" : "=r"(*out++) : "l"(texture));
  asm("txq.level.depth.b32 %0, [%1], 1;" : "=r"(*out++) : "l"(texture));
  QUERY("suq.width", surface);
  QUERY("suq.height", surface);
  QUERY("suq.depth", surface);
}

CASE(queries) {
  const std::pair<cudaExtent, unsigned> shapes[] = {{{9, 0, 0}, 0}, {{9, 5, 0}, 0}, {{9, 5, 3}, 0}, {{9, 0, 3}, 1},
                                                    {{9, 5, 3}, 1}, {{4, 4, 6}, 4}, {{4, 4, 12}, 5}};
  int* out = nullptr;
  cudaMallocHost(&out, 9 * sizeof *out);
  for (const auto& [size, flags] : shapes) {
    const Surface surface(Shape::k2D, size, flags);
    cudaMipmappedArray_t mipmap = nullptr;
    cudaMallocMipmappedArray(&mipmap, &kByte4, size, 3, flags);
    const cudaResourceDesc resource = resource_of(mipmap);
    const cudaTextureDesc sampling = {};
    cudaTextureObject_t texture = 0;
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    query<<<1, 1>>>(texture, surface.object(), out);
    printf("%s:", brief(cudaDeviceSynchronize()));
    for (int i = 0; i < 9; ++i) printf(" %d", out[i]);
    puts("");
    cudaDestroyTextureObject(texture);
    cudaFreeMipmappedArray(mipmap);
  }
  cudaFreeHost(out);
}

ISOLATED_CASE(trap_outside) { Surface(Shape::k2D, {4, 3, 0}).probe<int, cudaBoundaryModeTrap>({16, 0, 0}); }
ISOLATED_CASE(misaligned) { Surface(Shape::k2D, {4, 3, 0}).probe<int, cudaBoundaryModeZero>({2, 0, 0}); }
ISOLATED_CASE(wrong_shape) { Surface(Shape::k2D, {4, 3, 2}).probe<int, cudaBoundaryModeTrap>({4, 1, 0}); }
