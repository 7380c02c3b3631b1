// An EGL display and an OpenGL context with no window, from libraries opened at run time.
#pragma once

#define GL_GLEXT_PROTOTYPES
#define EGL_EGLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

// An EGL or OpenGL function, by name: GL(glFinish)().
#define GL(name) reinterpret_cast<decltype(&name)>(gl_function(#name))

inline void* gl_function(const char* name) {
  static void* const library = dlopen("libEGL.so.1", RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) puts("libEGL.so.1 is not installed"), exit(1);
  return reinterpret_cast<void* (*)(const char*)>(dlsym(library, "eglGetProcAddress"))(name);
}

// The display of CUDA's device 0.
inline EGLDisplay egl_display() {
  static const EGLDisplay display = [] {
    EGLDeviceEXT devices[16];
    EGLint count = 0;
    GL(eglQueryDevicesEXT)(16, devices, &count);
    for (EGLint i = 0; i < count; ++i) {
      EGLAttrib ordinal = -1;
      if (!GL(eglQueryDeviceAttribEXT)(devices[i], EGL_CUDA_DEVICE_NV, &ordinal) || ordinal != 0) continue;
      EGLDisplay found = GL(eglGetPlatformDisplayEXT)(EGL_PLATFORM_DEVICE_EXT, devices[i], nullptr);
      if (GL(eglInitialize)(found, nullptr, nullptr)) return found;
    }
    puts("EGL does not offer CUDA's device 0");
    exit(1);
  }();
  return display;
}

inline EGLContext use_opengl() {
  static const EGLContext context =
      (GL(eglBindAPI)(EGL_OPENGL_API), GL(eglCreateContext)(egl_display(), EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, nullptr));
  if (!GL(eglMakeCurrent)(egl_display(), EGL_NO_SURFACE, EGL_NO_SURFACE, context)) puts("no OpenGL context"), exit(1);
  return context;
}
