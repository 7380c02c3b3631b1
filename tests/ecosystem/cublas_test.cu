// cuBLAS multiplies matrices that cudart_lite allocated, between two of our kernels, on one of our streams.
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#define REQUIRE(call) require((call) == 0, #call)

constexpr int kSide = 96;
constexpr int kCells = kSide * kSide;

// Small whole numbers, so that the product is exact in any order of summation.
__host__ __device__ float cell(int index, int seed) { return static_cast<float>((index * 7 + seed) % 11 - 5); }

__global__ void fill(float* matrix, int seed) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  matrix[index] = cell(index, seed);
}

__global__ void add_one(float* matrix) { matrix[blockIdx.x * blockDim.x + threadIdx.x] += 1; }

static void require(bool holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "failed: %s\n", what);
  exit(1);
}

static void enqueue(cublasHandle_t cublas, cudaStream_t stream, float* a, float* b, float* c, int seed) {
  const float one = 1;
  const float zero = 0;
  fill<<<kSide, kSide, 0, stream>>>(a, seed);
  fill<<<kSide, kSide, 0, stream>>>(b, seed + 1);
  REQUIRE(
      cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, kSide, kSide, kSide, &one, a, kSide, b, kSide, &zero, c, kSide));
  add_one<<<kSide, kSide, 0, stream>>>(c);
}

static void verify(cudaStream_t stream, const float* c, int seed) {
  std::vector<float> product(kCells);
  REQUIRE(cudaMemcpyAsync(product.data(), c, kCells * sizeof(float), cudaMemcpyDefault, stream));
  REQUIRE(cudaStreamSynchronize(stream));
  for (int index = 0; index < kCells; ++index) {
    const int row = index % kSide;
    const int column = index / kSide;
    float expected = 1;
    for (int k = 0; k < kSide; ++k) expected += cell(k * kSide + row, seed) * cell(column * kSide + k, seed + 1);
    require(product[index] == expected, "the product is right");
  }
}

int main() {
  cudaStream_t stream = nullptr;
  float* a = nullptr;
  float* b = nullptr;
  float* c = nullptr;
  cublasHandle_t cublas = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  REQUIRE(cudaMalloc(&a, kCells * sizeof(float)));
  REQUIRE(cudaMallocManaged(&b, kCells * sizeof(float)));
  REQUIRE(cudaMallocAsync(&c, kCells * sizeof(float), stream));
  REQUIRE(cublasCreate(&cublas));
  REQUIRE(cublasSetStream(cublas, stream));

  enqueue(cublas, stream, a, b, c, 1);
  verify(stream, c, 1);

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  enqueue(cublas, stream, a, b, c, 4);
  REQUIRE(cudaStreamEndCapture(stream, &graph));
  REQUIRE(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  REQUIRE(cudaGraphLaunch(executable, stream));
  verify(stream, c, 4);

  REQUIRE(cublasDestroy(cublas));
  puts("cuBLAS gave the right product, on a stream and in a captured graph");
}
