// cuBLAS inside a frame: it is found and warned of, a flush keeps its results right, and checked mode names its call.
#include <cublas_v2.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "cudart_lite/cudart_lite.h"

#define REQUIRE(condition) require(condition, #condition)

constexpr int kSkipped = 77;
constexpr int kSide = 64;
constexpr int kCells = kSide * kSide;

static int warnings_of_cublas = 0;
static bool lacks_cupti = false;

__global__ void fill(float* matrix, float value) { matrix[blockIdx.x * blockDim.x + threadIdx.x] = value; }

static void require(bool holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "failed: %s (%s)\n", what, cudartLiteGetErrorDetail());
  exit(1);
}

static void read_warning(cudartLiteLogLevel level, const char* message, void*) {
  if (level != cudartLiteLogWarning) return;
  puts(message);
  if (strstr(message, "cuBLAS") != nullptr) ++warnings_of_cublas;
  if (strstr(message, "CUPTI is not installed") != nullptr) lacks_cupti = true;
}

// Squares a matrix that is full of `value`. Returns what the frame's end does.
static cudaError_t square(cublasHandle_t cublas, cudaStream_t stream, float* matrices, float value, bool flushes) {
  const float one = 1;
  const float zero = 0;
  REQUIRE(cublasSetStream(cublas, stream) == CUBLAS_STATUS_SUCCESS);
  REQUIRE(cudartLiteFrameBegin(stream) == cudaSuccess);
  fill<<<kSide, kSide, 0, stream>>>(matrices, value);
  if (flushes) REQUIRE(cudartLiteFrameFlush(stream) == cudaSuccess);
  REQUIRE(cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, kSide, kSide, kSide, &one, matrices, kSide, matrices, kSide,
                      &zero, matrices + kCells, kSide) == CUBLAS_STATUS_SUCCESS);
  return cudartLiteFrameEnd(stream);
}

static void square_with_flushes(cublasHandle_t cublas, cudaStream_t stream, float* matrices) {
  for (float value = 1; value <= 4; ++value) {
    float cell = 0;
    REQUIRE(square(cublas, stream, matrices, value, true) == cudaSuccess);
    REQUIRE(cudaMemcpy(&cell, matrices + kCells, sizeof cell, cudaMemcpyDeviceToHost) == cudaSuccess);
    REQUIRE(cell == kSide * value * value);
  }
}

int main() {
  cudaStream_t created = nullptr;
  float* matrices = nullptr;
  cublasHandle_t cublas = nullptr;
  cudartLiteSetLogCallback(read_warning, nullptr);
  REQUIRE(cudaStreamCreate(&created) == cudaSuccess);
  REQUIRE(cudaMalloc(&matrices, 2 * kCells * sizeof(float)) == cudaSuccess);
  REQUIRE(cublasCreate(&cublas) == CUBLAS_STATUS_SUCCESS);
  square_with_flushes(cublas, created, matrices);
  REQUIRE(warnings_of_cublas == 1);

  cudartLiteSceneOptions options{};
  options.size = sizeof options;
  options.flags = cudartLiteSceneChecked;
  cudartLiteScene_t scene = nullptr;
  REQUIRE(cudartLiteSceneCreate(&scene, &options) == cudaSuccess && cudartLiteScenePush(scene) == cudaSuccess);
  for (const cudaStream_t stream : {created, cudaStream_t{nullptr}}) {
    square_with_flushes(cublas, stream, matrices);
    if (lacks_cupti) return kSkipped;
    REQUIRE(square(cublas, stream, matrices, 1, false) == cudaErrorIllegalState);
    puts(cudartLiteGetErrorDetail());
    REQUIRE(strstr(cudartLiteGetErrorDetail(), "a call of cuLaunchKernel") != nullptr);
    REQUIRE(strstr(cudartLiteGetErrorDetail(), " from libcublas") != nullptr);
  }
  REQUIRE(cudartLiteScenePop() == cudaSuccess && cublasDestroy(cublas) == CUBLAS_STATUS_SUCCESS);
}
