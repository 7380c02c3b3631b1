// In place of EGL's header, which a build must not need: the types that cudaEGL.h names.
#pragma once

using EGLint = int;
