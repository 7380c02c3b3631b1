// Binding texture and surface references. Any toolkit compiles this; of NVIDIA's runtimes only 11.8 links it.
// libcudart: 11.8
#include <climits>

#include "tests/conformance/arrays.h"
#include "tests/conformance/cases.h"
#include "tests/conformance/references_image.h"

static void** const registered = register_references_image();

static void read(char& kernel, float x, float y = 0, float z = 0) {
  float4 *out = nullptr, value = {};
  cudaMalloc(&out, sizeof *out);
  void* arguments[] = {&out, &x, &y, &z};
  cudaError_t result = cudaLaunchKernel(static_cast<void*>(&kernel), 1, 1, arguments, 0, nullptr);
  if (result == cudaSuccess) result = cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost);
  printf("  at %g %g %g: %s %.4g\n", x, y, z, brief(result), value.x);
  cudaFree(out);
}

// The numbers 1, 2, 3... in host memory, in device memory and in a 4 x 4 array. Resets the references' settings.
struct Numbers {
  float host[1024], *device = nullptr;
  cudaArray_t array;

  Numbers() {
    for (int i = 0; i < 1024; ++i) host[i] = i + 1;
    cudaMalloc(&device, sizeof host);
    cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice);
    array = filled({4, 4, 0}, cudaArraySurfaceLoadStore);
    constexpr auto kClamp = cudaAddressModeClamp;
    for (textureReference* each : {&row, &plane, &image, &volume, &layers, &cube, &unused, &absent}) {
      cudaUnbindTexture(each);
      *each = {0, cudaFilterModePoint, {kClamp, kClamp, kClamp}, kFloat1};
    }
    image.channelDesc = kByte4;
    canvas.channelDesc = kFloat1;
    cudaGetLastError();
  }
  cudaArray_t filled(cudaExtent size, unsigned flags = 0, cudaChannelFormatDesc format = kFloat1) const {
    cudaArray_t made = new_array(format, size, flags);
    upload(made, format.f == kFloat ? static_cast<const void*>(host) : kReferencesPtx);
    return made;
  }
};

static void show_offset(const textureReference& reference) {
  size_t offset = 999;
  const char* result = brief(cudaGetTextureAlignmentOffset(&offset, &reference));
  printf("  offset: %s %zu\n", result, offset);
}

CASE(linear_memory) {
  Numbers n;
  size_t offset = 999;
  show_offset(row);
  SHOW(cudaBindTexture(&offset, &row, n.device, &kFloat1, 64));
  VALUE(offset);
  for (float x : {0, 15, 16, -1}) read(fetch_row, x);
  SHOW(cudaBindTexture(&offset, &row, n.device + 131, &kFloat1, 64));
  VALUE(offset);
  show_offset(row);
  for (float x : {0, 3, 18, 19}) read(fetch_row, x);
  SHOW(cudaBindTexture(nullptr, &row, n.device + 3, &kFloat1, 64));
  show_offset(row);
  SHOW(cudaBindTexture(&offset, &row, reinterpret_cast<char*>(n.device) + 1, &kFloat1, 64));
  SHOW(cudaBindTexture(nullptr, &row, n.device, &kFloat1, UINT_MAX));
  read(fetch_row, 1000);
  SHOW(cudaUnbindTexture(&row));
  show_offset(row);
  read(fetch_row, 1);
  SHOW(cudaUnbindTexture(&row));
  SHOW(cudaBindTexture(&offset, &row, n.device, &kFloat1, 0));
  SHOW(cudaBindTexture(&offset, &row, n.device, &kFloat1, 1 << 24));
  SHOW(cudaBindTexture(&offset, &row, n.device, &kFloat1, size_t{1} << 40));
  SHOW(cudaBindTexture(&offset, &row, nullptr, &kFloat1, 64));
  SHOW(cudaBindTexture(&offset, &row, nullptr, &kFloat1, 0));
  SHOW(cudaBindTexture(&offset, &row, n.host, &kFloat1, 64));
  SHOW(cudaBindTexture(&offset, &plane, n.device, &kFloat1, 64));
  SHOW(cudaBindTexture(&offset, &unused, n.device, &kFloat1, 64));
  SHOW(cudaBindTexture(&offset, &absent, n.device, &kFloat1, 64));
}

