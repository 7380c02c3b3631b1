// Every copy to, from and between arrays, and every 3D copy.
#include <algorithm>

#include "tests/conformance/arrays.h"
#include "tests/conformance/cases.h"

constexpr auto kToDevice = cudaMemcpyHostToDevice;
constexpr auto kToHost = cudaMemcpyDeviceToHost;
constexpr auto kOnDevice = cudaMemcpyDeviceToDevice;
constexpr size_t kRow = 32, kRows = 4, kBytes = 2048;

// Sources hold patterns. Destinations start as zeros, and are printed and cleared after each copy.
struct Places {
  uint8_t host_in[kBytes], host_out[kBytes] = {}, *device_in = nullptr, *device_out = nullptr;
  cudaArray_t in, out;
  cudaStream_t stream = nullptr;

  explicit Places(cudaExtent size = {kRow / 4, kRows, 0}, unsigned flags = 0)
      : in(new_array(kByte4, size, flags)), out(new_array(kByte4, size, flags)) {
    for (size_t i = 0; i < kBytes; ++i) host_in[i] = 1 + i % 251;
    cudaMalloc(&device_in, kBytes);
    cudaMalloc(&device_out, kBytes);
    cudaMemcpy(device_in, host_in, kBytes, kToDevice);
    cudaMemset(device_out, 0, kBytes);
    upload(in, host_in);
    upload(out, host_out);
    cudaStreamCreate(&stream);
    cudaDeviceSynchronize();
  }
  ~Places() {
    cudaFreeArray(in), cudaFreeArray(out), cudaFree(device_in), cudaFree(device_out), cudaStreamDestroy(stream);
  }

  static void print_and_clear(const char* name, uint8_t* bytes) {
    const size_t written = kBytes - std::count(bytes, bytes + kBytes, 0);
    if (written != 0) printf("  %s: %zu bytes, checksum %08x\n", name, written, checksum(bytes, kBytes));
    memset(bytes, 0, kBytes);
  }
  void print() {
    cudaDeviceSynchronize();
    print_and_clear("host", host_out);
    cudaMemcpy(host_out, device_out, kBytes, kToHost);
    print_and_clear("device", host_out);
    download(out, host_out);
    print_and_clear("array", host_out);
    cudaMemset(device_out, 0, kBytes);
    upload(out, host_out);
    cudaDeviceSynchronize();
  }
};

#define COPY(...) (show(#__VA_ARGS__, (__VA_ARGS__)), p.print())

CASE(to_array_2d) {
  Places p;
  COPY(cudaMemcpy2DToArray(p.out, 0, 0, p.host_in, kRow, kRow, kRows, kToDevice));
  COPY(cudaMemcpy2DToArray(p.out, 8, 1, p.host_in + 1, 21, 12, 2, kToDevice));
  COPY(cudaMemcpy2DToArray(p.out, 8, 1, p.device_in, 20, 12, 2, kOnDevice));
  COPY(cudaMemcpy2DToArray(p.out, 8, 1, p.device_in + 1, 21, 12, 2, kOnDevice));
  COPY(cudaMemcpy2DToArray(p.out, 4, 2, p.device_in, 64, 8, 2, cudaMemcpyDefault));
  COPY(cudaMemcpy2DToArray(p.out, 4, 2, p.host_in, 64, 8, 2, cudaMemcpyDefault));
  COPY(cudaMemcpy2DToArrayAsync(p.out, 8, 1, p.host_in, 20, 12, 2, kToDevice, p.stream));
  COPY(cudaMemcpy2DToArrayAsync(p.out, 8, 1, p.device_in + 1, 21, 12, 2, kOnDevice));
  COPY(cudaMemcpy2DToArray(p.out, 1, 0, p.host_in, kRow, 4, 1, kToDevice));
  COPY(cudaMemcpy2DToArray(p.out, 0, 0, p.host_in, kRow, 5, 1, kToDevice));
  COPY(cudaMemcpy2DToArray(p.out, 4, 0, p.host_in, kRow, kRow, 1, kToDevice));
  COPY(cudaMemcpy2DToArray(p.out, 0, 1, p.host_in, kRow, kRow, kRows, kToDevice));
  COPY(cudaMemcpy2DToArray(p.out, 0, 0, p.host_in, 8, 16, 2, kToDevice));
  COPY(cudaMemcpy2DToArray(p.out, 0, 0, p.host_in, 8, 16, 1, kToDevice));
  COPY(cudaMemcpy2DToArray(p.out, 0, 0, p.host_in, 0, 16, 1, kToDevice));
  COPY(cudaMemcpy2DToArray(p.out, 0, 0, p.host_in, 8, 16, 0, kToDevice));
  COPY(cudaMemcpy2DToArray(nullptr, 0, 0, nullptr, 0, 0, 2, kToHost));
  COPY(cudaMemcpy2DToArray(nullptr, 0, 0, p.host_in, kRow, kRow, 1, kToDevice));
  COPY(cudaMemcpy2DToArray(p.out, 0, 0, nullptr, kRow, kRow, 1, kToDevice));
  COPY(cudaMemcpy2DToArray(p.out, 0, 0, p.host_in, kRow, kRow, 1, kOnDevice));
  COPY(cudaMemcpy2DToArray(p.out, 0, 0, p.host_in, 8, 16, 2, kToHost));
  for (int kind : {0, 2, 5}) COPY(cudaMemcpy2DToArray(p.out, 0, 0, p.host_in, kRow, kRow, 1, cudaMemcpyKind(kind)));
}

