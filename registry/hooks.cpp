// The calls that compilers emit to register device code. Their signatures are in the toolkit's crt/host_runtime.h.
#include <vector_types.h>

#include "registry/registry.h"

using namespace cudart_lite_impl;

extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) { return add_image(wrapper); }

void __cudaRegisterFatBinaryEnd(void** image) { finish_image(image); }

void __cudaUnregisterFatBinary(void** image) { remove_image(image); }

void __cudaRegisterFunction(void** image, const char* host_function, char*, const char* name, int, uint3*, uint3*,
                            dim3*, dim3*, int*) {
  add_symbol(image, {.key = host_function, .name = name});
}

// For everything but kernels the mangled name comes as the "device address"; the "device name" is the source's.
void __cudaRegisterVar(void** image, char* host_variable, char* name, const char*, int, size_t size, int, int) {
  add_symbol(image, {.key = host_variable, .name = name, .size = size, .kind = cudartLiteSymbolVariable});
}

void __cudaRegisterManagedVar(void** image, void** host_pointer, char* name, const char*, int, size_t size, int, int) {
  add_symbol(image,
             {.key = host_pointer, .name = name, .size = size, .kind = cudartLiteSymbolVariable, .managed = true});
}

void __cudaRegisterTexture(void** image, const void* host_struct, const void** name, const char*, int type,
                           int normalized_read, int) {
  add_symbol(image, {.key = host_struct,
                     .name = reinterpret_cast<const char*>(name),
                     .kind = cudartLiteSymbolTexture,
                     .normalized_read = normalized_read != 0,
                     .reference_type = static_cast<uint8_t>(type)});
}

void __cudaRegisterSurface(void** image, const void* host_struct, const void** name, const char*, int type, int) {
  add_symbol(image, {.key = host_struct,
                     .name = reinterpret_cast<const char*>(name),
                     .kind = cudartLiteSymbolSurface,
                     .reference_type = static_cast<uint8_t>(type)});
}

// Old compilers announce __shared__ variables. The host cannot name one, so there is nothing to record.
void __cudaRegisterShared(void**, void**) {}
void __cudaRegisterSharedVar(void**, void**, size_t, size_t, int) {}

}  // extern "C"
