// An image of 50 small kernels, k00 to k49, built as a fatbin for the benchmarks that load images themselves.
#define KERNEL(tens, ones) \
  extern "C" __global__ void k##tens##ones(float* data) { data[threadIdx.x] += 10 * (tens) + (ones); }
#define FIVE_KERNELS(ones) KERNEL(0, ones) KERNEL(1, ones) KERNEL(2, ones) KERNEL(3, ones) KERNEL(4, ones)

FIVE_KERNELS(0)
FIVE_KERNELS(1)
FIVE_KERNELS(2)
FIVE_KERNELS(3)
FIVE_KERNELS(4)
FIVE_KERNELS(5)
FIVE_KERNELS(6)
FIVE_KERNELS(7)
FIVE_KERNELS(8)
FIVE_KERNELS(9)