CASE(from_array_2d) {
  Places p;
  COPY(cudaMemcpy2DFromArray(p.host_out, kRow, p.in, 0, 0, kRow, kRows, kToHost));
  COPY(cudaMemcpy2DFromArray(p.host_out + 1, 21, p.in, 8, 1, 12, 2, kToHost));
  COPY(cudaMemcpy2DFromArray(p.device_out + 1, 21, p.in, 8, 1, 12, 2, kOnDevice));
  COPY(cudaMemcpy2DFromArray(p.device_out, 64, p.in, 8, 1, 12, 2, cudaMemcpyDefault));
  COPY(cudaMemcpy2DFromArrayAsync(p.host_out, 20, p.in, 8, 1, 12, 2, kToHost, p.stream));
  COPY(cudaMemcpy2DFromArrayAsync(p.device_out, 20, p.in, 8, 1, 12, 2, kOnDevice));
  COPY(cudaMemcpy2DFromArray(p.host_out, kRow, p.in, 2, 0, 4, 1, kToHost));
  COPY(cudaMemcpy2DFromArray(p.host_out, kRow, p.in, 0, kRows, 4, 1, kToHost));
  COPY(cudaMemcpy2DFromArray(p.host_out, 8, p.in, 0, 0, 16, 2, kToHost));
  COPY(cudaMemcpy2DFromArray(p.host_out, 8, p.in, 0, 0, 16, 1, kToHost));
  COPY(cudaMemcpy2DFromArray(nullptr, 0, nullptr, 0, 0, 0, 0, kToDevice));
  COPY(cudaMemcpy2DFromArray(nullptr, kRow, p.in, 0, 0, kRow, 1, kToHost));
  COPY(cudaMemcpy2DFromArray(p.host_out, kRow, nullptr, 0, 0, kRow, 1, kToHost));
  for (int kind : {0, 1, 5}) COPY(cudaMemcpy2DFromArray(p.host_out, kRow, p.in, 0, 0, kRow, 1, cudaMemcpyKind(kind)));
}

CASE(between_arrays) {
  Places p;
  COPY(cudaMemcpy2DArrayToArray(p.out, 4, 2, p.in, 8, 1, 12, 2));
  COPY(cudaMemcpy2DArrayToArray(p.out, 4, 2, p.in, 8, 1, 12, 3));
  COPY(cudaMemcpy2DArrayToArray(nullptr, 0, 0, nullptr, 0, 0, 0, 3, kToHost));
  COPY(cudaMemcpy2DArrayToArray(nullptr, 0, 0, p.in, 0, 0, 4, 1));
  COPY(cudaMemcpy2DArrayToArray(p.out, 0, 0, nullptr, 0, 0, 4, 1));
  for (int kind : {0, 1, 2, 4, 5}) COPY(cudaMemcpy2DArrayToArray(p.out, 0, 0, p.in, 0, 0, 4, 1, cudaMemcpyKind(kind)));
  COPY(cudaMemcpyArrayToArray(p.out, 0, 0, p.in, 0, 0, kRow * kRows));
  COPY(cudaMemcpyArrayToArray(p.out, 4, 1, p.in, 24, 0, 76));
  COPY(cudaMemcpyArrayToArray(p.out, 4, 3, p.in, 0, 0, kRow));
  COPY(cudaMemcpyArrayToArray(p.out, 0, 0, p.in, 4, 3, kRow));
  COPY(cudaMemcpyArrayToArray(nullptr, 0, 0, nullptr, 0, 0, 0, kToHost));
  COPY(cudaMemcpyArrayToArray(nullptr, 0, 0, p.in, 0, 0, 4));
  COPY(cudaMemcpyArrayToArray(p.out, 0, 0, nullptr, 0, 0, 4));
  for (int kind : {0, 1, 2, 4, 5}) COPY(cudaMemcpyArrayToArray(p.out, 0, 0, p.in, 0, 0, 4, cudaMemcpyKind(kind)));
  cudaArray_t bytes = new_array(kByte1, {12, 8, 0});
  upload(bytes, p.host_in);
  COPY(cudaMemcpy2DArrayToArray(p.out, 4, 0, bytes, 0, 1, 8, 2));
  COPY(cudaMemcpyArrayToArray(p.out, 4, 0, bytes, 1, 1, 48));
  cudaFreeArray(bytes);
}

