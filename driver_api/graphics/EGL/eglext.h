// The same for EGL's extensions.
#pragma once

using EGLImageKHR = void*;
using EGLStreamKHR = void*;
using EGLSyncKHR = void*;
