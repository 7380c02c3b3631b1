#include "bench/steps/additions.h"

#include <atomic>

namespace {
std::atomic<size_t> allocations_made;
}

// The linker's --wrap sends the library's calls here, and not the driver's.
extern "C" {
void* __real_malloc(size_t bytes);
int __real_posix_memalign(void** memory, size_t alignment, size_t bytes);

void* __wrap_malloc(size_t bytes) {
  ++allocations_made;
  return __real_malloc(bytes);
}

int __wrap_posix_memalign(void** memory, size_t alignment, size_t bytes) {
  ++allocations_made;
  return __real_posix_memalign(memory, alignment, bytes);
}
}

const Additions* get_additions() {
  static const Additions additions{cudartLiteFrameBegin,
                                   cudartLiteFrameFlush,
                                   cudartLiteFrameEnd,
                                   cudartLiteSetAutomaticFrames,
                                   cudartLiteFrameGetCounters,
                                   cudartLiteSceneCreate,
                                   cudartLiteScenePush,
                                   cudartLiteScenePop,
                                   cudartLiteSceneDestroy,
                                   cudartLiteGetErrorDetail,
                                   [] { return allocations_made.load(); }};
  return &additions;
}