// The deprecated copies treat an array as one run of bytes that wraps from row to row.
CASE(wrapping_rows) {
  Places p;
  const size_t runs[][3] = {{0, 0, 128}, {8, 1, 8},  {8, 1, 24}, {8, 0, 100}, {0, 1, 40}, {8, 2, 100},
                            {0, 4, 4},   {32, 0, 4}, {40, 0, 4}, {2, 0, 4},   {0, 0, 6},  {0, 0, 0}};
  for (const auto& [x, y, count] : runs) {
    printf("x %zu, y %zu, count %zu\n", x, y, count);
    COPY(cudaMemcpyToArray(p.out, x, y, p.host_in, count, kToDevice));
    COPY(cudaMemcpyToArrayAsync(p.out, x, y, p.device_in, count, kOnDevice, p.stream));
    COPY(cudaMemcpyFromArray(p.device_out, p.in, x, y, count, cudaMemcpyDefault));
    COPY(cudaMemcpyFromArrayAsync(p.host_out, p.in, x, y, count, kToHost));
  }
  COPY(cudaMemcpyToArray(nullptr, 0, 0, nullptr, 0, kToHost));
  COPY(cudaMemcpyToArray(nullptr, 0, 0, p.host_in, 4, kToDevice));
  COPY(cudaMemcpyToArray(nullptr, 0, 0, p.host_in, 4, kToHost));
  COPY(cudaMemcpyToArray(p.out, 0, 0, nullptr, 4, kToDevice));
  COPY(cudaMemcpyFromArray(p.host_out, nullptr, 0, 0, 4, kToHost));
  for (int kind : {0, 2}) COPY(cudaMemcpyToArray(p.out, 0, 0, p.host_in, 4, cudaMemcpyKind(kind)));
  for (int kind : {0, 1}) COPY(cudaMemcpyFromArray(p.host_out, p.in, 0, 0, 4, cudaMemcpyKind(kind)));
}

CASE(flat_copies_of_other_shapes) {
  for (cudaExtent size : std::vector<cudaExtent>{{16, 0, 0}, {8, 2, 2}}) {
    Places p(size);
    COPY(cudaMemcpyToArray(p.out, 8, 0, p.host_in, 40, kToDevice));
    COPY(cudaMemcpyToArray(p.out, 0, 0, p.host_in, 128, kToDevice));
    COPY(cudaMemcpy2DToArray(p.out, 8, 0, p.host_in, 64, 16, 1, kToDevice));
    COPY(cudaMemcpy2DFromArray(p.host_out, 64, p.in, 8, 0, 16, 2, kToHost));
  }
}

// One side of a 3D copy.
struct Side {
  cudaArray_t array = nullptr;
  cudaPitchedPtr memory = {};
  cudaPos at = {};
  Side(cudaArray_t a, cudaPos position = {}) : array(a), at(position) {}
  Side(void* data, size_t pitch, size_t rows, cudaPos position = {}) : memory{data, pitch, 0, rows}, at(position) {}
};

static cudaMemcpy3DParms parameters(Side to, Side from, cudaExtent size, int kind) {
  return {from.array, from.at, from.memory, to.array, to.at, to.memory, size, cudaMemcpyKind(kind)};
}
static cudaError_t copy_3d(Side to, Side from, cudaExtent size, int kind) {
  const cudaMemcpy3DParms copy = parameters(to, from, size, kind);
  return cudaMemcpy3D(&copy);
}
static cudaError_t copy_3d_async(Side to, Side from, cudaExtent size, int kind, cudaStream_t stream) {
  const cudaMemcpy3DParms copy = parameters(to, from, size, kind);
  return cudaMemcpy3DAsync(&copy, stream);
}