CASE(pitched_memory) {
  Numbers n;
  size_t offset = 999;
  SHOW(cudaBindTexture2D(&offset, &plane, n.device, &kFloat1, 5, 3, 64));
  VALUE(offset);
  read(sample_plane, 2.5f, 1.5f);
  read(sample_plane, 9, 9);
  SHOW(cudaBindTexture2D(&offset, &plane, n.device + 130, &kFloat1, 5, 3, 64));
  VALUE(offset);
  show_offset(plane);
  read(sample_plane, 2.5f, 1.5f);
  read(sample_plane, 9, 9);
  SHOW(cudaBindTexture2D(nullptr, &plane, n.device + 2, &kFloat1, 5, 3, 64));
  SHOW(cudaBindTexture2D(&offset, &plane, n.device, &kFloat1, 5, 3, 40));
  SHOW(cudaBindTexture2D(&offset, &plane, n.device, &kFloat1, 5, 1, 40));
  SHOW(cudaBindTexture2D(&offset, &plane, n.device, &kFloat1, 17, 3, 64));
  SHOW(cudaBindTexture2D(&offset, &plane, n.device, &kFloat1, 0, 3, 64));
  SHOW(cudaBindTexture2D(&offset, &plane, n.device, &kFloat1, 5, 0, 64));
  SHOW(cudaBindTexture2D(&offset, &plane, nullptr, &kFloat1, 5, 3, 64));
  SHOW(cudaBindTexture2D(&offset, &plane, n.host, &kFloat1, 5, 3, 64));
  SHOW(cudaBindTexture2D(&offset, &plane, n.device, &kInt1, 5, 3, 64));
  SHOW(cudaBindTexture2D(&offset, &row, n.device, &kFloat1, 5, 3, 64));
}

CASE(arrays) {
  Numbers n;
  SHOW(cudaBindTextureToArray(&plane, n.array, &kFloat1));
  show_offset(plane);
  read(sample_plane, 1.5f, 2.5f);
  volume.addressMode[2] = cudaAddressModeBorder;
  SHOW(cudaBindTextureToArray(&volume, n.filled({4, 4, 4}), &kFloat1));
  read(sample_volume, 1, 2, 3);
  read(sample_volume, 1, 2, 4);
  SHOW(cudaBindTextureToArray(&layers, n.filled({4, 0, 3}, cudaArrayLayered), &kFloat1));
  read(sample_layers, 1, 2);
  cube.normalized = 1;
  SHOW(cudaBindTextureToArray(&cube, n.filled({4, 4, 6}, cudaArrayCubemap), &kFloat1));
  read(sample_cube, 0.1f, -1, 0.6f);
  SHOW(cudaBindTextureToArray(&volume, n.array, &kFloat1));
  SHOW(cudaBindTextureToArray(&image, n.filled({4, 4, 0}, 0, kByte4), &kByte4));
  read(sample_image, 1, 0);
  image.sRGB = 1;
  read(sample_image, 1, 0);
  SHOW(cudaUnbindTexture(&plane));
  read(sample_plane, 1.5f, 2.5f);
}

CASE(settings_changed_after_the_bind) {
  Numbers n;
  SHOW(cudaBindTextureToArray(&plane, n.array, &kFloat1));
  read(sample_plane, 1, 0.5f);
  plane.filterMode = cudaFilterModeLinear;
  read(sample_plane, 1, 0.5f);
  plane.normalized = 1;
  for (int mode = 0; mode < 4; ++mode) {
    plane.addressMode[0] = cudaTextureAddressMode(mode);
    read(sample_plane, 1.375f, 0.125f);
  }
  plane.addressMode[0] = cudaAddressModeClamp;
  plane.channelDesc = kInt1;
  read(sample_plane, 0.25f, 0.125f);
  plane.filterMode = cudaTextureFilterMode(9);
  read(sample_plane, 0.25f, 0.125f);
}

