// 1D and 2D copies, memsets, and copies to and from symbols.
#include <cstdint>

#include "tests/conformance/bytes.h"
#include "tests/conformance/cases.h"

constexpr auto kHtoH = cudaMemcpyHostToHost;
constexpr auto kHtoD = cudaMemcpyHostToDevice;
constexpr auto kDtoH = cudaMemcpyDeviceToHost;
constexpr auto kDtoD = cudaMemcpyDeviceToDevice;
constexpr auto kAny = cudaMemcpyDefault;
const auto kNoKind = static_cast<cudaMemcpyKind>(5);
constexpr size_t kSize = 128;

__device__ unsigned char table[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
__constant__ int gain = 3;
__managed__ int tally = 5;
int host_only;
__global__ void add_gain(int* p) { *p = gain + tally; }

// Two buffers of each kind. Sources count up from 1, and targets are zero.
struct Buffers {
  Buffers() {
    for (size_t i = 0; i < kSize; ++i) host_source[i] = static_cast<char>(i + 1);
    cudaMalloc(&source, kSize);
    cudaMalloc(&target, kSize);
    cudaMemcpy(source, host_source, kSize, kHtoD);
    cudaStreamCreate(&stream);
    clear();
  }
  ~Buffers() {
    cudaFree(source);
    cudaFree(target);
    cudaStreamDestroy(stream);
  }
  void clear() {
    cudaMemset(target, 0, kSize);
    cudaDeviceSynchronize();
    memset(host_target, 0, kSize);
  }
  char* to(cudaMemcpyKind kind) { return kind == kHtoH || kind == kDtoH ? host_target : target; }
  char* from(cudaMemcpyKind kind) { return kind == kHtoH || kind == kHtoD ? host_source : source; }

  char host_source[kSize], host_target[kSize];
  char *source = nullptr, *target = nullptr;
  cudaStream_t stream = nullptr;
};

CASE(copy_1d) {
  Buffers b;
  for (auto direction : {kHtoH, kHtoD, kDtoH, kDtoD}) {
    VALUE(direction);
    char *to = b.to(direction), *from = b.from(direction);
    b.clear();
    SHOW(cudaMemcpy(to, from, 3, direction));
    SHOW(cudaMemcpy(to + 4, from + 1, 3, kAny));
    SHOW(cudaMemcpyAsync(to + 8, from + 2, 3, direction, b.stream));
    SHOW(cudaMemcpyAsync(to + 12, from + 3, 3, kAny));
    BYTES(to, 16);
  }
}

CASE(copy_1d_mistakes) {
  Buffers b;
  SHOW(cudaMemcpy(nullptr, nullptr, 0, kHtoD));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, kNoKind));
  SHOW(cudaMemcpy(b.target, b.source, 4, kNoKind));
  SHOW(cudaMemcpy(nullptr, b.host_source, 4, kHtoD));
  SHOW(cudaMemcpy(b.target, nullptr, 4, kHtoD));
  SHOW(cudaMemcpy(nullptr, b.source, 4, kDtoH));
  SHOW(cudaMemcpy(b.target, nullptr, 4, kDtoD));
  SHOW(cudaMemcpy(b.target, nullptr, 4, kAny));
  SHOW(cudaMemcpy(nullptr, b.host_source, 4, kHtoH));
  SHOW(cudaMemcpy(b.target, b.source, size_t{1} << 30, kDtoD));
  SHOW(cudaMemcpy(b.target + 1, b.host_source, kSize, kHtoD));
  SHOW(cudaMemcpyAsync(nullptr, nullptr, 0, kHtoD, b.stream));
  SHOW(cudaMemcpyAsync(nullptr, nullptr, 0, kNoKind, b.stream));
  SHOW(cudaMemcpyAsync(b.target, b.source, 4, kNoKind, b.stream));
  SHOW(cudaMemcpyAsync(nullptr, b.host_source, 4, kHtoD, b.stream));
  SHOW(cudaMemcpyAsync(b.target, nullptr, 4, kHtoD, b.stream));
  SHOW(cudaMemcpyAsync(b.target + 1, b.source, kSize, kDtoD, b.stream));
}

