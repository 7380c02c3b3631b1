// Registers images as a large program does before main, and may then launch one kernel. Linked with each runtime.
// Usage: startup FATBIN IMAGES [runtime|driver]. Prints the registration's microseconds and heap bytes, and the time of
// a first launch through the runtime, or through the bare driver.
#include <cuda.h>

#include <cstdio>
#include <span>

#include "bench/measure.h"
#include "bench/test_image.h"

namespace {

TestImage all_images[2000];

// The context comes from the driver API, so the launch is the runtime's first call. Negative on failure.
double time_first_launch(const TestImage& image, bool with_driver) {
  CUcontext context = nullptr;
  CUdeviceptr data = 0;
  void* arguments[] = {&data};
  if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) || cuMemAlloc(&data, 1024))
    return -1;
  const Stopwatch watch;
  const bool launched = with_driver ? launch_with_driver(image.wrapper(), image.kernel(7), arguments)
                                    : cudaLaunchKernel(image.kernel(7), 1, 32, arguments, 0, nullptr) == cudaSuccess;
  const double time = watch.microseconds();
  return launched && cuCtxSynchronize() == CUDA_SUCCESS ? time : -1;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3 || std::stoul(argv[2]) > std::size(all_images)) return 2;
  const std::span images(all_images, std::stoul(argv[2]));
  const void* code = read_code(argv[1]);

  const size_t heap = heap_in_use();
  const Stopwatch watch;
  for (TestImage& image : images) image.register_kernels(code);
  const double registering = watch.microseconds();
  const size_t registered_heap = heap_in_use() - heap;

  const double launching = argc > 3 ? time_first_launch(images[images.size() / 2], argv[3][0] == 'd') : 0;
  printf("%f %zu %f\n", registering, registered_heap, launching);
  return launching < 0 ? 1 : 0;
}
