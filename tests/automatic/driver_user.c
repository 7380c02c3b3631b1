/* A library whose work cudart_lite cannot see. */
#include <cuda.h>

CUresult fill(int* word, int value, CUstream stream) { return cuMemsetD32Async((CUdeviceptr)word, value, 1, stream); }