// A kind that contradicts the pointers.
CASE(wrong_kind) {
  Buffers b;
  for (auto direction : {kHtoH, kHtoD, kDtoH, kDtoD}) {
    for (auto kind : {kHtoH, kHtoD, kDtoH, kDtoD}) {
      if (kind == direction) continue;
      char *to = b.to(direction), *from = b.from(direction);
      b.clear();
      printf("direction %d as kind %d:", direction, kind);
      printf(" 1D %d,", cudaMemcpy(to, from, 2, kind));
      printf(" async %d,", cudaMemcpyAsync(to + 4, from, 2, kind, b.stream));
      printf(" 2D %d,", cudaMemcpy2D(to + 8, 2, from, 4, 1, 2, kind));
      printf(" async %d\n", cudaMemcpy2DAsync(to + 12, 2, from, 4, 1, 2, kind, b.stream));
      BYTES(to, 16);
    }
  }
  cudaGetLastError();
}

CASE(copy_2d) {
  Buffers b;
  for (auto direction : {kHtoH, kHtoD, kDtoH, kDtoD}) {
    VALUE(direction);
    char *to = b.to(direction), *from = b.from(direction);
    b.clear();
    SHOW(cudaMemcpy2D(to, 4, from, 7, 3, 2, direction));
    SHOW(cudaMemcpy2D(to + 8, 5, from + 1, 3, 3, 2, kAny));
    SHOW(cudaMemcpy2DAsync(to + 16, 4, from + 2, 9, 2, 2, direction, b.stream));
    SHOW(cudaMemcpy2DAsync(to + 24, 3, from + 3, 16, 1, 3, kAny));
    BYTES(to, 32);
  }
}

CASE(copy_2d_mistakes) {
  Buffers b;
  const auto both = [&](void* to, size_t to_pitch, void* from, size_t from_pitch, size_t width, size_t height,
                        cudaMemcpyKind kind) {
    const cudaError_t blocking = cudaMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind);
    printf("blocking %s; ", cudaGetErrorName(blocking));
    cudaGetLastError();
    return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, b.stream);
  };
  SHOW(both(nullptr, 0, nullptr, 0, 0, 0, kDtoD));
  SHOW(both(nullptr, 0, nullptr, 0, 0, 2, kDtoD));
  SHOW(both(nullptr, 0, nullptr, 0, 4, 0, kDtoD));
  SHOW(both(nullptr, 4, nullptr, 4, 4, 0, kNoKind));
  SHOW(both(nullptr, 4, b.source, 4, 4, 2, kDtoD));
  SHOW(both(b.target, 4, nullptr, 4, 4, 2, kHtoD));
  SHOW(both(b.target, 4, b.source, 4, 4, 2, kNoKind));
  SHOW(both(b.target, 2, b.source, 4, 4, 2, kNoKind));
  SHOW(both(b.target, 2, b.source, 4, 4, 2, kDtoD));
  SHOW(both(b.target, 4, b.source, 2, 4, 2, kDtoD));
  SHOW(both(b.target, 0, b.source, 0, 4, 2, kDtoD));
  SHOW(both(b.target, 2, b.source, 2, 4, 1, kDtoD));
  SHOW(both(b.target, 0, b.source, 0, 4, 1, kDtoD));
  SHOW(both(b.target, 64, b.source, 4, 4, 3, kDtoD));
  SHOW(both(b.target, size_t{1} << 40, b.source, 4, 4, 1, kDtoD));
  SHOW(both(b.target, size_t{1} << 40, b.source, 4, 4, 2, kDtoD));
}

CASE(memset_1d) {
  Buffers b;
  SHOW(cudaMemset(b.target + 1, 0x1234, 3));
  SHOW(cudaMemsetAsync(b.target + 5, -1, 2, b.stream));
  SHOW(cudaMemsetAsync(b.target + 8, 7, 4));
  BYTES(b.target, 16);
  SHOW(cudaMemset(nullptr, 0, 0));
  SHOW(cudaMemset(nullptr, 0, 4));
  SHOW(cudaMemset(b.host_target, 0, 4));
  SHOW(cudaMemset(b.target, 0, kSize + 1));
  SHOW(cudaMemsetAsync(nullptr, 0, 0, b.stream));
  SHOW(cudaMemsetAsync(nullptr, 0, 4, b.stream));
  SHOW(cudaMemsetAsync(b.target, 0, kSize + 1, b.stream));
  char* pinned = nullptr;
  cudaMallocHost(&pinned, 8);
  SHOW(cudaMemset(pinned, 9, 8));
  BYTES(pinned, 8);
  cudaFreeHost(pinned);
}

