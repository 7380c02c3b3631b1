// How a conformance program prints what a call returned and computed.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>

// A call, its result, and what it left as the thread's last error (which this clears).
#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
// A statement with no result, such as a launch, and the last error after it.
#define SHOW_LAUNCH(...) (__VA_ARGS__, printf("%s -> last %s\n", #__VA_ARGS__, cudaGetErrorName(cudaGetLastError())))
// An integer that is the same on every machine.
#define VALUE(...) printf("%s = %lld\n", #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))
// An integer that depends on the machine. Lines that start with "~" are compared on the GPU but not recorded.
#define MACHINE_VALUE(...) printf("~%s = %lld\n", #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))

// Only with that toolkit or a later one: older libcudarts crash there, or differ as docs/differences.md says.
#define SINCE(version) if (CUDART_VERSION >= (version))

inline void show(const char* call, cudaError_t result) {
  printf("%s -> %s, last %s\n", call, cudaGetErrorName(result), cudaGetErrorName(cudaGetLastError()));
}
