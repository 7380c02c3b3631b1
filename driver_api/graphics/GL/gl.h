// In place of OpenGL's header, which a build must not need: the types that cudaGL.h names.
#pragma once

using GLenum = unsigned;
using GLuint = unsigned;
