// An image with texture and surface references, registered as nvcc 11.8 would, for compilers that have dropped them.
#pragma once

#include <cudart_lite/texture_references.h>

#include <cstdint>
#include <cstring>

extern "C" {
void** __cudaRegisterFatBinary(void* wrapper);
void __cudaRegisterFatBinaryEnd(void** image);
void __cudaRegisterFunction(void** image, const char* host, char* symbol, const char* name, int, uint3*, uint3*, dim3*,
                            dim3*, int*);
void __cudaRegisterTexture(void** image, const textureReference* host, const void** symbol, const char* name, int type,
                           int read_mode, int external);
void __cudaRegisterSurface(void** image, const surfaceReference* host, const void** symbol, const char* name, int type,
                           int external);
}

// Each kernel takes (float4* out, float x, float y, float z).
#define REFERENCE_KERNEL(name, body)                                                           \
  ".visible .entry " name                                                                      \
  "(.param .u64 out, .param .f32 px, .param .f32 py, .param .f32 pz) {\n"                      \
  ".reg .u64 p; .reg .b32 x, y, z, i, j, r, g, b, a;\n"                                        \
  "ld.param.u64 p, [out]; ld.param.f32 x, [px]; ld.param.f32 y, [py]; ld.param.f32 z, [pz];\n" \
  "cvt.rzi.s32.f32 i, x; cvt.rzi.s32.f32 j, y;\n" body "\nst.v4.b32 [p], {r, g, b, a}; ret; }\n"

// clang-format off
inline constexpr char kReferencesPtx[] =
    ".version 7.8\n.target sm_75\n.address_size 64\n"
    ".global .texref row;\n.global .texref plane;\n.global .texref _ZN6colors5imageE;\n.global .texref volume;\n"
    ".global .texref layers;\n.global .texref cube;\n.global .texref unused;\n.global .surfref canvas;\n"
    REFERENCE_KERNEL("fetch_row", "tex.1d.v4.f32.s32 {r, g, b, a}, [row, {i}];")
    REFERENCE_KERNEL("sample_plane", "tex.level.2d.v4.f32.f32 {r, g, b, a}, [plane, {x, y}], z;")
    REFERENCE_KERNEL("sample_image", "tex.2d.v4.f32.f32 {r, g, b, a}, [_ZN6colors5imageE, {x, y}];")
    REFERENCE_KERNEL("sample_volume", "tex.3d.v4.f32.f32 {r, g, b, a}, [volume, {x, y, z, z}];")
    REFERENCE_KERNEL("sample_layers", "tex.a1d.v4.f32.f32 {r, g, b, a}, [layers, {j, x}];")
    REFERENCE_KERNEL("sample_cube", "tex.cube.v4.f32.f32 {r, g, b, a}, [cube, {x, y, z, z}];")
    REFERENCE_KERNEL("paint_canvas", "suld.b.2d.b32.trap {r}, [canvas, {i, j}]; sust.b.2d.b32.trap [canvas, {i, j}], {z};"
                                     "mov.b32 g, 0; mov.b32 b, 0; mov.b32 a, 0;");
// clang-format on

// The host's side of the image. Kernels are known by the addresses of the chars.
inline textureReference row, plane, image, volume, layers, cube, unused, absent;
inline surfaceReference canvas;
inline char fetch_row, sample_plane, sample_image, sample_volume, sample_layers, sample_cube, paint_canvas;

// A fatbin whose one entry is uncompressed PTX.
struct ReferencesFatbin {
  uint32_t container[4] = {0xBA55ED50, 0x00100001, sizeof entry + sizeof text, 0};
  uint32_t entry[18] = {0x01010001, sizeof entry, sizeof text, 0, 0, 64, 0x00070008, 75, 0, 0, 0x11};
  char text[(sizeof kReferencesPtx + 7) / 8 * 8] = {};
};

inline void** register_references_image() {
  alignas(8) static ReferencesFatbin fatbin;
  memcpy(fatbin.text, kReferencesPtx, sizeof kReferencesPtx);
  static const struct {
    uint32_t magic, version;
    const void *data, *objects;
  } wrapper = {0x466243B1, 1, &fatbin, nullptr};
  void** handle = __cudaRegisterFatBinary(const_cast<void*>(static_cast<const void*>(&wrapper)));

  auto symbol = [](const char* name) { return reinterpret_cast<const void**>(const_cast<char*>(name)); };
  auto kernel = [&](char& host, const char* name) {
    __cudaRegisterFunction(handle, &host, const_cast<char*>(name), name, -1, nullptr, nullptr, nullptr, nullptr,
                           nullptr);
  };
  auto texture = [&](textureReference& host, const char* name, int type, int read_mode = cudaReadModeElementType) {
    __cudaRegisterTexture(handle, &host, symbol(name), name, type, read_mode, 0);
  };
  kernel(fetch_row, "fetch_row");
  kernel(sample_plane, "sample_plane");
  kernel(sample_image, "sample_image");
  kernel(sample_volume, "sample_volume");
  kernel(sample_layers, "sample_layers");
  kernel(sample_cube, "sample_cube");
  kernel(paint_canvas, "paint_canvas");
  texture(row, "row", cudaTextureType1D);
  texture(plane, "plane", cudaTextureType2D);
  texture(image, "_ZN6colors5imageE", cudaTextureType2D, cudaReadModeNormalizedFloat);
  texture(volume, "volume", cudaTextureType3D);
  texture(layers, "layers", cudaTextureType1DLayered);
  texture(cube, "cube", cudaTextureTypeCubemap);
  texture(unused, "unused", cudaTextureType1D);
  texture(absent, "absent", cudaTextureType1D);  // the image does not define this one
  __cudaRegisterSurface(handle, &canvas, symbol("canvas"), "canvas", cudaSurfaceType2D, 0);
  __cudaRegisterFatBinaryEnd(handle);
  return handle;
}
