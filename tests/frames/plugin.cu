// A plug-in with its own copy of the library, which leaves a frame open for its unload to deal with.
#include "cudart_lite/cudart_lite.h"

static __global__ void add_one(int* total) { ++*total; }

// Adds 30 to *total, the last five of them in the frame that stays open.
extern "C" cudaError_t leave_frame_open(cudaStream_t frame, cudaStream_t stream, int* total) {
  static const char kUpload[2000] = {};
  void* scratch = nullptr;
  for (int step = 0; step < 6; ++step) {
    if (step != 0) cudartLiteFrameEnd(frame);
    cudartLiteFrameBegin(frame);
    cudaMallocAsync(&scratch, sizeof kUpload, stream);
    cudaMemcpyAsync(scratch, kUpload, sizeof kUpload, cudaMemcpyHostToDevice, stream);
    for (int i = 0; i < 5; ++i) add_one<<<1, 1, 0, stream>>>(total);
    cudaFreeAsync(scratch, stream);
  }
  return cudaGetLastError();
}
