// Shows whether a call needs a context, without paying for a new one each time.
#pragma once

#include <cuda.h>

#include <thread>

#include "tests/conformance/show.h"

// Makes the call on a new thread, and shows its result and whether it gave that thread a context.
#define SHOW_BINDING(...) show_binding(#__VA_ARGS__, [&] { return (__VA_ARGS__); })

// The same for clean-ups, queries and waits, where libcudart binds a context and cudart_lite does not.
#define SHOW_ON_NEW_THREAD(...) std::thread([&] { show(#__VA_ARGS__, (__VA_ARGS__)); }).join()

template <class Call>
void show_binding(const char* text, Call call) {
  std::thread([&] {
    const cudaError_t result = call();
    CUcontext context = nullptr;
    cuCtxGetCurrent(&context);
    printf("%s -> %s, %s\n", text, cudaGetErrorName(result), context ? "binds a context" : "no context");
  }).join();
}
