// Device, pitched, pinned, registered, managed and stream-ordered memory, and pointer attributes.
#include <cstdint>
#include <thread>

#include "tests/conformance/bytes.h"
#include "tests/conformance/cases.h"

constexpr size_t kHuge = size_t{1} << 50;
static char marker;

__device__ int on_device;
__constant__ int in_constant;
__managed__ int in_managed;
__global__ void increment(int* p) { ++*p; }

// Whether an output that held &marker was cleared, left alone or set.
#define OUTPUT(p) printf("%s is %s\n", #p, (p) == nullptr ? "null" : (p) == &marker ? "untouched" : "set")
#define ALLOCATE(p, ...) (p = &marker, SHOW(__VA_ARGS__), OUTPUT(p))

CASE(device_memory) {
  void* p = nullptr;
  ALLOCATE(p, cudaMalloc(&p, 0));
  ALLOCATE(p, cudaMalloc(&p, kHuge));
  ALLOCATE(p, cudaMalloc(&p, ~size_t{0}));
  SHOW(cudaMalloc(nullptr, 0));
  SHOW(cudaMalloc(nullptr, 4));
  ALLOCATE(p, cudaMalloc(&p, 100));
  VALUE(reinterpret_cast<uintptr_t>(p) % 256);
  SHOW(cudaFreeHost(p));
  SHOW(cudaFree(static_cast<char*>(p) + 4));
  SHOW(cudaFree(p));
  SHOW(cudaFree(p));
  SHOW(cudaFree(&marker));
  SHOW(cudaFree(nullptr));
}

CASE(memory_info) {
  size_t available = 0, total = 0;
  SHOW(cudaMemGetInfo(&available, &total));
  VALUE(available > 0 && available <= total);
  MACHINE_VALUE(total);
  SHOW(cudaMemGetInfo(nullptr, &total));
  SHOW(cudaMemGetInfo(&available, nullptr));
  SHOW(cudaMemGetInfo(nullptr, nullptr));
}

CASE(pitched) {
  void* p = nullptr;
  size_t pitch = 0;
  const size_t shapes[][2] = {{1, 1}, {100, 3}, {512, 2}, {513, 2}, {0, 3}, {100, 0}, {0, 0}, {1024, kHuge >> 10}};
  for (const auto& [width, height] : shapes) {
    printf("%zu x %zu\n", width, height);
    pitch = 7;
    ALLOCATE(p, cudaMallocPitch(&p, &pitch, width, height));
    VALUE(pitch);
    if (p != &marker) SHOW(cudaFree(p));
  }
  SHOW(cudaMallocPitch(&p, &pitch, kHuge, 1));
  SHOW(cudaMallocPitch(&p, &pitch, SIZE_MAX, SIZE_MAX));
  SHOW(cudaMallocPitch(nullptr, &pitch, 4, 4));
  SHOW(cudaMallocPitch(&p, nullptr, 4, 4));
  SHOW(cudaMallocPitch(nullptr, nullptr, 0, 0));
}

CASE(pitched_3d) {
  const cudaExtent extents[] = {{100, 3, 2}, {600, 1, 1}, {0, 3, 2},
                                {100, 0, 2}, {100, 3, 0}, {1024, 1 << 20, 1 << 20}};
  for (const cudaExtent& extent : extents) {
    cudaPitchedPtr volume{&marker, 7, 7, 7};
    SHOW(cudaMalloc3D(&volume, extent));
    OUTPUT(volume.ptr);
    printf("pitch %zu, xsize %zu, ysize %zu\n", volume.pitch, volume.xsize, volume.ysize);
    if (volume.ptr != &marker) SHOW(cudaFree(volume.ptr));
  }
  SHOW(cudaMalloc3D(nullptr, extents[0]));
}

