// The per-thread twins of the memory calls: each works, and orders against the thread's own stream.
// build: per-thread
#include "tests/conformance/bytes.h"
#include "tests/conformance/cases.h"

constexpr auto kAny = cudaMemcpyDefault;
constexpr size_t kSize = 64;

__device__ char table[8];

struct Buffers {
  Buffers() {
    cudaMallocHost(&pinned, kSize);
    cudaMalloc(&source, kSize);
    cudaMalloc(&target, kSize);
    for (size_t i = 0; i < kSize; ++i) pinned[i] = static_cast<char>(i + 1);
    cudaMemcpy(source, pinned, kSize, cudaMemcpyHostToDevice);
    cudaMemset(target, 0, kSize);
    cudaDeviceSynchronize();
  }
  ~Buffers() {
    cudaFreeHost(pinned);
    cudaFree(source);
    cudaFree(target);
  }
  char *pinned = nullptr, *source = nullptr, *target = nullptr;
};

// The number of nodes that `work` adds to a capture of the thread's own stream. On the legacy stream it would fail.
template <class Work>
static long long captured_nodes(Work work) {
  cudaGraph_t graph = nullptr;
  size_t count = 0;
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeRelaxed);
  const cudaError_t result = work();
  if (cudaStreamEndCapture(cudaStreamPerThread, &graph) != cudaSuccess) return -1;
  cudaGraphGetNodes(graph, nullptr, &count);
  cudaGraphDestroy(graph);
  return result == cudaSuccess ? static_cast<long long>(count) : -1;
}
#define ASYNC(...) (SHOW(__VA_ARGS__), printf("  %lld captured\n", captured_nodes([&] { return __VA_ARGS__; })))

CASE(asynchronous) {
  Buffers b;
  ASYNC(cudaMemcpyAsync(b.target, b.source, 2, kAny));
  ASYNC(cudaMemcpy2DAsync(b.target + 4, 2, b.source, 8, 1, 2, kAny));
  ASYNC(cudaMemcpyToSymbolAsync(table, b.pinned + 16, 4, 0, kAny));
  ASYNC(cudaMemcpyFromSymbolAsync(b.target + 8, table, 2, 1, kAny));
  ASYNC(cudaMemsetAsync(b.target + 12, 0x11, 2));
  ASYNC(cudaMemset2DAsync(b.target + 16, 2, 0x22, 1, 2));
  ASYNC(cudaMemset3DAsync({b.target + 24, 2, 2, 2}, 0x33, {1, 2, 2}));
  BYTES(b.target, 32);
}

// Another blocking stream is capturing, so the legacy stream cannot be used.
CASE(blocking) {
  Buffers b;
  cudaStream_t other = nullptr;
  cudaGraph_t graph = nullptr;
  cudaStreamCreate(&other);
  cudaStreamBeginCapture(other, cudaStreamCaptureModeRelaxed);
  SHOW(cudaMemcpy(b.target, b.source, 1, kAny));
  SHOW(cudaMemcpy(b.target + 1, b.source + 2, 1, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(b.pinned, b.source + 4, 1, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(b.target + 2, b.pinned, 1, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2D(b.target + 4, 2, b.source, 8, 1, 2, kAny));
  SHOW(cudaMemcpyToSymbol(table, b.pinned + 32, 4));
  SHOW(cudaMemcpyFromSymbol(b.target + 8, table, 2, 1, kAny));
  SHOW(cudaMemset(b.target + 12, 0x11, 2));
  SHOW(cudaMemset2D(b.target + 16, 2, 0x22, 1, 2));
  SHOW(cudaMemset3D({b.target + 24, 2, 2, 2}, 0x33, {1, 2, 2}));
  SHOW(cudaStreamEndCapture(other, &graph));
  BYTES(b.target, 32);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(other);
}

CASE(stream_ordered) {
  cudaMemPool_t pool = nullptr;
  cudaDeviceGetDefaultMemPool(&pool, 0);
  void *a = nullptr, *b = nullptr;
  const auto allocate_and_free = [&] {
    SHOW(cudaMallocAsync(&a, kSize, nullptr));
    SHOW(cudaMallocFromPoolAsync(&b, kSize, pool, nullptr));
    SHOW(cudaFreeAsync(a, nullptr));
    return cudaFreeAsync(b, nullptr);
  };
  SHOW(allocate_and_free());
  VALUE(captured_nodes(allocate_and_free));
}

// Most of these refuse the legacy stream.
CASE(managed_memory_and_batches) {
  constexpr size_t kPage = 4096;
  void* managed = nullptr;
  cudaMallocManaged(&managed, kPage);
  SHOW(cudaStreamAttachMemAsync(nullptr, managed, 0, cudaMemAttachSingle));
#if CUDART_VERSION < 13000
  SHOW(cudaMemPrefetchAsync(managed, kPage, 0));
#else
  size_t size = kPage, first = 0;
  cudaMemLocation device{cudaMemLocationTypeDevice, 0};
  SHOW(cudaMemPrefetchAsync(managed, kPage, device, 0));
  SHOW(cudaMemPrefetchBatchAsync(&managed, &size, 1, &device, &first, 1, 0, nullptr));
  SHOW(cudaMemDiscardBatchAsync(&managed, &size, 1, 0, nullptr));
  SHOW(cudaMemDiscardAndPrefetchBatchAsync(&managed, &size, 1, &device, &first, 1, 0, nullptr));

  Buffers b;
  void* to = b.target;
  const void* from = b.source;
  size = 3;
  cudaMemcpyAttributes how{cudaMemcpySrcAccessOrderStream};
  SHOW(cudaMemcpyBatchAsync(&to, &from, &size, 1, &how, &first, 1, nullptr));
  SHOW(cudaMemcpyBatchAsync(&to, &from, &size, 1, &how, &first, 1, cudaStreamPerThread));
  cudaMemcpy3DBatchOp copy{{cudaMemcpyOperandTypePointer, {{b.source}}},
                           {cudaMemcpyOperandTypePointer, {{b.target + 4}}},
                           {2, 2, 1},
                           cudaMemcpySrcAccessOrderStream};
  SHOW(cudaMemcpy3DBatchAsync(1, &copy, 0, nullptr));
  SHOW(cudaMemcpy3DBatchAsync(1, &copy, 0, cudaStreamPerThread));
  BYTES(b.target, 8);
#endif
  SHOW(cudaDeviceSynchronize());
  cudaFree(managed);
}
