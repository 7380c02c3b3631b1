// A first launch with no runtime, to compare both with.
#pragma once

#include <cuda.h>

#include <fstream>
#include <string>

// As in a real program, the code lies in the program's own segments. All images share it.
inline const void* read_code(const std::string& path) {
  alignas(8) static char code[1 << 20];
  std::ifstream(path, std::ios::binary).read(code, sizeof code);
  return code;
}

// The least that the driver needs for a first launch.
inline bool launch_with_driver(const void* code, const char* kernel, void** arguments) {
  CUlibraryOption preserved = CU_LIBRARY_BINARY_IS_PRESERVED;
  void* yes = reinterpret_cast<void*>(1);
  CUlibrary library = nullptr;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  return cuLibraryLoadData(&library, code, nullptr, nullptr, 0, &preserved, &yes, 1) == CUDA_SUCCESS &&
         cuLibraryGetModule(&module, library) == CUDA_SUCCESS &&
         cuModuleGetFunction(&function, module, kernel) == CUDA_SUCCESS &&
         cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr) == CUDA_SUCCESS;
}
