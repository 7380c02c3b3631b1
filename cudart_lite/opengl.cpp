// The calls of cuda_gl_interop.h. That header needs OpenGL's, so GLuint, GLenum and its enumerations are unsigned here.
#include <algorithm>
#include <vector>

#include "cudart_lite/graphics.h"
#include "cudart_lite/new_pointer.h"
#include "cudart_lite/object_entry.h"

using namespace cudart_lite_impl;

namespace {

// The ordinals of the current OpenGL context's devices, without those that the device map hides.
cudaError_t find_opengl_devices(unsigned list, std::vector<int>& ordinals) {
  int most = 0;
  unsigned count = 0;
  TRY(check_enum(list, 3, "deviceList"));
  TRY(cu::DeviceGetCount(&most));
  ordinals.resize(most);
  TRY(cu::GLGetDevices(&count, ordinals.data(), most, list));
  ordinals.resize(std::min<size_t>(count, most));
  std::ranges::transform(ordinals, ordinals.begin(), to_ordinal);
  std::erase(ordinals, cudaInvalidDeviceId);
  return ordinals.empty() ? fail(cudaErrorNoDevice, "the OpenGL context uses none of the visible devices")
                          : cudaSuccess;
}

}  // namespace

extern "C" {

cudaError_t cudaGLGetDevices(unsigned* count, int* ordinals, unsigned capacity, unsigned list) {
  return entry_without_context([&] {
    std::vector<int> found;
    TRY(find_opengl_devices(list, found));
    if (count != nullptr) *count = found.size();
    if (ordinals != nullptr) std::copy_n(found.begin(), std::min<size_t>(found.size(), capacity), ordinals);
    return cudaSuccess;
  });
}

cudaError_t cudaGLSetGLDevice(int ordinal) {
  return entry_without_context([&] {
    CUdevice device = 0;
    TRY(find_unused_device(ordinal, device));
    return cudaSetDevice(ordinal);
  });
}

cudaError_t cudaGraphicsGLRegisterBuffer(cudaGraphicsResource_t* resource, unsigned buffer, unsigned flags) {
  return entry([&] {
    TRY(check_register_flags(flags));
    return cu::GraphicsGLRegisterBuffer(to_driver_resources(resource), buffer, flags);
  });
}

cudaError_t cudaGraphicsGLRegisterImage(cudaGraphicsResource_t* resource, unsigned image, unsigned target,
                                        unsigned flags) {
  return entry([&] {
    TRY(check_enum(target, 0xffff, "target"));
    TRY(check_register_flags(flags));
    return cu::GraphicsGLRegisterImage(to_driver_resources(resource), image, target, flags);
  });
}

cudaError_t cudaGLRegisterBufferObject(unsigned buffer) {
  return entry([&] { return cu::GLRegisterBufferObject(buffer); });
}

cudaError_t cudaGLUnregisterBufferObject(unsigned buffer) {
  return entry_borrowing([&] { return cu::GLUnregisterBufferObject(buffer); });
}

cudaError_t cudaGLSetBufferObjectMapFlags(unsigned buffer, unsigned flags) {
  return entry([&] {
    TRY(check_enum(flags, cudaGraphicsMapFlagsWriteDiscard, "flags"));
    return cu::GLSetBufferObjectMapFlags(buffer, flags);
  });
}

cudaError_t cudaGLMapBufferObject(void** pointer, unsigned buffer) {
  size_t bytes = 0;
  return entry([&] { return cu::GLMapBufferObject(to_device_output(pointer), &bytes, buffer); });
}

cudaError_t cudaGLMapBufferObjectAsync(void** pointer, unsigned buffer, cudaStream_t stream) {
  size_t bytes = 0;
  return entry(stream, [&] { return cu::GLMapBufferObjectAsync(to_device_output(pointer), &bytes, buffer, stream); });
}

cudaError_t cudaGLUnmapBufferObject(unsigned buffer) {
  return entry_borrowing([&] { return cu::GLUnmapBufferObject(buffer); });
}

cudaError_t cudaGLUnmapBufferObjectAsync(unsigned buffer, cudaStream_t stream) {
  return entry_borrowing(stream, [&] { return cu::GLUnmapBufferObjectAsync(buffer, stream); });
}

}  // extern "C"