CASE(boxes) {
  Places p({8, 4, 3});
  const Side host_in(p.host_in, 40, 5, {3, 1, 1}), host_out(p.host_out, 36, 4, {1, 2, 0});
  const Side device_in(p.device_in, 40, 5, {4, 1, 1}), device_out(p.device_out, 48, 6, {8, 0, 1});
  const Side in(p.in, {1, 2, 1}), out(p.out, {4, 1, 0});
  COPY(copy_3d(out, host_in, {3, 2, 2}, kToDevice));
  COPY(copy_3d(out, device_in, {3, 2, 2}, kOnDevice));
  COPY(copy_3d(host_out, in, {3, 2, 2}, kToHost));
  COPY(copy_3d(device_out, in, {3, 2, 2}, cudaMemcpyDefault));
  COPY(copy_3d(host_out, host_in, {7, 2, 2}, cudaMemcpyHostToHost));
  COPY(copy_3d(device_out, host_in, {7, 2, 2}, kToDevice));
  COPY(copy_3d(host_out, device_in, {7, 2, 2}, kToHost));
  COPY(copy_3d(device_out, device_in, {7, 2, 2}, kOnDevice));
  COPY(copy_3d(host_out, device_in, {7, 2, 2}, cudaMemcpyDefault));
  COPY(copy_3d_async(out, host_in, {3, 2, 2}, kToDevice, p.stream));
  COPY(copy_3d_async(device_out, in, {3, 2, 2}, kOnDevice, nullptr));
  for (int kind = 0; kind <= 5; ++kind) COPY(copy_3d(out, in, {3, 2, 2}, kind));
  for (int kind : {0, 2}) COPY(copy_3d(out, host_in, {3, 2, 2}, kind));
  for (int kind : {0, 1}) COPY(copy_3d(host_out, in, {3, 2, 2}, kind));
  COPY(copy_3d(host_out, host_in, {3, 2, 2}, 5));
  COPY(copy_3d(host_out, host_in, {3, 2, 2}, kOnDevice));
}

CASE(bad_boxes) {
  Places p({8, 4, 3});
  const Side host(p.host_in, 32, 4), nothing(nullptr, 32, 4);
  Side both(p.host_in, 32, 4);
  both.array = p.in;
  SHOW(cudaMemcpy3D(nullptr));
  SHOW(cudaMemcpy3DAsync(nullptr));
  for (cudaExtent size :
       std::vector<cudaExtent>{{0, 1, 1}, {1, 0, 1}, {1, 1, 0}, {9, 1, 1}, {8, 5, 1}, {8, 5, 2}, {8, 4, 4}}) {
    COPY(copy_3d(p.out, host, size, kToDevice));
  }
  COPY(copy_3d(nothing, nothing, {0, 0, 0}, 5));
  COPY(copy_3d(nothing, nothing, {0, 0, 0}, kToDevice));
  COPY(copy_3d(p.out, nothing, {1, 1, 1}, kToDevice));
  COPY(copy_3d(nothing, host, {1, 1, 1}, kToDevice));
  COPY(copy_3d(p.out, both, {1, 1, 1}, kOnDevice));
  COPY(copy_3d({p.out, {8, 0, 0}}, host, {1, 1, 1}, kToDevice));
  for (cudaExtent size : std::vector<cudaExtent>{{4, 1, 1}, {4, 2, 1}, {4, 1, 2}, {12, 1, 1}, {12, 2, 1}, {12, 1, 2}}) {
    printf("%zu x %zu x %zu\n", size.width, size.height, size.depth);
    COPY(copy_3d(p.out, {p.host_in, 8, 4}, size, kToDevice));
    COPY(copy_3d({p.device_out, 8, 4}, host, size, kToDevice));
    COPY(copy_3d({p.device_out, 0, 0}, host, size, kToDevice));
    COPY(copy_3d({p.device_out, 32, 0}, host, size, kToDevice));
    COPY(copy_3d({p.device_out, 32, 2, {24, 2, 0}}, host, size, kToDevice));
  }
  COPY(copy_3d({p.device_out, 32, 4, {0, 0, 1 << 20}}, host, {4, 1, 1}, kToDevice));
  cudaArray_t bytes = new_array(kByte1, {8, 4, 3});
  COPY(copy_3d(p.out, bytes, {4, 1, 1}, kOnDevice));
  cudaFreeArray(bytes);
}

CASE(layers_and_faces) {
  const std::pair<cudaExtent, unsigned> shapes[] = {{{4, 0, 3}, cudaArrayLayered}, {{4, 4, 6}, cudaArrayCubemap}};
  for (const auto& [size, flags] : shapes) {
    Places p(size, flags);
    COPY(copy_3d({p.out, {1, 0, 1}}, {p.in, {0, 0, 0}}, {3, 1, 2}, kOnDevice));
    COPY(copy_3d({p.host_out, 16, 2}, p.in, {3, 2, 2}, kToHost));
  }
}

