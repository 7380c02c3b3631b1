// Batches of 1D and 3D copies.
// needs-toolkit: 12.8
#include "tests/conformance/bytes.h"
#include "tests/conformance/cases.h"

// Before CUDA 13 the calls also give the index of the copy that failed.
#if CUDART_VERSION >= 13000
#define FAILED_INDEX
#else
static size_t failed_index;
#define FAILED_INDEX &failed_index,
#endif

static cudaError_t batch(void** to, void** from, size_t* sizes, size_t count, cudaMemcpyAttributes* how, size_t* firsts,
                         size_t attribute_count, cudaStream_t stream) {
  return cudaMemcpyBatchAsync(to, from, sizes, count, how, firsts, attribute_count, FAILED_INDEX stream);
}

static cudaError_t batch_3d(size_t count, cudaMemcpy3DBatchOp* copies, unsigned long long flags, cudaStream_t stream) {
  return cudaMemcpy3DBatchAsync(count, copies, FAILED_INDEX flags, stream);
}

struct Buffers {
  Buffers() {
    for (size_t i = 0; i < sizeof host; ++i) host[i] = static_cast<char>(i + 1);
    cudaMalloc(&source, sizeof host);
    cudaMalloc(&target, sizeof host);
    cudaMemcpy(source, host, sizeof host, cudaMemcpyHostToDevice);
    cudaMemset(target, 0, sizeof host);
    cudaStreamCreate(&stream);
  }
  ~Buffers() {
    cudaFree(source);
    cudaFree(target);
    cudaStreamDestroy(stream);
  }
  char host[128];
  char *source = nullptr, *target = nullptr;
  cudaStream_t stream = nullptr;
};

CASE(batch_1d) {
  Buffers b;
  void* to[] = {b.target, b.target + 4, b.target + 8};
  void* from[] = {b.source + 16, b.source + 32, b.host + 48};
  size_t sizes[] = {2, 3, 4}, firsts[] = {0, 2}, late[] = {1}, empty[] = {0, 0, 0};
  cudaMemcpyAttributes how[2] = {};
  how[0].srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  how[1].srcAccessOrder = cudaMemcpySrcAccessOrderDuringApiCall;
  how[1].srcLocHint = {cudaMemLocationTypeHost, 0};
  how[1].dstLocHint = {cudaMemLocationTypeDevice, 0};
  SHOW(batch(to, from, sizes, 3, how, firsts, 2, b.stream));
  b.host[48] = 0;
  BYTES(b.target, 16);

  SHOW(batch(to, from, sizes, 3, how, firsts, 2, cudaStreamPerThread));
  SHOW(batch(to, from, sizes, 3, how, firsts, 2, nullptr));
  SHOW(batch(to, from, sizes, 0, how, firsts, 0, b.stream));
  SHOW(batch(to, from, empty, 3, how, firsts, 2, b.stream));
  SHOW(batch(to, from, sizes, 3, how, firsts, 0, b.stream));
  SHOW(batch(to, from, sizes, 1, how, firsts, 2, b.stream));
  SHOW(batch(to, from, sizes, 3, how, late, 1, b.stream));
  SHOW(batch(nullptr, from, sizes, 3, how, firsts, 2, b.stream));
  SHOW(batch(to, from, nullptr, 3, how, firsts, 2, b.stream));
  SHOW(batch(to, from, sizes, 3, how, nullptr, 2, b.stream));
  SHOW(batch(to, from, sizes, 3, nullptr, firsts, 2, b.stream));
  how[1].dstLocHint.id = 99;
  SHOW(batch(to, from, sizes, 3, how, firsts, 2, b.stream));
  how[0].flags = 0x80;
  SHOW(batch(to, from, sizes, 2, how, firsts, 1, b.stream));
  how[0] = {};
  SHOW(batch(to, from, sizes, 2, how, firsts, 1, b.stream));
  how[0].srcAccessOrder = cudaMemcpySrcAccessOrderAny;
  sizes[1] = 1 << 30;
  SHOW(batch(to, from, sizes, 2, how, firsts, 1, b.stream));
#if CUDART_VERSION < 13000
  MACHINE_VALUE(failed_index);
#endif
  SHOW(cudaDeviceSynchronize());
}

static cudaMemcpy3DOperand linear(void* p, size_t row_length, size_t layer_height) {
  cudaMemcpy3DOperand operand{};
  operand.type = cudaMemcpyOperandTypePointer;
  operand.op.ptr = {p, row_length, layer_height, {}};
  return operand;
}

static cudaMemcpy3DBatchOp copy(const cudaMemcpy3DOperand& from, const cudaMemcpy3DOperand& to, cudaExtent extent) {
  return {from, to, extent, cudaMemcpySrcAccessOrderStream, 0};
}

CASE(batch_3d_pointers) {
  Buffers b;
  cudaMemcpy3DBatchOp copies[] = {copy(linear(b.source, 4, 4), linear(b.target, 0, 0), {2, 2, 2}),
                                  copy(linear(b.host + 64, 0, 0), linear(b.target + 8, 4, 3), {3, 2, 2})};
  SHOW(batch_3d(2, copies, 0, b.stream));
  BYTES(b.target, 32);

  const auto one = [&](cudaMemcpy3DBatchOp op) { return batch_3d(1, &op, 0, b.stream); };
  SHOW(batch_3d(2, copies, 0, nullptr));
  SHOW(batch_3d(2, copies, 1, b.stream));
  SHOW(batch_3d(0, copies, 0, b.stream));
  SHOW(one(copy(linear(b.source, 0, 0), linear(b.target, 0, 0), {0, 2, 2})));
  SHOW(one(copy(linear(b.source, 1, 0), linear(b.target, 0, 0), {2, 2, 2})));
  SHOW(one(copy(linear(b.source, 2, 1), linear(b.target, 0, 0), {2, 2, 2})));
  SHOW(one(copy(linear(nullptr, 0, 0), linear(b.target, 0, 0), {2, 2, 2})));
  SHOW(one(copy({}, linear(b.target, 0, 0), {2, 2, 2})));
  copies[0].srcAccessOrder = cudaMemcpySrcAccessOrderInvalid;
  SHOW(one(copies[0]));
  SHOW(cudaDeviceSynchronize());
  SHOW(batch_3d(2, nullptr, 0, b.stream));
}

// With an array on one side, lengths count its elements.
CASE(batch_3d_arrays) {
  Buffers b;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<short>();
  cudaMemcpy3DOperand array{};
  array.type = cudaMemcpyOperandTypeArray;
  cudaMalloc3DArray(&array.op.array.array, &format, {4, 3, 2});
  cudaMemcpy3DBatchOp in = copy(linear(b.source, 5, 4), array, {4, 3, 2});
  SHOW(batch_3d(1, &in, 0, b.stream));
  array.op.array.offset = {1, 1, 1};
  cudaMemcpy3DBatchOp out = copy(array, linear(b.target, 0, 0), {2, 2, 1});
  SHOW(batch_3d(1, &out, 0, b.stream));
  BYTES(b.target, 16);
  out.extent.width = 4;
  SHOW(batch_3d(1, &out, 0, b.stream));
  cudaFreeArray(array.op.array.array);
}