CASE(pinned) {
  void* p = nullptr;
  ALLOCATE(p, cudaMallocHost(&p, 0));
  ALLOCATE(p, cudaHostAlloc(&p, 0, 0));
  ALLOCATE(p, cudaHostAlloc(&p, 0, 0x80));
  ALLOCATE(p, cudaHostAlloc(&p, 64, 0x80));
  ALLOCATE(p, cudaHostAlloc(&p, 64, 8));
  SHOW(cudaMallocHost(nullptr, 64));
  SHOW(cudaMallocHost(nullptr, 0));
  SHOW(cudaHostAlloc(nullptr, 64, 0));
  SHOW(cudaHostAlloc(nullptr, 0, 0));
  SHOW(cudaFreeHost(nullptr));
  SHOW(cudaFreeHost(&marker));

  unsigned flags = 99;
  ALLOCATE(p, cudaMallocHost(&p, 64));
  SHOW(cudaHostGetFlags(&flags, p));
  VALUE(flags);
  SHOW(cudaHostGetFlags(nullptr, p));
  SHOW(cudaHostGetFlags(&flags, nullptr));
  SHOW(cudaHostGetFlags(&flags, &marker));
  SHOW(cudaHostUnregister(p));
  SHOW(cudaHostRegister(p, 64, 0));
  SHOW(cudaFree(p));
  SHOW(cudaFreeHost(static_cast<char*>(p) + 4));
  SHOW(cudaFreeHost(p));
  SHOW(cudaFreeHost(p));
  for (unsigned asked : {0, 1, 2, 4, 7}) {
    SHOW(cudaHostAlloc(&p, 64, asked));
    SHOW(cudaHostGetFlags(&flags, static_cast<char*>(p) + 8));
    printf("asked for %u, has %u\n", asked, flags);
    SHOW(cudaFreeHost(p));
  }
}

CASE(mapped) {
  int* host = nullptr;
  void* p = nullptr;
  SHOW(cudaHostAlloc(&host, 64, cudaHostAllocMapped));
  host[1] = 41;
  ALLOCATE(p, cudaHostGetDevicePointer(&p, host + 1, 0));
  VALUE(p == host + 1);
  increment<<<1, 1>>>(static_cast<int*>(p));
  SHOW(cudaDeviceSynchronize());
  VALUE(host[1]);
  ALLOCATE(p, cudaHostGetDevicePointer(&p, host, 1));
  ALLOCATE(p, cudaHostGetDevicePointer(&p, nullptr, 0));
  ALLOCATE(p, cudaHostGetDevicePointer(&p, &marker, 0));
  SHOW(cudaHostGetDevicePointer(nullptr, host, 0));
  SHOW(cudaFreeHost(host));
}

CASE(registered) {
  alignas(4096) static int pages[2048];
  int* p = nullptr;
  unsigned flags = 99;
  SHOW(cudaHostRegister(pages, 4096, cudaHostRegisterMapped));
  SHOW(cudaHostRegister(pages, 4096, 0));
  SHOW(cudaHostRegister(pages + 512, 4096, 0));
  SHOW(cudaHostGetFlags(&flags, pages));
  VALUE(flags);
  SHOW(cudaHostGetDevicePointer(&p, pages, 0));
  increment<<<1, 1>>>(p);
  SHOW(cudaDeviceSynchronize());
  VALUE(pages[0]);
  POINTER(pages);
  SHOW(cudaHostUnregister(pages + 1));
  SHOW(cudaFreeHost(pages));
  SHOW(cudaHostUnregister(pages));
  SHOW(cudaHostUnregister(pages));
  POINTER(pages);
  SHOW(cudaHostUnregister(nullptr));
  SHOW(cudaHostRegister(nullptr, 4096, 0));
  SHOW(cudaHostRegister(pages, 0, 0));
  SHOW(cudaHostRegister(pages, 4096, 0x80));
  SHOW(cudaHostRegister(pages + 3, 10, cudaHostRegisterPortable));
  SHOW(cudaHostUnregister(pages + 3));
}

CASE(managed) {
  void* p = nullptr;
  ALLOCATE(p, cudaMallocManaged(&p, 0));
  ALLOCATE(p, cudaMallocManaged(&p, 0, 0));
  ALLOCATE(p, cudaMallocManaged(&p, 64, 0));
  ALLOCATE(p, cudaMallocManaged(&p, 64, 3));
  ALLOCATE(p, cudaMallocManaged(&p, 64, cudaMemAttachSingle));
  SHOW(cudaMallocManaged(nullptr, 64));
  SHOW(cudaMallocManaged(nullptr, 0));
  for (unsigned flags : {cudaMemAttachGlobal, cudaMemAttachHost}) {
    int* shared = nullptr;
    SHOW(cudaMallocManaged(&shared, 64, flags));
    *shared = 41;
    increment<<<1, 1>>>(shared);
    SHOW(cudaDeviceSynchronize());
    VALUE(*shared);
    POINTER(shared + 1);
    SHOW(cudaFreeHost(shared));
    SHOW(cudaFree(shared));
  }
}