// Positions and sizes count texels in 3D copies, and bytes and rows of blocks in the others.
CASE(block_compressed) {
  Places p;
  cudaArray_t blocks = new_array(kBlockCompressed1, {16, 8, 0});
  COPY(cudaMemcpy2DToArray(blocks, 0, 0, p.host_in, 32, 32, 2, kToDevice));
  COPY(cudaMemcpy2DToArray(blocks, 0, 0, p.host_in, 32, 32, 8, kToDevice));
  COPY(cudaMemcpy2DFromArray(p.host_out, 32, blocks, 8, 1, 16, 1, kToHost));
  COPY(cudaMemcpyFromArray(p.host_out, blocks, 8, 0, 40, kToHost));
  for (cudaExtent size : std::vector<cudaExtent>{{16, 8, 1}, {4, 2, 1}, {4, 4, 1}, {6, 6, 1}}) {
    COPY(copy_3d({p.host_out, 128, 8}, blocks, size, kToHost));
    COPY(copy_3d({p.host_out, 128, 8}, {blocks, {4, 4, 0}}, size, kToHost));
    COPY(copy_3d({p.host_out, 128, 8}, {blocks, {1, 1, 0}}, size, kToHost));
  }
  cudaFreeArray(blocks);
  blocks = new_array(kBlockCompressed1, {64, 8, 2});
  COPY(copy_3d(blocks, {p.host_in, 128, 8}, {64, 8, 2}, kToDevice));
  COPY(copy_3d({p.host_out, 128, 8}, blocks, {64, 8, 2}, kToHost));
  COPY(copy_3d({p.host_out, 128, 2}, blocks, {64, 8, 2}, kToHost));
  COPY(copy_3d({p.host_out, 32, 8}, blocks, {64, 8, 2}, kToHost));
  COPY(copy_3d({p.host_out, 128, 8, {8, 4, 0}}, blocks, {8, 8, 1}, kToHost));
  cudaArray_t pairs = new_array({32, 32, 0, 0, kUnsigned}, {16, 8, 0});
  upload(pairs, p.host_in);
  COPY(copy_3d(blocks, pairs, {8, 2, 1}, kOnDevice));
  COPY(copy_3d(pairs, blocks, {8, 4, 1}, kOnDevice));
  COPY(copy_3d({pairs, {4, 4, 0}}, {blocks, {8, 4, 1}}, {8, 4, 1}, kOnDevice));
  COPY(copy_3d({blocks, {8, 4, 0}}, {pairs, {4, 4, 0}}, {4, 1, 1}, kOnDevice));
  COPY(copy_3d({p.host_out, 128, 8}, pairs, {16, 8, 1}, kToHost));
  COPY(copy_3d({p.host_out, 128, 8}, blocks, {64, 8, 1}, kToHost));
  cudaFreeArray(pairs);
  cudaFreeArray(blocks);
}

static cudaError_t copy_peer(Side to, int to_device, Side from, int from_device, cudaExtent size, bool async = false) {
  const cudaMemcpy3DPeerParms copy = {from.array, from.at,   from.memory, from_device, to.array,
                                      to.at,      to.memory, to_device,   size};
  return async ? cudaMemcpy3DPeerAsync(&copy) : cudaMemcpy3DPeer(&copy);
}

CASE(peers) {
  Places p({8, 4, 3});
  const Side device_in(p.device_in, 40, 5, {4, 1, 1}), device_out(p.device_out, 48, 6, {8, 0, 1});
  COPY(copy_peer(device_out, 0, device_in, 0, {7, 2, 2}));
  COPY(copy_peer({p.out, {4, 1, 0}}, 0, device_in, 0, {3, 2, 2}));
  COPY(copy_peer(p.out, 0, {p.in, {1, 2, 1}}, 0, {3, 2, 2}, true));
  COPY(copy_peer(device_out, 99, device_in, 0, {7, 2, 2}));
  COPY(copy_peer(device_out, 0, device_in, -1, {7, 2, 2}, true));
  COPY(copy_peer(device_out, 99, device_in, 0, {0, 2, 2}));
  COPY(copy_peer(device_out, 0, device_in, 0, {0, 2, 2}));
  COPY(copy_peer(device_out, 0, device_in, 0, {44, 2, 2}));
  COPY(copy_peer(device_out, 0, {nullptr, 32, 4}, 0, {7, 2, 2}));
  SHOW(cudaMemcpy3DPeer(nullptr));
  SHOW(cudaMemcpy3DPeerAsync(nullptr));
}