CASE(mipmaps) {
  Numbers n;
  cudaMipmappedArray_t mipmap = nullptr;
  cudaMallocMipmappedArray(&mipmap, &kFloat1, {4, 4, 0}, 3);
  for (unsigned level = 0; level < 3; ++level) {
    cudaArray_t array = nullptr;
    cudaGetMipmappedArrayLevel(&array, mipmap, level);
    upload(array, n.host + 100 * level);
  }
  plane.normalized = 1;
  plane.maxMipmapLevelClamp = 2;
  SHOW(cudaBindTextureToMipmappedArray(&plane, mipmap, &kFloat1));
  for (float level : {0, 1, 5}) read(sample_plane, 0, 0, level);
  plane.mipmapFilterMode = cudaFilterModeLinear;
  plane.disableTrilinearOptimization = 1;
  read(sample_plane, 0, 0, 0.25f);
  plane.minMipmapLevelClamp = 1.5f;
  read(sample_plane, 0, 0, 0);
  SHOW(cudaBindTextureToMipmappedArray(&plane, mipmap, &kInt1));
  SHOW(cudaBindTextureToMipmappedArray(&plane, nullptr, &kFloat1));
}

// The descriptor given to the bind against the array's, and against the reference's own.
CASE(formats) {
  Numbers n;
  const cudaChannelFormatDesc formats[] = {kFloat1, kInt1, kByte4, kByte1, {16, 0, 0, 0, kFloat}, kFloat4};
  for (textureReference* reference : {&plane, &image}) {
    for (int linear = 0; linear < 2; ++linear) {
      reference->filterMode = cudaTextureFilterMode(linear);
      for (const cudaChannelFormatDesc& own : formats) {
        reference->channelDesc = own;
        printf("%s, filter %d, %s:", reference == &plane ? "elements" : "normalized", linear, text(own).c_str());
        for (const cudaChannelFormatDesc& given : formats) {
          cudaArray_t array = new_array(given, {4, 4, 0});
          printf(" %d", cudaBindTexture(nullptr, reference, n.device, &given, 64));
          printf("/%d", cudaBindTexture2D(nullptr, reference, n.device, &given, 4, 4, 64));
          printf("/%d", cudaBindTextureToArray(reference, array, &given));
          printf("/%d", cudaBindTextureToArray(reference, array, &own));
          cudaUnbindTexture(reference);
          cudaFreeArray(array);
        }
        puts("");
      }
    }
  }
  cudaGetLastError();
  SHOW(cudaBindTexture(nullptr, &row, n.device, &kThreeChannels, 64));
}

// The bind accepts any read mode and filter, and the launch refuses those that the format does not allow.
CASE(settings_checked_at_launch) {
  Numbers n;
  cudaBindTexture(nullptr, &row, n.device, &kFloat1, 64);
  for (textureReference* reference : {&plane, &image}) {
    for (const cudaChannelFormatDesc& format : {kFloat1, kInt1, kByte4, cudaCreateChannelDescHalf()}) {
      reference->channelDesc = format;
      for (cudaTextureFilterMode filter : {cudaFilterModePoint, cudaFilterModeLinear}) {
        reference->filterMode = filter;
        printf("%s, filter %d: %s\n", text(format).c_str(), filter,
               brief(cudaBindTexture2D(nullptr, reference, n.device, &format, 4, 4, 64)));
        read(reference == &plane ? sample_plane : sample_image, 1.5f, 0.5f);
        printf("  %s", brief(cudaBindTexture(nullptr, reference, n.device, &format, 64)));
        read(fetch_row, 0);
      }
    }
    cudaUnbindTexture(reference);
  }
}

