// The calls of cuda_gl_interop.h. That header needs OpenGL's, so GLuint, GLenum and its enumerations are unsigned here.
#include "cudart_lite/graphics.h"
#include "cudart_lite/new_pointer.h"
#include "cudart_lite/object_entry.h"

using namespace cudart_lite_impl;

extern "C" {

cudaError_t cudaGLGetDevices(unsigned* count, int* ordinals, unsigned capacity, unsigned list) {
  return entry_without_context([&] {
    TRY(check_enum(list, 3, "deviceList"));
    const auto ask = [&](unsigned* found, CUdevice* devices, unsigned most) {
      return cu::GLGetDevices(found, devices, most, list);
    };
    return list_graphics_devices("the OpenGL context", ask, count, ordinals, capacity);
  });
}

#ifdef _WIN32
cudaError_t cudaWGLGetDevice(int* ordinal, void* gpu) {
  return entry_without_context([&] {
    CUdevice device = 0;
    TRY(cu::WGLGetDevice(&device, gpu));
    return give_graphics_device("the GPU", device, ordinal);
  });
}
#endif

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
  return entry_to_free_borrowing([&] { return cu::GLUnregisterBufferObject(buffer); });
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
