// Code that the host loads and owns itself. It belongs to no scene.
#include "cudart_lite/attribute_checks.h"
#include "cudart_lite/object_entry.h"
#include "cudart_lite/same_layout.h"
#include "scene/host_code.h"

#if CUDART_VERSION >= 12080

using namespace cudart_lite_impl;

static_assert(same_value(cudaJitErrorLogBuffer, CU_JIT_ERROR_LOG_BUFFER) &&
              same_value(cudaJitOverrideDirectiveValues, CU_JIT_OVERRIDE_DIRECTIVE_VALUES) &&
              same_value(cudaLibraryBinaryIsPreserved, CU_LIBRARY_BINARY_IS_PRESERVED));

namespace {

cudaError_t check_load_options(const cudaJitOption* jit, void* const* jit_values, unsigned jit_count,
                               const cudaLibraryOption* options, unsigned count) {
  TRY(check_enums(jit, jit_count, 34, "a JIT option"));
  for (unsigned i = 0; jit != nullptr && jit_values != nullptr && i < jit_count; ++i) {
    const auto value = static_cast<unsigned>(reinterpret_cast<uintptr_t>(jit_values[i]));
    if (jit[i] == cudaJitCacheMode) TRY(check_enum(value, cudaJitCacheOptionCA, "the JIT's cache mode"));
  }
  return check_enums(options, count, cudaLibraryBinaryIsPreserved, "a library option");
}

}  // namespace

extern "C" {

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption* jit, void** jit_values,
                                unsigned jit_count, cudaLibraryOption* options, void** values, unsigned count) {
  return entry([&] {
    TRY(check_load_options(jit, jit_values, jit_count, options, count));
    return cu::LibraryLoadData(library, code, reinterpret_cast<CUjit_option*>(jit), jit_values, jit_count,
                               reinterpret_cast<CUlibraryOption*>(options), values, count);
  });
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, cudaJitOption* jit, void** jit_values,
                                    unsigned jit_count, cudaLibraryOption* options, void** values, unsigned count) {
  return entry([&] {
    TRY(check_load_options(jit, jit_values, jit_count, options, count));
    return cu::LibraryLoadFromFile(library, path, reinterpret_cast<CUjit_option*>(jit), jit_values, jit_count,
                                   reinterpret_cast<CUlibraryOption*>(options), values, count);
  });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return entry_to_free([&] {
    forget_host_code(library);
    return cu::LibraryUnload(library);
  });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return entry_on_object([&] { return cu::LibraryGetKernel(kernel, library, name); });
}

cudaError_t cudaLibraryGetGlobal(void** pointer, size_t* bytes, cudaLibrary_t library, const char* name) {
  return entry([&] { return cu::LibraryGetGlobal(reinterpret_cast<CUdeviceptr*>(pointer), bytes, library, name); });
}

cudaError_t cudaLibraryGetManaged(void** pointer, size_t* bytes, cudaLibrary_t library, const char* name) {
  return entry([&] { return cu::LibraryGetManaged(reinterpret_cast<CUdeviceptr*>(pointer), bytes, library, name); });
}

cudaError_t cudaLibraryGetUnifiedFunction(void** function, cudaLibrary_t library, const char* symbol) {
  return entry([&] { return cu::LibraryGetUnifiedFunction(function, library, symbol); });
}

cudaError_t cudaLibraryGetKernelCount(unsigned* count, cudaLibrary_t library) {
  return entry_on_object([&] { return cu::LibraryGetKernelCount(count, library); });
}

cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t* kernels, unsigned count, cudaLibrary_t library) {
  return entry_on_object([&] { return cu::LibraryEnumerateKernels(kernels, count, library); });
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute, int value, int ordinal) {
  return entry([&] {
    TRY(check_function_attribute(attribute, value));
    CUdevice device = 0;
    TRY(to_driver_device(ordinal, device));
    return cu::KernelSetAttribute(static_cast<CUfunction_attribute>(attribute), value, kernel, device);
  });
}

}  // extern "C"

#endif