CASE(memset_2d) {
  Buffers b;
  SHOW(cudaMemset2D(b.target, 4, 0x111, 3, 2));
  SHOW(cudaMemset2DAsync(b.target + 8, 3, 0x22, 1, 3, b.stream));
  SHOW(cudaMemset2D(b.target + 16, 2, 0x33, 4, 1));
  SHOW(cudaMemset2DAsync(b.target + 24, 0, 0x44, 4, 1, b.stream));
  BYTES(b.target, 32);
  SHOW(cudaMemset2D(nullptr, 0, 0, 0, 2));
  SHOW(cudaMemset2D(nullptr, 0, 0, 2, 0));
  SHOW(cudaMemset2D(nullptr, 4, 0, 4, 2));
  SHOW(cudaMemset2D(b.target, 2, 0, 4, 2));
  SHOW(cudaMemset2D(b.target, 64, 0, 4, 3));
  SHOW(cudaMemset2DAsync(nullptr, 0, 0, 0, 2, b.stream));
  SHOW(cudaMemset2DAsync(nullptr, 4, 0, 4, 2, b.stream));
  SHOW(cudaMemset2DAsync(b.target, 2, 0, 4, 2, b.stream));
}

CASE(memset_3d) {
  Buffers b;
  const struct {
    size_t pitch, xsize, ysize;
    cudaExtent extent;
  } shapes[] = {
      {4, 4, 3, {4, 3, 2}}, {4, 4, 3, {2, 3, 2}}, {4, 4, 3, {4, 2, 2}}, {4, 4, 3, {3, 2, 2}}, {4, 4, 3, {1, 1, 3}},
      {4, 2, 3, {2, 3, 2}}, {4, 2, 3, {3, 2, 2}}, {4, 0, 3, {4, 3, 2}}, {4, 4, 3, {0, 2, 2}}, {4, 4, 3, {2, 0, 2}},
      {4, 4, 3, {2, 2, 0}}, {4, 4, 3, {5, 1, 1}}, {4, 4, 3, {5, 2, 1}}, {4, 4, 3, {5, 1, 2}}, {4, 4, 3, {2, 4, 1}},
      {4, 4, 3, {2, 4, 2}}, {4, 4, 0, {2, 2, 1}}, {4, 4, 0, {2, 1, 2}}, {0, 0, 0, {3, 1, 1}}, {4, 4, 3, {4, 3, 11}},
  };
  for (const auto& [pitch, xsize, ysize, extent] : shapes) {
    printf("%zu x %zu x %zu of pitch %zu, xsize %zu, ysize %zu\n", extent.width, extent.height, extent.depth, pitch,
           xsize, ysize);
    b.clear();
    SHOW(cudaMemset3D({b.target, pitch, xsize, ysize}, 0x155, extent));
    BYTES(b.target, 32);
    b.clear();
    SHOW(cudaMemset3DAsync({b.target, pitch, xsize, ysize}, 0x66, extent, b.stream));
    BYTES(b.target, 32);
  }
  SHOW(cudaMemset3D({nullptr, 4, 4, 3}, 0, {4, 3, 2}));
  SHOW(cudaMemset3D({nullptr, 4, 4, 3}, 0, {0, 3, 2}));
}

