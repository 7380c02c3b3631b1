// A library with one telltale, which the build chooses. It is never called.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <stdlib.h>

int stand_in(void* library) {
#if defined(IMPORTS_DRIVER)
  return cuStreamQuery(library);
#elif defined(CALLS_RUNTIME)
  return cudaStreamQuery(library);
#elif defined(LOOKS_UP_DRIVER)
  return dlsym(library, "cuLaunchKernel") != NULL;
#elif defined(HOLDS_CUBLAS)
  return dlsym(library, "anything") != NULL && getenv("CUBLAS_LOGINFO_DBG") != NULL;
#else
  return dlsym(library, "cuckoo") != NULL;
#endif
}
