// Registers images as a large program does before main, and may then launch one kernel. Linked with each runtime.
// Usage: startup FATBIN IMAGES [launch]. Prints the registration's microseconds and heap bytes, and the launch's time.
#include <cstdio>

#include "bench/measure.h"
#include "bench/test_image.h"

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  auto& images = *new std::vector<TestImage>(std::stoi(argv[2]), TestImage(read_file(argv[1])));

  const size_t heap = heap_in_use();
  Stopwatch watch;
  for (TestImage& image : images) image.register_kernels();
  const double registering = watch.microseconds();
  const size_t registered_heap = heap_in_use() - heap;

  double launching = 0;
  if (argc > 3) {
    void* data = nullptr;
    void* arguments[] = {&data};
    if (cudaMalloc(&data, 1024) != cudaSuccess) return 1;
    watch = Stopwatch();
    const cudaError_t error = cudaLaunchKernel(images[images.size() / 2].kernel(7), 1, 32, arguments, 0, nullptr);
    launching = watch.microseconds();
    if (error != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess) return 1;
  }
  printf("%f %zu %f\n", registering, registered_heap, launching);
}
