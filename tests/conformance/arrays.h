// What the programs about arrays, textures and surfaces share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/conformance/show.h"

constexpr cudaChannelFormatKind kSigned = cudaChannelFormatKindSigned;
constexpr cudaChannelFormatKind kUnsigned = cudaChannelFormatKindUnsigned;
constexpr cudaChannelFormatKind kFloat = cudaChannelFormatKindFloat;
constexpr cudaChannelFormatDesc kByte1 = {8, 0, 0, 0, kUnsigned};
constexpr cudaChannelFormatDesc kByte4 = {8, 8, 8, 8, kUnsigned};
constexpr cudaChannelFormatDesc kInt1 = {32, 0, 0, 0, kSigned};
constexpr cudaChannelFormatDesc kFloat1 = {32, 0, 0, 0, kFloat};
constexpr cudaChannelFormatDesc kFloat4 = {32, 32, 32, 32, kFloat};
constexpr cudaChannelFormatDesc kThreeChannels = {8, 8, 8, 0, kUnsigned};
constexpr cudaChannelFormatDesc kBlockCompressed1 = {8, 8, 8, 8, cudaChannelFormatKindUnsignedBlockCompressed1};

// An error's name without its prefix, for tables. Clears the last error.
inline const char* brief(cudaError_t result) {
  cudaGetLastError();
  return result == cudaSuccess ? "ok" : cudaGetErrorName(result) + sizeof "cudaError" - 1;
}

inline std::string text(const cudaChannelFormatDesc& format) {
  char line[64];
  snprintf(line, sizeof line, "kind %d {%d %d %d %d}", format.f, format.x, format.y, format.z, format.w);
  return line;
}

inline size_t element_bytes(const cudaChannelFormatDesc& format) {
  return (format.x + format.y + format.z + format.w) / 8;
}

inline cudaArray_t new_array(cudaChannelFormatDesc format, cudaExtent extent, unsigned flags = 0) {
  cudaArray_t array = nullptr;
  if (cudaError_t result = cudaMalloc3DArray(&array, &format, extent, flags)) printf("no array: %s\n", brief(result));
  return array;
}

// Copies a whole array from or to tightly packed host memory.
inline void transfer(cudaArray_t array, const void* host, cudaMemcpyKind kind) {
  cudaChannelFormatDesc format = {};
  cudaExtent size = {};
  cudaArrayGetInfo(&format, &size, nullptr, array);
  cudaMemcpy3DParms copy = {};
  copy.extent = {size.width, size.height ? size.height : 1, size.depth ? size.depth : 1};
  copy.kind = kind;
  const bool upload = kind == cudaMemcpyHostToDevice;
  (upload ? copy.dstArray : copy.srcArray) = array;
  (upload ? copy.srcPtr : copy.dstPtr) =
      cudaPitchedPtr{const_cast<void*>(host), size.width * element_bytes(format), size.width, copy.extent.height};
  if (cudaError_t result = cudaMemcpy3D(&copy)) printf("no transfer: %s\n", brief(result));
}
inline void upload(cudaArray_t array, const void* host) { transfer(array, host, cudaMemcpyHostToDevice); }
inline void download(cudaArray_t array, void* host) { transfer(array, host, cudaMemcpyDeviceToHost); }

inline cudaResourceDesc resource_of(cudaArray_t array) {
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = array;
  return resource;
}
inline cudaResourceDesc resource_of(cudaMipmappedArray_t mipmap) {
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeMipmappedArray;
  resource.res.mipmap.mipmap = mipmap;
  return resource;
}
inline cudaResourceDesc resource_of(void* memory, cudaChannelFormatDesc format, size_t bytes) {
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {memory, format, bytes};
  return resource;
}
inline cudaResourceDesc resource_of(void* memory, cudaChannelFormatDesc format, size_t width, size_t height,
                                    size_t pitch) {
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {memory, format, width, height, pitch};
  return resource;
}

// One descriptor for each format that CUDA 11.8 has.
inline std::vector<cudaChannelFormatDesc> every_format() {
  std::vector<cudaChannelFormatDesc> formats;
  auto add = [&](int kind, int bits, int channels) {
    formats.push_back({bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 3 ? bits : 0,
                       static_cast<cudaChannelFormatKind>(kind)});
  };
  for (int kind : {kSigned, kUnsigned, kFloat}) {
    for (int bits = kind == kFloat ? 16 : 8; bits <= 32; bits *= 2) {
      for (int channels : {1, 2, 4}) add(kind, bits, channels);
    }
  }
  add(cudaChannelFormatKindNV12, 8, 3);
  int kind = cudaChannelFormatKindUnsignedNormalized8X1;
  for (int bits : {8, 16, 8, 16}) {
    for (int channels : {1, 2, 4}) add(kind++, bits, channels);
  }
  for (int channels : {4, 4, 4, 4, 4, 4, 1, 1, 2, 2, 3, 3, 4, 4}) add(kind++, channels == 3 ? 16 : 8, channels);
  return formats;
}

// FNV-1a, to print a buffer's contents in one word.
inline uint32_t checksum(const void* data, size_t bytes) {
  uint32_t hash = 2166136261u;
  for (size_t i = 0; i < bytes; ++i) hash = (hash ^ static_cast<const uint8_t*>(data)[i]) * 16777619u;
  return hash;
}