CASE(symbols) {
  Buffers b;
  void* address = nullptr;
  size_t size = 0;
  SHOW(cudaGetSymbolAddress(&address, table));
  SHOW(cudaGetSymbolSize(&size, table));
  VALUE(size);
  BYTES(address, 16);
  SHOW(cudaMemcpyToSymbol(table, b.host_source + 32, 2));
  SHOW(cudaMemcpyToSymbol(table, b.source + 48, 2, 3, kDtoD));
  SHOW(cudaMemcpyToSymbol(table, b.source + 64, 2, 6, kAny));
  SHOW(cudaMemcpyToSymbolAsync(table, b.host_source + 80, 2, 9, kHtoD, b.stream));
  SHOW(cudaMemcpyToSymbolAsync(table, b.source + 96, 2, 14, kDtoD));
  BYTES(address, 16);
  SHOW(cudaMemcpyFromSymbol(b.host_target, table, 2));
  SHOW(cudaMemcpyFromSymbol(b.host_target + 2, table, 2, 3, kAny));
  SHOW(cudaMemcpyFromSymbol(b.target, table, 2, 6, kDtoD));
  SHOW(cudaMemcpyFromSymbolAsync(b.host_target + 4, table, 2, 9, kDtoH, b.stream));
  SHOW(cudaMemcpyFromSymbolAsync(b.target + 2, table, 2, 14, kDtoD));
  BYTES(b.host_target, 8);
  BYTES(b.target, 8);

  int value = 0x40;
  SHOW(cudaMemcpyToSymbol(gain, &value, sizeof value));
  SHOW(cudaMemcpyFromSymbol(&value, tally, sizeof value));
  VALUE(value++);
  SHOW(cudaMemcpyToSymbol(tally, &value, sizeof value));
  add_gain<<<1, 1>>>(reinterpret_cast<int*>(b.target));
  BYTES(b.target, 4);
  SHOW(cudaGetSymbolAddress(&address, tally));
  VALUE(address == &tally);
  SHOW(cudaGetSymbolSize(&size, tally));
  VALUE(size);
  SHOW(cudaFree(address));
  cudaGetSymbolAddress(&address, table);
  SHOW(cudaFree(address));
}

CASE(symbol_mistakes) {
  Buffers b;
  const auto all = [&](const void* symbol, char* host, size_t count, size_t offset, cudaMemcpyKind to,
                       cudaMemcpyKind from) {
    printf("to %d, ", cudaMemcpyToSymbol(symbol, host, count, offset, to));
    printf("async %d, ", cudaMemcpyToSymbolAsync(symbol, host, count, offset, to, b.stream));
    printf("from %d, ", cudaMemcpyFromSymbol(host, symbol, count, offset, from));
    cudaGetLastError();
    return cudaMemcpyFromSymbolAsync(host, symbol, count, offset, from, b.stream);
  };
  char* host = b.host_target;
  SHOW(all(nullptr, host, 4, 0, kHtoD, kDtoH));
  SHOW(all(&host_only, host, 4, 0, kHtoD, kDtoH));
  SHOW(all(&host_only, host, 0, 0, kHtoD, kDtoH));
  SHOW(all(&host_only, host, 4, 0, kDtoH, kHtoD));
  SHOW(all("table", host, 4, 0, kHtoD, kDtoH));
  SHOW(all(reinterpret_cast<char*>(&table) + 1, host, 4, 0, kHtoD, kDtoH));
  SHOW(all(reinterpret_cast<void*>(add_gain), host, 4, 0, kHtoD, kDtoH));
  SHOW(all(&table, nullptr, 4, 0, kHtoD, kDtoH));
  SHOW(all(&table, host, 17, 0, kHtoD, kDtoH));
  SHOW(all(&table, host, 4, 13, kHtoD, kDtoH));
  SHOW(all(&table, host, 0, 17, kHtoD, kDtoH));
  SHOW(all(&table, host, 4, SIZE_MAX - 1, kHtoD, kDtoH));
  SHOW(all(&table, host, 4, 0, kDtoH, kHtoD));
  SHOW(all(&table, host, 4, 0, kHtoH, kHtoH));
  SHOW(all(&table, host, 4, 0, kNoKind, kNoKind));
  SHOW(all(&table, host, 0, 0, kNoKind, kNoKind));
  SHOW(all(&table, host, 17, 0, kNoKind, kNoKind));
  SHOW(all(&table, host, 17, 0, kDtoH, kHtoD));

  void* address = nullptr;
  size_t size = 0;
  SHOW(cudaGetSymbolAddress(&address, host_only));
  SHOW(cudaGetSymbolSize(&size, host_only));
  SHOW(cudaGetSymbolAddress(&address, static_cast<const void*>(nullptr)));
  SHOW(cudaGetSymbolSize(&size, static_cast<const void*>(nullptr)));
}
