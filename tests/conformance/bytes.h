// How a conformance program prints memory, wherever that memory is.
#pragma once

#include "tests/conformance/show.h"

// The first `count` bytes at a host or device address, once all work has finished.
#define BYTES(address, count) show_bytes(#address, address, count)
// What cudaPointerGetAttributes says about an address.
#define POINTER(address) show_pointer(#address, address)

inline void show_bytes(const char* name, const void* address, size_t count) {
  unsigned char bytes[128] = {};
  cudaDeviceSynchronize();
  const cudaError_t result = cudaMemcpy(bytes, address, count, cudaMemcpyDefault);
  printf("%s =", name);
  for (size_t i = 0; i < count; ++i) printf("%s%02x", i % 8 == 0 ? " " : "", bytes[i]);
  printf("%s\n", result == cudaSuccess ? "" : " (unreadable)");
}

inline void show_pointer(const char* name, const void* address) {
  static char untouched;
  const auto describe = [&](const void* p) {
    return p == nullptr ? "null" : p == address ? "same" : p == &untouched ? "untouched" : "other";
  };
  cudaPointerAttributes attributes{};
  attributes.device = 77;
  attributes.devicePointer = attributes.hostPointer = &untouched;
  const cudaError_t result = cudaPointerGetAttributes(&attributes, address);
  printf("%s: %s, type %d, device %d, device pointer %s, host pointer %s\n", name, cudaGetErrorName(result),
         attributes.type, attributes.device, describe(attributes.devicePointer), describe(attributes.hostPointer));
  cudaGetLastError();
}