CASE(settings_that_become_invalid) {
  Numbers n;
  plane.channelDesc = kInt1;
  SHOW(cudaBindTextureToArray(&plane, new_array(kInt1, {4, 4, 0}), &kInt1));
  SHOW(cudaBindTexture(nullptr, &row, n.device, &kFloat1, 64));
  plane.filterMode = cudaFilterModeLinear;
  read(fetch_row, 1);
  plane.filterMode = cudaFilterModePoint;
  read(fetch_row, 1);
  SHOW(cudaBindTexture(nullptr, &row, n.device, &kThreeChannels, 64));
  show_offset(row);
  read(fetch_row, 1);
}

CASE(surfaces) {
  Numbers n;
  SHOW(cudaBindSurfaceToArray(&canvas, n.array, &kFloat1));
  read(paint_canvas, 8, 1, 42);
  read(paint_canvas, 8, 1, 43);
  download(n.array, n.host);
  VALUE(n.host[6]);
  SHOW(cudaBindSurfaceToArray(&canvas, n.array, &kInt1));
  SHOW(cudaBindSurfaceToArray(&canvas, n.array, &kThreeChannels));
  SHOW(cudaBindSurfaceToArray(&canvas, n.filled({4, 4, 0}), &kFloat1));
  SHOW(cudaBindSurfaceToArray(&canvas, nullptr, &kFloat1));
  SHOW(cudaBindSurfaceToArray(&canvas, n.array, nullptr));
}

CASE(unknown_references) {
  Numbers n;
  static textureReference stranger = plane;
  static surfaceReference strange_surface = canvas;
  const textureReference* texture = nullptr;
  const surfaceReference* surface = nullptr;
  size_t offset = 0;
  SHOW(cudaGetTextureReference(&texture, &plane));
  VALUE(texture == &plane);
  SHOW(cudaGetSurfaceReference(&surface, &canvas));
  VALUE(surface == &canvas);
  SHOW(cudaGetTextureReference(&texture, &canvas));
  SHOW(cudaGetTextureReference(&texture, &absent));
  SHOW(cudaGetSurfaceReference(&surface, &plane));
  SHOW(cudaGetTextureAlignmentOffset(nullptr, &plane));
  for (const textureReference* bad : {&stranger, static_cast<textureReference*>(nullptr)}) {
    SHOW(cudaGetTextureReference(&texture, bad));
    SHOW(cudaGetTextureAlignmentOffset(&offset, bad));
    SHOW(cudaBindTexture(&offset, bad, n.device, &kFloat1, 64));
    SHOW(cudaBindTexture2D(&offset, bad, n.device, &kFloat1, 4, 4, 64));
    SHOW(cudaBindTextureToArray(bad, n.array, &kFloat1));
    SHOW(cudaUnbindTexture(bad));
  }
  for (const surfaceReference* bad : {&strange_surface, static_cast<surfaceReference*>(nullptr)}) {
    SHOW(cudaGetSurfaceReference(&surface, bad));
    SHOW(cudaBindSurfaceToArray(bad, n.array, &kFloat1));
  }
}

CASE(null_array) { SHOW(cudaBindTextureToArray(&plane, nullptr, &kFloat1)); }

CASE(freed_while_bound) {
  Numbers n;
  SHOW(cudaBindTextureToArray(&plane, n.array, &kFloat1));
  SHOW(cudaBindTexture(nullptr, &row, n.device, &kFloat1, 64));
  SHOW(cudaFreeArray(n.array));
  plane.filterMode = cudaFilterModeLinear;
  read(fetch_row, 2);
}

ISOLATED_CASE(reset_unbinds) {
  SHOW(cudaBindTexture(nullptr, &row, Numbers().device, &kFloat1, 64));
  SHOW(cudaDeviceReset());
  show_offset(row);
  SHOW(cudaBindTexture(nullptr, &row, Numbers().device, &kFloat1, 64));
  read(fetch_row, 2);
}