CASE(stream_ordered) {
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  void* p = nullptr;
  ALLOCATE(p, cudaMallocAsync(&p, 0, stream));
  ALLOCATE(p, cudaMallocAsync(&p, kHuge, stream));
  SHOW(cudaMallocAsync(nullptr, 64, stream));
  SHOW(cudaMallocAsync(nullptr, 0, stream));
  SHOW(cudaFreeAsync(nullptr, stream));
  SHOW(cudaFreeAsync(&marker, stream));

  ALLOCATE(p, cudaMallocAsync(&p, 64, stream));
  cudaMemsetAsync(p, 1, 64, stream);
  increment<<<1, 1, 0, stream>>>(static_cast<int*>(p));
  BYTES(p, 8);
  POINTER(p);
  SHOW(cudaFreeAsync(static_cast<char*>(p) + 4, stream));
  SHOW(cudaFreeAsync(p, stream));
  SHOW(cudaStreamSynchronize(stream));

  SHOW(cudaMallocAsync(&p, 64, nullptr));
  SHOW(cudaStreamSynchronize(nullptr));
  SHOW(cudaFree(p));
  SHOW(cudaMalloc(&p, 64));
  SHOW(cudaFreeAsync(p, stream));
  SHOW(cudaStreamSynchronize(stream));
  cudaStreamDestroy(stream);
}

CASE(pointer_attributes) {
  char *device = nullptr, *pinned = nullptr;
  void* symbol = nullptr;
  cudaMalloc(&device, 64);
  cudaMallocHost(&pinned, 64);
  POINTER(device);
  POINTER(device + 63);
  POINTER(pinned);
  POINTER(pinned + 63);
  POINTER(&marker);
  POINTER(nullptr);
  POINTER(&in_managed);
  POINTER(&on_device);
  cudaGetSymbolAddress(&symbol, on_device);
  POINTER(symbol);
  cudaGetSymbolAddress(&symbol, in_constant);
  POINTER(symbol);
  std::thread([&] { POINTER(device), POINTER(pinned), POINTER(&in_managed); }).join();
  SHOW(cudaPointerGetAttributes(nullptr, device));
  cudaFree(device);
  cudaFreeHost(pinned);
  POINTER(device);
  POINTER(pinned);
}

CASE(freed_by_a_thread_with_no_context) {
  alignas(4096) static char page[4096];
  void *device = nullptr, *pinned = nullptr, *managed = nullptr, *pooled = nullptr;
  cudaMalloc(&device, 64);
  cudaMallocHost(&pinned, 64);
  cudaMallocManaged(&managed, 64);
  cudaMallocAsync(&pooled, 64, nullptr);
  cudaHostRegister(page, sizeof page, 0);
  cudaDeviceSynchronize();
  std::thread([&] { SHOW(cudaFree(device)); }).join();
  std::thread([&] { SHOW(cudaFreeHost(pinned)); }).join();
  std::thread([&] { SHOW(cudaFree(managed)); }).join();
  std::thread([&] { SHOW(cudaFree(pooled)); }).join();
  std::thread([&] { SHOW(cudaHostUnregister(page)); }).join();
  std::thread([&] { SHOW(cudaFree(&marker)); }).join();
  std::thread([&] { SHOW(cudaFreeHost(&marker)); }).join();
  std::thread([&] { SHOW(cudaHostUnregister(page)); }).join();
}

CASE(freed_after_a_reset) {
  void *device = nullptr, *pinned = nullptr, *pooled = nullptr;
  cudaMalloc(&device, 64);
  cudaMallocHost(&pinned, 64);
  cudaMallocAsync(&pooled, 64, nullptr);
  cudaDeviceSynchronize();
  cudaDeviceReset();
  POINTER(device);
  SHOW(cudaFree(device));
  SHOW(cudaFreeHost(pinned));
  SHOW(cudaFree(pooled));
}
