/* Unloads the plug-in while its work is still recorded. The work must run, and the plug-in must be gone. */
#include <dlfcn.h>

#include "tests/automatic/unaware.h"

/* Our own reference keeps the primary context when the plug-in lets go of it. */
static int keep_context(void) {
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == NULL) return 0;
  int (*const start)(unsigned) = (int (*)(unsigned))dlsym(driver, "cuInit");
  int (*const retain)(void**, int) = (int (*)(void**, int))dlsym(driver, "cuDevicePrimaryCtxRetain");
  void* context = NULL;
  return start(0) == 0 && retain(&context, 0) == 0;
}

int main(int argc, char** argv) {
  if (argc != 2 || !keep_context()) return 2;
  for (int round = 0; round < 20; ++round) {
    void* const plugin = dlopen(argv[1], RTLD_NOW);
    if (plugin == NULL) return 3;
    const volatile int* const total = ((volatile int* (*)(int))dlsym(plugin, "start_counting"))(kLaunches);
    dlclose(plugin);
    if (dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) != NULL) return 4;
    if (!reaches_its_end(total)) return 5;
  }
  return 0;
}
