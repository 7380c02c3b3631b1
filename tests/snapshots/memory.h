// Memory with contents that a test can tell apart, and an allocator that hands out parts of a pool.
#pragma once

#include <random>

#include "tests/support/scenes.h"

using Bytes = std::vector<unsigned char>;

inline Bytes pattern(size_t count, unsigned seed) {
  std::minstd_rand random(seed + 1);
  Bytes bytes(count);
  for (unsigned char& byte : bytes) byte = random() >> 8;
  return bytes;
}

inline void write_bytes(void* to, const Bytes& bytes) {
  EXPECT_OK(cudaMemcpy(to, bytes.data(), bytes.size(), cudaMemcpyDefault));
  EXPECT_OK(cudaDeviceSynchronize());
}

inline Bytes read_bytes(const void* from, size_t count) {
  Bytes bytes(count);
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_OK(cudaMemcpy(bytes.data(), from, count, cudaMemcpyDefault));
  return bytes;
}

inline char* allocate(size_t bytes) {
  void* memory = nullptr;
  EXPECT_OK(cudaMalloc(&memory, bytes));
  return static_cast<char*>(memory);
}

inline char* allocate_in(const cudart_lite::Scene& scene, size_t bytes) {
  const auto inside = scene.enter();
  return allocate(bytes);
}

// It aligns nothing.
struct Bump {
  cudart_lite::Scene make_scene(size_t budget = 0) {
    cudartLiteSceneOptions options{};
    options.memoryBudget = budget;
    options.userData = this;
    options.allocate = [](void** pointer, size_t bytes, void* self) {
      Bump& bump = *static_cast<Bump*>(self);
      *pointer = std::exchange(bump.next, bump.next + bytes);
      return cudaSuccess;
    };
    options.deallocate = [](void*, size_t, void* self) {
      ++static_cast<Bump*>(self)->frees;
      return cudaSuccess;
    };
    return cudart_lite::Scene(options);
  }

  char* next;
  int frees = 0;
};

inline std::vector<cudartLiteAllocationInfo> allocations_of(const cudart_lite::Scene& scene) {
  std::vector<cudartLiteAllocationInfo> all;
  const auto keep = [](const cudartLiteAllocationInfo* info, void* to) {
    static_cast<decltype(all)*>(to)->push_back(*info);
  };
  EXPECT_OK(cudartLiteSceneListAllocations(scene.handle(), keep, &all));
  return all;
}
